"""The two sides of a conversation.

One agent and one caller serve all the conversations of a run, so each keeps what it remembers in the
conversation's `agent_state` or `caller_state`. Either ends a conversation early by raising `CutOff`, and
reports what a model call used with `conversation.use`.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

lazy from runthrough.rehearse.conversation import Conversation


class Line(NamedTuple):
    """What the caller says. `parts` are the OpenAI-style content parts of any files that it hands over."""

    text: str
    parts: Sequence[dict[str, Any]] = ()


class Agent(Protocol):
    hash: str

    async def reply(self, conversation: Conversation) -> None:
        """Answer the caller's last line, through `conversation.call_together` and `conversation.say`."""


class Caller(Protocol):
    hash: str

    async def speak(self, conversation: Conversation) -> Line | None:
        """The next line, starting with the scenario's opening, or None to hang up. Every line gets an answer."""
