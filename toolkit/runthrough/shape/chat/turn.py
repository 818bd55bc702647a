"""One turn of the chat: what it shows, and the questions that code decides to ask."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import polars as pl

from runthrough.shape.chat.actions import Actions
from runthrough.shape.chat.memory import Decision, Memory, Question, Step
from runthrough.spec.hashes import digest


class Waiting(Exception):
    """The turn has asked a question, and goes no further."""


class Status(NamedTuple):
    """Rows of `status` to show: what is stale, or what has been `done`."""

    rows: pl.DataFrame
    done: bool = False


@dataclass
class Turn:
    """`parts` are sentences, frames and results that show themselves. `problem` is why the request was not met.

    `question` is what awaits an answer. With `yes`, consent is taken as given; a doubt is still raised.
    """

    project: Actions
    memory: Memory
    model: str | None
    yes: bool
    show: Callable[[object], None]
    parts: list[object] = field(default_factory=list)
    problem: str | None = None
    granted: list[str] = field(default_factory=list)
    ended: bool = False

    @property
    def question(self) -> str | None:
        return self.memory.question.text if self.memory.question else None

    def tell(self, *parts: object) -> None:
        for part in parts:
            self.parts.append(part)
            self.show(part)

    def ask(self, kind: Literal["consent", "doubt", "plan", "number"], text: str, step: Step) -> Waiting:
        self.memory.question = Question(kind, text, step, self.granted)
        return Waiting()

    def need_yes(self, reasons: Sequence[str], step: Step, *, doubt: bool = False, about: str = "") -> None:
        """Go on only once the user has agreed to just these reasons, and to whatever `about` stands for."""
        key = digest(list(reasons), about)
        if not reasons or key in self.granted:
            return
        if self.yes and not doubt:
            self.tell(f"{' '.join(reasons)} You said yes beforehand.")
            return
        self.granted = [*self.granted, key]
        raise self.ask("doubt" if doubt else "consent", f"{' '.join(reasons)} Go ahead?", step)

    def decided(self, what: str, to_reverse: str, edit_id: int | None = None) -> None:
        self.memory.decisions.append(Decision(what, to_reverse, edit_id))
