"""What has changed in a project since a rehearsal was played."""

import json
from collections.abc import Iterator

import polars as pl

from runthrough.errors import InputError
from runthrough.rehearse.cast import current_agent_hash
from runthrough.rehearse.options import current_hashes
from runthrough.spec.folder import Spec
from runthrough.store.folders import RunFolder
from runthrough.store.run_tables import PLAN

_COLUMNS = dict.fromkeys(("part", "change", "scenario_id"), pl.String)
Row = tuple[str, str, str | None]


def stale(spec: Spec, run: RunFolder) -> pl.DataFrame:
    """A row for each difference. An import has none, and a model or remote agent cannot be compared.

    `part` is agent, tools, records, procedure or scenario. `change` is `changed`, `unreadable` (today's cannot be
    loaded), or for a scenario `removed` or `not_played`: left out of the run, or added since.
    """
    rows = [*_parts(spec, run), *_scenarios(spec, run)] if run.info["origin"] == "rehearsal" else []
    return pl.DataFrame(rows, _COLUMNS, orient="row")


def _parts(spec: Spec, run: RunFolder) -> Iterator[Row]:
    then, version = json.loads(run.info["hashes"]), json.loads(run.info["settings"])["options"]["agent_version"]
    try:
        if current_agent_hash(spec, run.info["agent"], version) not in (None, then["agent"]):
            yield "agent", "changed", None
    except InputError:
        yield "agent", "unreadable", None
    try:
        yield from ((part, "changed", None) for part, today in current_hashes(spec).items() if today != then[part])
    except InputError:
        yield from ((part, "unreadable", None) for part in ("tools", "records"))


def _scenarios(spec: Spec, run: RunFolder) -> Iterator[Row]:
    played = dict(run.read(PLAN).filter(trial=1).select("scenario_id", "play_hash").iter_rows())
    for scenario in spec.scenarios:
        if (then := played.pop(scenario.id, None)) is None:
            yield "scenario", "not_played", scenario.id
        elif then != scenario.play_hash:
            yield "scenario", "changed", scenario.id
    yield from (("scenario", "removed", name) for name in played)
