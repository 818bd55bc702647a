"""The worlds that a run was played in: the project's, and any that its published versions were frozen with."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

import polars as pl

from runthrough.rehearse.values import to_json
from runthrough.spec.fixtures import Fixture, with_fixture
from runthrough.spec.folder import Spec
from runthrough.store.folders import RunFolder
from runthrough.store.run_tables import CONVERSATIONS, FIXTURES, PLAN, RECORDS


class RunWorld(NamedTuple):
    """`info` is the run's row with this world's clock, and `seeds` its rows of `records`.

    `elsewhere` has the ids of the conversations that were played in another world.
    """

    spec: Spec
    info: dict[str, Any]
    seeds: pl.DataFrame
    elsewhere: pl.Series


def fixtures_of(run: RunFolder) -> dict[str, Fixture]:
    """By the `fixture` of its `plan`."""
    rows = run.read(FIXTURES, "fixture", "now", "keys", "seeds").iter_rows()
    return {name: Fixture(name, now, json.loads(keys), json.loads(seeds)) for name, now, keys, seeds in rows}


def worlds_of(spec: Spec, run: RunFolder) -> Iterator[RunWorld]:
    if not (fixtures := fixtures_of(run)):
        yield RunWorld(spec, run.info, run.read(RECORDS), pl.Series(dtype=pl.String))
        return
    plan = run.read(PLAN, "scenario_id", "fixture").unique(maintain_order=True)
    played = run.read(CONVERSATIONS, "conversation_id", "scenario_id").join(plan, on="scenario_id")
    for name in plan["fixture"].unique(maintain_order=True):
        elsewhere = played.filter(pl.col("fixture").ne_missing(name))["conversation_id"]
        if fixture := fixtures.get(name):
            seeds = RECORDS.frame(
                {"run_id": run.run_id, "records": records, "key": key, "value": to_json(record)}
                for records, table in fixture.seeds.items()
                for key, record in table.items()
            )
            yield RunWorld(with_fixture(spec, fixture), run.info | {"now": fixture.now}, seeds, elsewhere)
        else:
            yield RunWorld(spec, run.info, run.read(RECORDS), elsewhere)
