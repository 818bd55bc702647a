"""What a `judge` rule asks of a model."""

from typing import Self

from pydantic import Field, model_validator

from runthrough.spec.model import Model, OneOrMore, invalid


class Judge(Model):
    """Pass or fail by `fails_when`, or a `score` that must reach `at_least`."""

    fails_when: OneOrMore[str] | None = Field(None, min_length=1)
    score: str | None = None
    at_least: float | None = None
    confidence: float = Field(0.8, ge=0, le=1)

    @model_validator(mode="after")
    def _one_form(self) -> Self:
        self.exactly_one("fails_when", "score", what="a judge")
        if (self.score is None) != (self.at_least is None):
            raise invalid("score and at_least go together.")
        return self
