"""A scenario's `expect` items."""

from typing import Literal, Self

from pydantic import Field, model_validator

from runthrough.spec.model import Model, OneOrMore, Sql, invalid
from runthrough.spec.rules import Source

_OPTIONS = {"records": {"where", "must", "count"}, "calls": {"where", "count"}}
_KINDS = ("records", "calls", "says", "judge", "same_as")


class Expectation(Model):
    """Something that must be so when the conversation has run to its end."""

    records: str | None = None
    calls: OneOrMore[str] | None = Field(None, min_length=1)
    says: str | None = Field(None, pattern=r"\S")
    judge: str | None = None
    same_as: Literal["reference"] | None = None
    where: Sql | None = None
    must: Sql | None = None
    count: int | None = Field(None, ge=0)
    source: OneOrMore[Source] = []

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        self.exactly_one(*_KINDS, what="an expectation")
        for option in sorted(_OPTIONS["records"] - _OPTIONS.get(self.kind, set())):
            if getattr(self, option) is not None:
                raise invalid(f"{option} does not go with {self.kind}.", key=option)
        return self

    @property
    def kind(self) -> str:
        return next(kind for kind in _KINDS if getattr(self, kind) is not None)
