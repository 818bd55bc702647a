"""What a `judge` rule asks of a model."""

import re
from typing import Self

from pydantic import Field, model_validator

from runthrough.spec.model import Model, OneOrMore, invalid

_STATED_SCALE = re.compile(
    r"\b([01])(?: ?\([^)]*\))? ?(?:to|-|–) ?(\d+)\b(?! (?:sentence|word|question|line|turn|message|day))|out of (\d+)"
)
_USUAL_SCALES = ((0, 1), (1, 5), (0, 10), (0, 100))


class Judge(Model):
    """Pass or fail by `fails_when`, or a `score` that must reach `at_least`.

    `confidence` is the share of the `votes` that must agree.
    """

    fails_when: OneOrMore[str] | None = Field(default=None, min_length=1)
    score: str | None = None
    at_least: float | None = None
    scale: tuple[float, float] | None = None
    confidence: float = Field(default=0.8, ge=0, le=1)
    votes: int = Field(default=3, ge=1, le=25)

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        self.exactly_one("fails_when", "score", what="a judge")
        if (self.score is None) != (self.at_least is None):
            raise invalid("score and at_least go together.")
        if self.at_least is None:
            if self.scale:
                raise invalid("scale goes with score.", key="scale")
            return self
        low, high = self.bounds
        if not low < self.at_least <= high:
            raise invalid(
                f"on a scale from {low:g} to {high:g}, at_least: {self.at_least:g} is met always or never. "
                "Change it, or give scale: [LOW, HIGH].",
                key="at_least",
            )
        return self

    @property
    def bounds(self) -> tuple[float, float]:
        """The scale: as given, else as the text states it, else the smallest usual one that holds `at_least`."""
        if self.scale:
            return self.scale
        if stated := _STATED_SCALE.search(self.score or ""):
            return float(stated[1] or 0), float(stated[2] or stated[3])
        return next((scale for scale in _USUAL_SCALES if (self.at_least or 0) <= scale[1]), _USUAL_SCALES[-1])
