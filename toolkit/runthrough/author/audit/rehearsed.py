"""What the latest rehearsal of the real agent says about the suite."""

from dataclasses import dataclass
from typing import Self

import polars as pl

from runthrough.analyze.stale import stale
from runthrough.spec.folder import Spec
from runthrough.store.folders import RunFolder, Store
from runthrough.store.views import query

_NOT_PASSED = """
select scenario_id, outcome, failure_kind, results.why,
       (select min(rule_id) from scores join rules using (run_id, rule_id)
        where scores.conversation_id = results.conversation_id and verdict = 'broken' and hard) as rule_id
from results where outcome != 'passed' order by scenario_id, trial
"""


@dataclass(frozen=True)
class Rehearsed:
    """`changed` names what differs since it was played. Evidence from a run whose world has changed is dropped."""

    run_id: str
    caught: set[str]
    checked: set[str]
    not_passed: pl.DataFrame
    changed: list[str]

    @classmethod
    def of(cls, spec: Spec, store: Store, run: RunFolder, coverage: pl.DataFrame) -> Self:
        differences = stale(spec, run)
        changed = [name or f"the {part}" for part, name in differences.select("part", "scenario_id").iter_rows()]
        holds = differences.filter(pl.col("part") != "agent", pl.col("change") != "not_played").is_empty()
        caught = set(coverage.filter(evidence="caught")["rule_id"]) if holds else set()
        checked = set(coverage.filter(pl.col("checked") > 0)["rule_id"]) if holds else set()
        not_passed = query(store, _NOT_PASSED, runs=[run]).join(differences, on="scenario_id", how="anti")
        return cls(run.run_id, caught, checked, not_passed, changed)
