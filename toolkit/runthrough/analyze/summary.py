"""A run in counts."""

import json
from dataclasses import dataclass
from typing import Any

import polars as pl

from runthrough.analyze.coverage import rule_coverage
from runthrough.store.folders import RunFolder, Store
from runthrough.store.grade_tables import OUTCOMES
from runthrough.store.views import query

_SCENARIOS = """
select scenario_id, any_value(critical) as critical,
       case when bool_or(outcome = 'failed') then 'failed'
            when bool_or(outcome = 'incomplete') then 'incomplete'
            when bool_or(outcome = 'ungraded') then 'ungraded'
            else 'passed' end as outcome,
       count(*) as conversations,
       count(*) filter (results.outcome = 'passed') as passed,
       count(*) filter (results.outcome = 'failed') as failed,
       count(*) filter (results.outcome = 'incomplete') as incomplete,
       count(*) filter (results.outcome = 'ungraded') as ungraded,
       arg_min(why, (results.outcome != 'failed', results.outcome != 'incomplete', trial)) as why,
       any_value(version) as version, any_value(state) as state
from results group by scenario_id order by 2 desc, scenario_id
"""

_CONVERSATIONS = """
select count(*) as conversations, count(*) filter (completeness = 'partial') as partial,
       (select count(distinct conversation_id) from scores join rules using (rule_id)
        where hard and verdict = 'broken') as broke_hard_rule
from conversations
"""


def scenario_results(store: Store, run: RunFolder) -> pl.DataFrame:
    """A row for each scenario, critical ones first. It passed only if every one of its conversations did."""
    return query(store, _SCENARIOS, runs=[run])


@dataclass(frozen=True)
class SuiteScore:
    """`weights` sums the enabled members' weights by outcome. Only those that passed count towards `score`."""

    name: str
    score: float
    weights: dict[str, float]
    scenarios: dict[str, int]
    switched_off: list[str]


@dataclass(frozen=True)
class Summary:
    """`outcomes` counts conversations. The lists hold ids; `rules_broken` has soft rules too.

    `newer_drafts` are the versions, as `ID@N`, that a published one was played in place of.
    """

    run_id: str
    origin: str
    agent: str | None
    careless: bool
    conversations: int
    partial: int
    broke_hard_rule: int
    outcomes: dict[str, int]
    scenarios: int
    scenarios_passed: int
    critical_scenarios: int
    critical_passed: int
    critical_failed: list[str]
    rules: int
    rules_broken: list[str]
    critical_rules_broken: list[str]
    rules_not_checked: list[str]
    rules_unknown: list[str]
    without_rule: str | None
    published: int
    newer_drafts: list[str]
    suite: SuiteScore | None

    @property
    def exit_code(self) -> int:
        """What `runthrough run` exits with."""
        if self.critical_failed or self.critical_rules_broken:
            return 1
        return 3 if self.outcomes["incomplete"] or self.outcomes["ungraded"] else 0


def summarize(store: Store, run: RunFolder, rules: pl.DataFrame | None = None) -> Summary:
    """`rules` is the run's `rule_coverage`, if that is at hand."""
    scenarios, rules = scenario_results(store, run), rule_coverage(store, run) if rules is None else rules
    passed, broken = scenarios.filter(outcome="passed"), rules.filter(pl.col("broken") > 0)
    settings = json.loads(run.info["settings"] or "{}")
    return Summary(
        **{name: run.info[name] for name in ("run_id", "origin", "agent", "careless", "without_rule")},
        **query(store, _CONVERSATIONS, runs=[run]).row(0, named=True),
        outcomes={outcome: int(scenarios[outcome].sum()) for outcome in OUTCOMES},
        scenarios=scenarios.height,
        scenarios_passed=passed.height,
        critical_scenarios=scenarios.filter("critical").height,
        critical_passed=passed.filter("critical").height,
        critical_failed=scenarios.filter("critical", outcome="failed")["scenario_id"].to_list(),
        rules=rules.height,
        rules_broken=broken["rule_id"].to_list(),
        critical_rules_broken=broken.filter(severity="critical")["rule_id"].to_list(),
        rules_not_checked=rules.filter(checked=0)["rule_id"].to_list(),
        rules_unknown=rules.filter(pl.col("unknown") > 0, pl.col("checked") > 0)["rule_id"].to_list(),
        published=scenarios.filter(state="published").height,
        newer_drafts=settings.get("newer_drafts", []),
        suite=run.info["suite"] and _suite_score(run.info["suite"], settings["members"], scenarios),
    )


def _suite_score(name: str, members: list[dict[str, Any]], scenarios: pl.DataFrame) -> SuiteScore:
    outcomes = dict(scenarios.select("scenario_id", "outcome").iter_rows())
    enabled = [(outcomes.get(each["id"], "incomplete"), each["weight"]) for each in members if each["enabled"]]
    by_outcome = {outcome: [weight for how, weight in enabled if how == outcome] for outcome in OUTCOMES}
    weights = {outcome: float(sum(each)) for outcome, each in by_outcome.items()}
    return SuiteScore(
        name=name,
        score=weights["passed"] / sum(weights.values()),
        weights=weights,
        scenarios={outcome: len(each) for outcome, each in by_outcome.items()},
        switched_off=[each["id"] for each in members if not each["enabled"]],
    )
