"""`flows.yaml`, the ways through the agent, and `personas.yaml`, who calls."""

from typing import Any, Self, TypeVar

from pydantic import Field, model_validator

from runthrough.errors import did_you_mean
from runthrough.spec.folder import Spec, parse_all
from runthrough.spec.model import Model, OneOrMore, invalid, refuse_repeats
from runthrough.spec.scenarios import Lines, Prose

BRIEF_FILE = "brief.md"
USES = ("tools", "skills", "sub_agents", "knowledge")


class _Part(Model):
    """A flow or one of its steps, with the parts of the agent that it uses."""

    id: str = Field(min_length=1)
    name: str = ""
    description: str = ""
    tools: OneOrMore[str] = []
    skills: OneOrMore[str] = []
    sub_agents: OneOrMore[str] = []
    knowledge: OneOrMore[str] = []

    @classmethod
    def from_shorthand(cls, value: Any) -> Any:
        return {"id": value} if isinstance(value, str) else value


class Step(_Part):
    pass


class Edge(Model):
    """One step can follow another: `{from, to, when}`, or `A -> B`."""

    start: str = Field(alias="from")
    to: str
    when: str | None = None

    @classmethod
    def from_shorthand(cls, value: Any) -> Any:
        if isinstance(value, str) and "->" in value:
            start, _, to = value.partition("->")
            return {"from": start.strip(), "to": to.strip()}
        return value


class Flow(_Part):
    """One kind of conversation. `weight` is its part in the scenario mix, against the other flows' weights."""

    weight: float = Field(1, ge=0, allow_inf_nan=False)
    steps: list[Step] = []
    edges: list[Edge] = []

    @model_validator(mode="after")
    def _edges_join_steps(self) -> Self:
        ids = [step.id for step in self.steps]
        for name in (name for index, name in enumerate(ids) if name in ids[:index]):
            raise invalid(f'the step "{name}" is repeated. Give each its own id.', key="steps")
        for name in (name for edge in self.edges for name in (edge.start, edge.to) if name not in ids):
            raise invalid(f'an edge names "{name}", which is no step here.{did_you_mean(name, ids)}', key="edges")
        return self

    def uses(self, kind: str) -> list[str]:
        """The `tools`, `skills`, `sub_agents` or `knowledge` of the flow and of all its steps."""
        return list(dict.fromkeys(name for part in (self, *self.steps) for name in getattr(part, kind)))


class Persona(Model):
    """One kind of caller. `weight` is their part in the scenario mix."""

    id: str = Field(min_length=1)
    name: str = ""
    description: Prose = ""
    speaks: Prose = ""
    twists: Lines = []
    weight: float = Field(1, ge=0, allow_inf_nan=False)


M = TypeVar("M", Flow, Persona)


def read_flows(spec: Spec) -> list[Flow]:
    return _read(spec, Flow, "flow")


def read_personas(spec: Spec) -> list[Persona]:
    return _read(spec, Persona, "persona")


def read_brief(spec: Spec) -> str:
    """The requirements brief, or nothing if the project has none."""
    return spec.document(BRIEF_FILE, spec.config.place) if (spec.root / BRIEF_FILE).is_file() else ""


def _read(spec: Spec, model: type[M], what: str) -> list[M]:
    items = parse_all(model, spec.files(f"{what}s"), f"{what}s")
    refuse_repeats(((item.id, item.place.at("id")) for item in items), what=f"{what} id")
    return items
