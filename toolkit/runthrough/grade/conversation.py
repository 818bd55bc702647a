"""One conversation as plain values, for a `python` rule."""

import json
from dataclasses import dataclass
from datetime import datetime
from typing import Any

from runthrough.store import transcript


@dataclass(frozen=True)
class Event:
    """A message, or a call with its result. `args` is text where the arguments did not parse."""

    kind: str
    seq: int
    step: int
    time: datetime | None
    text: str | None
    tool: str | None
    args: Any
    result: Any
    error: str | None

    @classmethod
    def of(cls, event: transcript.Event) -> Event:
        args, result = (None if text is None else json.loads(text) for text in (event.args, event.result))
        return cls(event.kind, event.seq, event.step, event.time, event.text, event.tool, args, result, event.error)


@dataclass(frozen=True)
class Conversation:
    """`at` is the event being checked, or None for a rule on the whole conversation."""

    id: str
    events: list[Event]
    context: dict[str, Any]
    at: Event | None = None

    @property
    def calls(self) -> list[Event]:
        """The agent's calls, failed ones too."""
        return [event for event in self.events if event.kind == "tool_call"]

    @property
    def messages(self) -> list[Event]:
        """What the caller and the agent said."""
        return [event for event in self.events if event.kind in ("caller", "agent")]
