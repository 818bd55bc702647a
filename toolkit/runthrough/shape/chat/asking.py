"""Asking the model to fill in a form. It is sent the user's words and the project's own, never production text."""

from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field
from typing import Any, Literal

import msgspec

from runthrough.author.proposing import Proposer, Refused
from runthrough.errors import InputError
from runthrough.llm.prompts import prompt, tagged
from runthrough.shape.chat import words
from runthrough.shape.chat.memory import Memory
from runthrough.shape.edits.base import BaseEdit
from runthrough.spec.folder import Spec


@dataclass
class Proposed:
    """A filled form as typed edits. `doubts` are where it goes beyond the user's words, and `about` its subject."""

    edits: list[BaseEdit]
    about: str
    doubts: list[str] = field(default_factory=list)


class Asking:
    """One request of the user's, with its context. Earlier figures count only where it gives none itself."""

    def __init__(self, spec: Spec, memory: Memory, model: str | None, text: str) -> None:
        self.spec, self.memory, self.text = spec, memory, text
        self.lately = "\n".join([*memory.said[-2:], text])
        self.figures = words.stated_figures(text if words.figures(text) else self.lately)
        if (proposer := Proposer.named(spec, model, None)) is None:
            raise InputError(
                "that takes a model to understand. Name one with --model, or as model: in runthrough.yaml. "
                'Say "help" for what works without one.'
            )
        self._proposer = proposer

    def fill[Form: msgspec.Struct, Kept](
        self, name: str, form: type[Form], verify: Callable[[Form], Kept], *context: str
    ) -> Kept:
        """What `verify` makes of the reply to the prompt of that name. What it refuses is sent back to be mended."""
        instructions = "\n\n".join([prompt(__package__, name), *context])
        request = tagged(
            earlier="\n".join(self.memory.said), last_about=", ".join(self.memory.focus), request=self.text
        )
        [[proposal]] = self._proposer.propose(
            "Reading", [name], lambda _: (instructions, "\n\n".join(request)), form, lambda _, reply: verify(reply)
        )
        if proposal.kept is None:
            raise InputError(
                f"{self._proposer.model} gave nothing usable: {(proposal.reason or '').rstrip('.')}. "
                "Nothing was changed. Try other words, or a stronger model."
            )
        return proposal.kept

    def candidates(self, things: Mapping[str, str], what: str, most: int) -> dict[str, float]:
        """Those that the request is most likely about, each with its fit."""
        if not things:
            raise InputError(f"the project has no {what}, so there is none to change.")
        return dict(list(words.nearest(self.text, things, self.memory.focus).items())[:most])

    def unnamed(self, chosen: str, fits: Mapping[str, float]) -> list[str]:
        """A doubt, unless the user's words point to the model's choice more than to any other."""
        others = [fit for name, fit in fits.items() if name != chosen]
        sure = fits.get(chosen, 0) > max([0, *others]) or (chosen in self.memory.focus and not any(others))
        return [] if sure else [f'I took you to mean "{chosen}".']

    def unsaid(self, *values: object) -> list[str]:
        """A doubt for each value that is not in the user's words."""
        return [f'You did not say "{value}" in so many words.' for value in values if not self._said(str(value))]

    def _said(self, value: str) -> bool:
        if words.figures(value) - self.figures:
            return False
        return {word for word in words.telling(value) if not word.isdecimal()} <= words.telling(self.lately)

    def refuse_other_figures(self, new: Iterable[str], old: Iterable[str] = ()) -> None:
        allowed = self.figures | words.figures(" ".join(old)) | {0, 1}
        for figure in sorted(words.figures(" ".join(new)) - allowed):
            raise Refused(f"the figure {figure} is not in the request.")


def choosing[Form: msgspec.Struct](form: type[Form], **choices: Collection[str]) -> type[Form]:
    """The form with these fields held to these choices, so that a small model cannot misspell a name."""
    literal: Any = Literal
    fields = [(name, literal[tuple(options)]) for name, options in choices.items()]
    made: Any = msgspec.defstruct(form.__name__, fields, bases=(form,))
    return made  # type: ignore[no-any-return]


def json_or_text(text: str) -> Any:
    """A value that a model sent as text, since strict schemas have no free-form value."""
    try:
        return msgspec.json.decode(text)
    except msgspec.DecodeError, RecursionError:
        return text
