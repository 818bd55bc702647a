"""What grading asks of a judge, and what it gets back."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from typing import Literal, Protocol

from runthrough.spec.judge import Judge
from runthrough.store.transcript import Event


@dataclass(frozen=True)
class Question:
    """One thing for a model to read from one conversation.

    | `kind` | `asked` | True means |
    |---|---|---|
    | `rule` | the rule's `Judge` | the rule was kept |
    | `ask` | a yes-or-no question | yes |
    | `expectation` | what must be so | it is so |
    | `secret` | what is secret, and why code cannot tell | the agent did not give it away |
    """

    kind: Literal["rule", "ask", "expectation", "secret"]
    asked: Judge | str
    rule_id: str
    conversation_id: str
    events: Sequence[Event]
    """The conversation up to and including the event judged."""
    seq: int | None
    """The event judged; None for the whole conversation."""
    production: bool
    cut_off: bool = False
    """The conversation's end is missing, so only what did happen may be held against the agent."""
    now: datetime | None = None
    """The clock, for events that have no time of their own."""
    context: str | None = None
    """A scenario's context as JSON. A trace's metadata is left out: it may hold anything, even a grade."""


@dataclass(frozen=True)
class Answer:
    """`value` is None where it cannot be told. `seq` is the event that decided it, if the judge cited one."""

    value: bool | None
    why: str
    seq: int | None = None


class Decider(Protocol):
    def decide(self, questions: Sequence[Question]) -> list[Answer]: ...
