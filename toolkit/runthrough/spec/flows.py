"""`flows.yaml`, the ways through the agent, and `personas.yaml`, who calls."""

from collections.abc import Iterator
from typing import Any, Self

from pydantic import Field, model_validator

from runthrough.errors import InputError, did_you_mean
from runthrough.spec.folder import Spec
from runthrough.spec.hashes import digest
from runthrough.spec.model import Model, OneOrMore, invalid, refuse_repeats
from runthrough.spec.scenarios import Lines, Prose, Scenario

BRIEF_FILE = "brief.md"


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


def read_flows(spec: Spec) -> list[Flow]:
    return _read(spec, Flow, "flow")


def read_personas(spec: Spec) -> list[Persona]:
    return _read(spec, Persona, "persona")


def written_for(item: Flow | Persona, spec: Spec) -> list[Scenario]:
    """The scenarios whose route is on this flow, or whose caller is this persona."""
    if isinstance(item, Persona):
        return [
            each for each in spec.scenarios if each.persona and each.persona in (item.description, item.name, item.id)
        ]
    own = {item.id, *(step.id for step in item.steps)}
    return [each for each in spec.scenarios if own & {name.partition("/")[0] for name in each.route}]


Map = dict[str, dict[str, Any]]
"""For each flow and persona, its `hash` and those of the `scenarios` that were written for it."""


def map_of(spec: Spec, earlier: Map | None = None) -> Map | None:
    """Today's, but as `earlier` has it wherever the scenarios have yet to catch up.

    None where it cannot be read, which stops no rehearsal.
    """
    try:
        today = _map(spec)
    except InputError:
        return earlier
    if earlier is None:
        return today
    behind = {label for label, _, _ in _behind(spec, earlier, today)}
    return {
        label: entry
        for known in (today, earlier)
        for label, entry in known.items()
        if (label in behind) == (known is earlier)
    }


def behind_the_map(spec: Spec, then: Map | None) -> list[tuple[str | None, str]]:
    """Each scenario that is as it was before its flow or persona changed, with why. None for one that is lacking."""
    return [] if then is None else [(name, why) for _, name, why in _behind(spec, then, _map(spec))]


def _map(spec: Spec) -> Map:
    """A weight is left out: it bears only on the next scenarios to be generated."""
    items: list[Flow | Persona] = [*read_flows(spec), *read_personas(spec)]
    return {
        f'the {type(item).__name__.lower()} "{item.id}"': {
            "hash": digest(item.model_copy(update={"weight": 1})),
            "scenarios": {each.id: digest(each) for each in written_for(item, spec)},
        }
        for item in items
    }


def _behind(spec: Spec, then: Map, today: Map) -> Iterator[tuple[str, str | None, str]]:
    scenarios = {each.id: each for each in spec.scenarios}
    for label in then | today:
        if label not in then:
            if not today[label]["scenarios"]:
                yield label, None, f"{label} is new, and has no scenario"
        elif then[label]["hash"] != today.get(label, {}).get("hash"):
            for name, hash in then[label]["scenarios"].items():
                if name in scenarios and digest(scenarios[name]) == hash:
                    yield (
                        label,
                        name,
                        f"it was written for {label}, which {'has changed' if label in today else 'is gone'}",
                    )


def read_brief(spec: Spec) -> str:
    """The requirements brief, or nothing if the project has none."""
    return spec.document(BRIEF_FILE, spec.config.place) if (spec.root / BRIEF_FILE).is_file() else ""


def _read[M: (Flow, Persona)](spec: Spec, model: type[M], what: str) -> list[M]:
    items = spec.listed(model, f"{what}s")
    refuse_repeats(((item.id, item.place.at("id")) for item in items), what=f"{what} id")
    return items
