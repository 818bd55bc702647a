"""Changing the flows and their weights, the personas, and which scenarios there are."""

from collections.abc import Sequence
from typing import Any, ClassVar, Literal

from pydantic import Field

from runthrough.errors import InputError
from runthrough.shape.edits.base import BaseEdit, named, refuse_taken, some_change
from runthrough.spec.edit import REMOVED, Change
from runthrough.spec.flows import Flow, Persona, read_flows, read_personas, written_for
from runthrough.spec.versions import Versions
lazy from runthrough.rehearse.tools import load_tools
lazy from runthrough.shape.edits.draft import Draft


class _MixEdit(BaseEdit):
    """An edit of one item of `flows.yaml` or `personas.yaml`."""

    what: ClassVar[str]
    id: str

    def _all(self, draft: Draft) -> dict[str, Flow | Persona]:
        items: Sequence[Flow | Persona] = read_flows(draft.spec) if self.what == "flow" else read_personas(draft.spec)
        return {item.id: item for item in items}

    def _add(self, draft: Draft) -> str:
        refuse_taken(self.id, self._all(draft), self.what)
        draft.add(f"{self.what}s", self.given())
        return f'Add the {self.what} "{self.id}".'

    def _change(self, draft: Draft) -> str:
        place, fields = named(self.id, self._all(draft), self.what).place, self.given("id")
        changed = some_change(fields, f'the {self.what} "{self.id}"')
        if fields.keys() - {"weight"}:
            self._note_scenarios(draft)
        if isinstance(draft.written(place), str):
            draft.splice([Change(place, self.given())])
        else:
            draft.change(place, fields)
        return f'Change the {self.what} "{self.id}": {changed}.'

    def _note_scenarios(self, draft: Draft) -> None:
        """A scenario holds its own copy of what it was written from, so it stays as it is until it is written again."""
        item = named(self.id, self._all(draft), self.what)
        if made := [each.id for each in written_for(item, draft.spec)]:
            draft.notes.append(f'Written for the old {self.what} "{self.id}", to generate again: {", ".join(made)}.')

    def _remove(self, draft: Draft) -> str:
        self._note_scenarios(draft)
        draft.splice([Change(named(self.id, self._all(draft), self.what).place, REMOVED)])
        return f'Remove the {self.what} "{self.id}".'


class _FlowEdit(_MixEdit):
    what = "flow"
    name: str | None = None
    description: str | None = None
    tools: list[str] | None = None
    weight: int | float | None = Field(None, ge=0)

    def _check_tools(self, draft: Draft) -> None:
        for name in self.tools or []:
            if toolbox := load_tools(draft.spec):
                named(name, toolbox, "tool")


class AddFlow(_FlowEdit):
    """A new flow. `weight` is its part in the scenario mix, against the others'."""

    kind: Literal["add_flow"] = "add_flow"

    def make(self, draft: Draft) -> str:
        self._check_tools(draft)
        return self._add(draft)


class ChangeFlow(_FlowEdit):
    """Set a flow's weight, or whatever else is given."""

    kind: Literal["change_flow"] = "change_flow"

    def make(self, draft: Draft) -> str:
        self._check_tools(draft)
        return self._change(draft)


class RemoveFlow(_MixEdit):
    """Remove a flow that the agent does not have. To see less of one, lower its weight."""

    what = "flow"
    kind: Literal["remove_flow"] = "remove_flow"

    def make(self, draft: Draft) -> str:
        return self._remove(draft)


class _PersonaEdit(_MixEdit):
    what = "persona"
    name: str | None = None
    description: str | None = None
    speaks: str | None = None
    twists: list[str] | None = None
    weight: int | float | None = Field(None, ge=0)


class AddPersona(_PersonaEdit):
    """A new kind of caller."""

    kind: Literal["add_persona"] = "add_persona"

    def make(self, draft: Draft) -> str:
        return self._add(draft)


class ChangePersona(_PersonaEdit):
    """Set whatever is given of a persona."""

    kind: Literal["change_persona"] = "change_persona"

    def make(self, draft: Draft) -> str:
        return self._change(draft)


class RemovePersona(_MixEdit):
    """Remove a persona."""

    what = "persona"
    kind: Literal["remove_persona"] = "remove_persona"

    def make(self, draft: Draft) -> str:
        return self._remove(draft)


class AddScenario(BaseEdit):
    """A new draft scenario, with the keys of `scenarios.yaml`."""

    kind: Literal["add_scenario"] = "add_scenario"
    scenario: dict[str, Any]

    def make(self, draft: Draft) -> str:
        name = str(self.scenario.get("id"))
        refuse_taken(name, (each.id for each in draft.spec.scenarios), "scenario")
        draft.add("scenarios", self.scenario)
        return f'Add the scenario "{name}".'


class RetireScenario(BaseEdit):
    """Move a scenario to `history/scenarios.yaml`, and out of its suites. A published one must be archived first."""

    kind: Literal["retire_scenario"] = "retire_scenario"
    id: str

    def make(self, draft: Draft) -> str:
        spec = draft.spec
        scenario = named(self.id, {each.id: each for each in spec.scenarios}, "scenario")
        for version in (each for each in Versions(spec).frozen(self.id) if each.state == "published"):
            raise InputError(
                f"{version} is published, so it stays. To end it: runthrough scenarios move {version} archived"
            )
        changes = [Change(scenario.place, REMOVED)]
        for suite in spec.suites:
            written = draft.written(suite.place)
            key = "members" if "members" in written else "scenarios"
            for index in (index for index, member in enumerate(suite.scenarios) if member.id == self.id):
                changes.append(Change(suite.place.at(key, *[index] * isinstance(written[key], list)), REMOVED))
        draft.keep("scenarios", draft.written(scenario.place))
        draft.splice(changes)
        return f'Retire the scenario "{self.id}" to history.'
