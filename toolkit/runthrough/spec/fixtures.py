"""The world that a published version was frozen with, where that is no longer the project's."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from datetime import datetime

from runthrough.spec.config import Records
from runthrough.spec.folder import Spec
from runthrough.spec.scenarios import Scenario
from runthrough.spec.seeds import Seeds


@dataclass(frozen=True)
class Fixture:
    """`keys` are the key fields of each table of `seeds`."""

    id: str
    now: datetime
    keys: dict[str, list[str]]
    seeds: Seeds


def with_fixture(spec: Spec, fixture: Fixture | None) -> Spec:
    """The project with that fixture in place of its own records and clock."""
    if fixture is None:
        return spec
    records = dict(spec.config.records)
    for name, key in fixture.keys.items():
        records[name] = records[name].model_copy(update={"key": key}) if name in records else Records(key=key)
    view = copy(spec)
    view.config = spec.config.model_copy(update={"records": records, "now": fixture.now})
    view.seeds = {name: fixture.seeds.get(name, {}) for name in records}
    return view


def with_scenarios(spec: Spec, scenarios: Sequence[Scenario]) -> Spec:
    """The project with only these scenarios."""
    view = copy(spec)
    view.scenarios = list(scenarios)
    return view
