"""`scenarios.yaml`."""

from typing import Annotated, Any, Literal, Self

from pydantic import BeforeValidator, Field, model_validator

from runthrough.spec.expectations import Expectation
from runthrough.spec.faults import Fault
from runthrough.spec.hashes import digest
from runthrough.spec.history import History
from runthrough.spec.model import Model, OneOrMore, invalid
from runthrough.spec.questions import PlantedQuestion
from runthrough.spec.recorded import RecordedTool
from runthrough.spec.script import CallerFile, ScriptLine

IDENTITY = {"id", "name", "domain", "description", "tags"}
"""What belongs to a scenario, not to one of its versions."""

_NOT_PLAYED = IDENTITY | {"critical", "passes_when", "expect", "rules", "reference", "questions", "calibration"}
_NOT_PLAYED |= {"target", "route", "provenance", "other_changes"}


def _lines(value: Any) -> list[str]:
    """Text, a list, or keys and values, as lines of text."""
    if isinstance(value, dict):
        return [f"{key}: {', '.join(_lines(each))}" for key, each in value.items()]
    if isinstance(value, list):
        return [", ".join(_lines(each)) for each in value]
    return [] if value is None else [str(value)]


def _names(value: Any) -> Any:
    """Names, also where they are grouped under headings such as `tools`."""
    return [name for each in value.values() for name in _lines(each)] if isinstance(value, dict) else value


Lines = Annotated[list[str], BeforeValidator(_lines)]
Prose = Annotated[str, BeforeValidator(lambda value: "; ".join(_lines(value)))]


class ReferenceStep(Model):
    """One step of a right way through: `TOOL: {arguments}`, `say: TEXT` or `caller: TEXT`.

    A call written `{tool, args, together: true}` is made along with the call or the words before it.
    """

    tool: str | None = None
    args: dict[str, Any] = {}
    say: str | None = None
    caller: str | None = None
    together: bool = False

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
    description: str | None = None
    tags: OneOrMore[str] = []
    target: str | None = None
    route: OneOrMore[str] = []
    provenance: str | dict[str, Any] = "written"
    persona: Prose | None = None
    speaks: Prose | None = None
    knows: Lines = []
    premise: Prose | None = None
    twists: Lines = []
    files: OneOrMore[CallerFile] = []
    questions: OneOrMore[PlantedQuestion] = []
    calibration: bool = False
    history: History = []
    faults: OneOrMore[Fault] = []
    requires: Annotated[OneOrMore[str], BeforeValidator(_names)] = []
    context: dict[str, Any] = {}
    given: dict[str, OneOrMore[dict[str, Any]]] = {}
    recorded: dict[str, RecordedTool] = {}
    other_changes: Literal["fail", "allowed"] = "fail"
    rules: OneOrMore[str] | None = None
    script: OneOrMore[ScriptLine] = []
    reference: list[ReferenceStep] = []

    @model_validator(mode="after")
    def _reference_fits(self) -> Self:
        if not self.reference and any(item.same_as for item in self.expect):
            raise invalid("same_as: reference needs a reference.", key="expect")
        if self.script and any(step.caller is not None for step in self.reference):
            raise invalid("the caller's lines go in the script or in the reference, not both.", key="reference")
        return self

    @model_validator(mode="after")
    def _script_has_its_files(self) -> Self:
        paths = [file.path for file in self.files]
        for path in (path for line in self.script for path in line.files if path not in paths):
            raise invalid(f'the script hands over "{path}", which is not under files.', key="script")
        return self

    @property
    def play_hash(self) -> str:
        """Changes with anything that could change how it plays, and not with how it is graded or labelled."""
        asked = {"questions": [each.question for each in self.questions]} if self.questions else {}
        return digest(self.model_dump(mode="json", exclude=_NOT_PLAYED, exclude_defaults=True) | asked)
