"""Playing and grading scenarios to test the suite itself, with nothing stored."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import polars as pl

from runthrough.grade.runs import grade_run
from runthrough.llm.door import Door
from runthrough.rehearse.options import RunOptions
from runthrough.rehearse.runner import play_run
from runthrough.spec.fixtures import with_scenarios
from runthrough.spec.folder import Spec
from runthrough.spec.rules import Rule
from runthrough.spec.scenarios import Scenario
from runthrough.store.folders import Store
from runthrough.store.views import query


@contextmanager
def trial(
    spec: Spec,
    agent: str,
    scenarios: Sequence[str] | None = None,
    *,
    judge: str | None = None,
    door: Door | None = None,
) -> Iterator[Store]:
    """A store that holds one graded run of the agent against scripted callers, until the block ends."""
    with TemporaryDirectory() as folder:
        store = Store(Path(folder))
        run = play_run(spec, store, RunOptions(agent=agent, caller="scripted", scenarios=scenarios))
        grade_run(spec, store, run, judge=judge, door=door)
        yield store


def noop_outcomes(spec: Spec, scenarios: Sequence[str] | None = None) -> dict[str, str]:
    """The outcome of each scenario for an agent that does nothing. One that it passes tests nothing."""
    with trial(spec, "noop", scenarios) as store:
        return dict(query(store, "select scenario_id, outcome from results").iter_rows())


def trying(spec: Spec, scenarios: Sequence[Scenario], rules: Sequence[Rule] | None = None) -> Spec:
    """The project as it would be with only these scenarios, and these rules if given."""
    other = with_scenarios(spec, scenarios)
    other.rules = list(spec.rules if rules is None else rules)
    return other


class Replayed(NamedTuple):
    """One scenario's reference, played and graded. `scores` has a verdict and its reason by rule or expectation."""

    failure_kind: str | None
    failure: str | None
    scores: dict[str, tuple[str, str | None]]
    events: pl.DataFrame
    changes: pl.DataFrame

    def verdict(self, rule_id: str) -> str | None:
        return self.scores[rule_id][0] if rule_id in self.scores else None


def replayed(spec: Spec, *, judge: str | None = None, door: Door | None = None) -> dict[str, Replayed]:
    """What each scenario's reference comes to, by scenario."""
    if not any(scenario.reference for scenario in spec.scenarios):
        return {}
    with trial(spec, "reference", judge=judge, door=door) as store:
        played = query(store, "select scenario_id, conversation_id, failure_kind, failure from conversations")
        scores, events, changes = (
            query(store, f"from {table} order by seq") for table in ("scores", "events", "changes")
        )
    return {
        name: Replayed(
            kind,
            failure,
            {row["rule_id"]: (row["verdict"], row["why"]) for row in scores.filter(conversation_id=id).to_dicts()},
            events.filter(conversation_id=id).drop("conversation_id"),
            changes.filter(pl.col("seq") >= 0, conversation_id=id).drop("conversation_id"),
        )
        for name, id, kind, failure in played.iter_rows()
    }
