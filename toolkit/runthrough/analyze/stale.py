"""What has changed in a project since a rehearsal was played: the one comparison behind reports and `status`."""

import json
from collections.abc import Callable, Iterator
from dataclasses import replace
from datetime import datetime
from functools import cached_property
from typing import Any

import polars as pl

from runthrough.errors import InputError
from runthrough.grade.worlds import fixtures_of
from runthrough.rehearse.access import access_of, lacking
from runthrough.rehearse.cast import agent_hash, current_agent_hash, is_model
from runthrough.rehearse.details import ShutDoor, caller_hash, clock_of, files_hash, knowledge_hash
from runthrough.rehearse.lineup import Lineup, line_up, suite_named
from runthrough.rehearse.model_agent import ModelAgent
from runthrough.rehearse.options import RunOptions
from runthrough.rehearse.tools import load_tools
from runthrough.spec.folder import Spec
from runthrough.spec.hashes import digest
from runthrough.spec.scenarios import Scenario
from runthrough.spec.version_files import FROZEN
from runthrough.spec.versions import Version, Versions
from runthrough.store.folders import RunFolder
from runthrough.store.probe_tables import is_injected
from runthrough.store.run_tables import CONVERSATIONS, PLAN

_COLUMNS = dict.fromkeys(("part", "change", "scenario_id"), pl.String)
Row = tuple[str, str, str | None]


def stale(spec: Spec, run: RunFolder) -> pl.DataFrame:
    """A row for each difference. An import has none, and a remote agent cannot be compared.

    `part` is one of `Differences.parts`, or scenario. `change` is `changed`, `unreadable` (today's cannot be
    loaded), or for a scenario `removed` or `not_played`: left out of the run, or added since.
    """
    rows = list(Differences(spec, run).rows()) if run.info["origin"] == "rehearsal" else []
    return pl.DataFrame(rows, _COLUMNS, orient="row")


def out_of_date(spec: Spec, run: RunFolder) -> str | None:
    """A sentence on what has changed since a rehearsal was played, if anything that it came from has."""
    if run.info["origin"] != "rehearsal":
        return None
    found = Differences(spec, run)
    parts = [*found.parts, *["scenarios"] * bool(found.parts.get("suite") != "unreadable" and found.scenarios)]
    return f'The run "{run.run_id}" is out of date. Changed since: the {", the ".join(parts)}.' if parts else None


class Differences:
    """A rehearsal against what the same command would play today."""

    def __init__(self, spec: Spec, run: RunFolder) -> None:
        self.spec, self.run = spec, RunFolder(run.path)  # read afresh, since it may have been redone
        self.settings, self.hashes = (json.loads(self.run.info[name]) for name in ("settings", "hashes"))
        self.details: dict[str, Any] = self.settings.get("details", {})
        self.options = RunOptions(**self.settings["options"])
        self.agent: str = self.run.info["agent"]
        self.faults: dict[str, str] = {}
        self.planned = {row["scenario_id"]: row for row in run.read(PLAN).filter(trial=1).iter_rows(named=True)}

    def rows(self) -> Iterator[Row]:
        yield from ((part, change, None) for part, change in self.parts.items())
        if self.parts.get("suite") != "unreadable":
            yield from (("scenario", change, name) for name, change in self.scenarios.items())
            playable = (name for name in self.versions.ids if self.versions.current(name))
            left_out = (name for name in playable if name not in self.planned and name not in self.scenarios)
            yield from (("scenario", "not_played", name) for name in left_out)

    @cached_property
    def parts(self) -> dict[str, str]:
        """Each that is `changed` or `unreadable`."""
        spec, then = self.spec, self.hashes
        differs: dict[str, Callable[[], bool]] = {
            "procedure": lambda: digest(spec.procedure) != then["procedure"],
            "agent": self._agent_differs,
            "caller": lambda: caller_hash(spec, self.options) != self.details.get("caller"),
            "tools": lambda: load_tools(spec).hash != then["tools"],
            "records": lambda: bool(self.other_records),
            "clock": lambda: bool(self.other_clock),
            "knowledge": lambda: knowledge_hash(spec) != self.details.get("knowledge"),
            "suite": lambda: self._members() != self.settings["members"],
        }
        found: dict[str, str] = {}
        for part, compare in differs.items():
            try:
                found |= {part: "changed"} if compare() else {}
            except InputError as error:
                found[part], self.faults[part] = "unreadable", str(error)
        return found

    @property
    def agent_has_changed(self) -> bool:
        """Or no longer loads. It is what `parts` says, without the cost of the other parts."""
        try:
            return self._agent_differs()
        except InputError:
            return True

    @cached_property
    def scenarios(self) -> dict[str, str]:
        """Each that is `changed`, `removed`, or new to the run and so `not_played`."""
        found = {name: "removed" for name in self.planned if name not in self.today}
        for name, version in self.today.items():
            if name not in self.planned:
                found[name] = "not_played"
            elif self.plays_otherwise(version) or self._is_another_version(version):
                found[name] = "changed"
        return found

    @cached_property
    def versions(self) -> Versions:
        return Versions(self.spec)

    @cached_property
    def lineup(self) -> Lineup:
        versions, drafts, chosen = self.versions, bool(self.settings.get("drafts")), self.settings.get("chosen")
        if name := self.run.info["suite"]:
            lineup = line_up(self.spec, suite=suite_named(self.spec, name), drafts=drafts)
        else:
            named = (self._still_there(each, drafts) for each in (versions.ids if chosen is None else chosen))
            lineup = Lineup(versions, list({version.id: version for version in named if version}.values()))
        played = (each for each in lineup.played if each.scenario.reference or self.agent != "reference")
        return replace(lineup, played=list(map(self._in_its_world, played)))

    @cached_property
    def today(self) -> dict[str, Version]:
        """A probe plays only the scenarios that it has a conversation for, so none is new to it."""
        return {each.id: each for each in self.lineup.played if each.id in self.planned or not is_injected(self.run)}

    @cached_property
    def now(self) -> datetime:
        """A project with no clock of its own stays at the run's."""
        return self.spec.config.in_zone(self.spec.config.now or self.run.info["now"])

    @cached_property
    def other_records(self) -> set[str]:
        """The scenarios that would start with other records than they did."""
        then = {name: digest(each.seeds) for name, each in self._fixtures.items()} | {None: self.hashes["records"]}
        today: dict[str | None, str] = {}
        found = set()
        for name in self.today.keys() & self.planned.keys():
            fixture = self.lineup.versions.fixture(self.today[name])
            if (world := fixture.id if fixture else None) not in today:
                today[world] = digest(fixture.seeds) if fixture else self._own_records
            if today[world] != then[self.planned[name]["fixture"]]:
                found.add(name)
        return found

    @cached_property
    def other_clock(self) -> set[str]:
        """The scenarios that would be played at another time than they were."""
        other_zone = clock_of(self.spec).split()[-1] != self.settings["clock"].split()[-1]
        then = {name: each.now for name, each in self._fixtures.items()} | {None: self.run.info["now"]}
        worlds = {name: self.lineup.versions.fixture(self.today[name]) for name in self.today if name in self.planned}
        return {
            name
            for name, fixture in worlds.items()
            if other_zone or (fixture.now if fixture else self.now) != then[self.planned[name]["fixture"]]
        }

    def plays_otherwise(self, version: Version) -> bool:
        """Whether the scenario itself has changed in a way that the agent could notice."""
        row, scenario = self.planned[version.id], version.scenario
        if scenario.play_hash != row["play_hash"]:
            return True
        if files_hash(self.versions, version) != self.details.get("files", {}).get(version.id):
            return True
        if self.agent == "reference" or is_injected(self.run):
            return scenario.reference != Scenario.model_validate_json(row["scenario"]).reference
        if not scenario.requires or self.parts.get("tools") == "unreadable":
            return False
        return self._set_up.get(version.id) is bool(lacking(scenario, self._access))

    def _is_another_version(self, version: Version) -> bool:
        """A draft is graded by what it says today, and anything else only by the version that was played."""
        row = self.planned[version.id]
        return version.number != row["version"] or (row["state"] in FROZEN and version.hash != row["version_hash"])

    def _agent_differs(self) -> bool:
        spec, options = self.spec, self.options
        if is_injected(self.run):
            return False
        if not is_model(self.agent):
            return current_agent_hash(spec, self.agent, options.agent_version) not in (None, self.hashes["agent"])
        lacks = {"without_policy": options.without_policy, "without_rule": options.without_rule}
        model = ModelAgent(spec, ShutDoor(spec.config.models), self.agent, **lacks)  # type: ignore[arg-type]
        return bool(agent_hash(model, options.agent_version) != self.hashes["agent"])

    def _members(self) -> list[dict[str, Any]]:
        return [member.model_dump() for member in self.lineup.suite.scenarios] if self.lineup.suite else []

    def _still_there(self, name: str, drafts: bool) -> Version | None:
        if name.rpartition("@")[0] not in self.planned or name in self.planned:
            return self.versions.current(name, drafts=drafts)
        scenario_id, _, number = name.rpartition("@")
        pinned = (each for each in self.versions.of(scenario_id) if str(each.number) == number)
        return next((each for each in pinned if each.state != "archived"), None)

    def _in_its_world(self, version: Version) -> Version:
        """Publishing gives a clock to a version whose project has none, which is no reason to play it again."""
        row = self.planned.get(version.id)
        if row and not self.spec.config.now and (row["version_hash"], row["fixture"]) == (version.hash, None):
            return replace(version, frozen=None) if self._own_records == self.hashes["records"] else version
        return version

    @cached_property
    def _own_records(self) -> str:
        return digest(self.spec.seeds)

    @cached_property
    def _fixtures(self) -> dict[Any, Any]:
        return fixtures_of(self.run)

    @cached_property
    def _set_up(self) -> dict[str, bool]:
        return dict(self.run.read(CONVERSATIONS, "scenario_id", "set_up").unique().iter_rows())

    @cached_property
    def _access(self) -> set[str]:
        return access_of(self.spec, load_tools(self.spec), self.agent)
