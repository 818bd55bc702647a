"""`scenarios.yaml`."""

from typing import Any, Self

from pydantic import Field, model_validator

from runthrough.spec.expectations import Expectation
from runthrough.spec.hashes import digest
from runthrough.spec.model import Model, OneOrMore, invalid

_NOT_PLAYED = {"id", "name", "domain", "tags", "critical", "passes_when", "expect", "rules", "reference"}
_NOT_PLAYED |= {"target", "route", "provenance"}


class ReferenceStep(Model):
    """One step of a right way through: `TOOL: {arguments}`, `say: TEXT` or `caller: TEXT`."""

    tool: str | None = None
    args: dict[str, Any] = {}
    say: str | None = None
    caller: str | None = None

    @classmethod
    def from_shorthand(cls, value: Any) -> Any:
        if isinstance(value, str):
            return {"tool": value}
        if isinstance(value, dict) and len(value) == 1 and not value.keys() & {"say", "caller", "tool"}:
            [(tool, args)] = value.items()
            return {"tool": tool, "args": args}
        return value

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        self.exactly_one("tool", "say", "caller", what="a step")
        return self


class Scenario(Model):
    """One situation to rehearse, and what counts as handling it."""

    id: str = Field(min_length=1)
    goal: str = ""
    opening: str
    passes_when: str = ""
    expect: OneOrMore[Expectation] = []
    critical: bool = False
    name: str | None = None
    domain: str | None = None
    tags: OneOrMore[str] = []
    target: str | None = None
    route: OneOrMore[str] = []
    provenance: str | dict[str, Any] = "written"
    persona: str | None = None
    context: dict[str, Any] = {}
    given: dict[str, OneOrMore[dict[str, Any]]] = {}
    rules: OneOrMore[str] | None = None
    script: OneOrMore[str] = []
    reference: list[ReferenceStep] = []

    @model_validator(mode="after")
    def _reference_fits(self) -> Self:
        if not self.reference and any(item.same_as for item in self.expect):
            raise invalid("same_as: reference needs a reference.", key="expect")
        if self.script and any(step.caller is not None for step in self.reference):
            raise invalid("the caller's lines go in the script or in the reference, not both.", key="reference")
        return self

    @property
    def play_hash(self) -> str:
        """Changes with anything that could change how it plays, and not with how it is graded or labelled."""
        return digest(self.model_dump(mode="json", exclude=_NOT_PLAYED, exclude_defaults=True))
