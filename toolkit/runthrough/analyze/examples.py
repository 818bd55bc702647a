"""Which conversations best show a rule at work, and which scenarios checked it."""

from collections.abc import Sequence

import polars as pl

from runthrough.analyze.coverage import catches
from runthrough.store.folders import RunFolder, Store
from runthrough.store.views import query

# A rule shows most clearly in a whole conversation in which little else went wrong, at a call that succeeded.
_CANDIDATES = """
select rule_id, verdict, scores.run_id, conversation_id, scenario_id, seq, why,
       (completeness = 'partial')::int * 1000 + (failed is not null)::int * 100
       + count(*) filter (verdict = 'broken' and kind = 'rule') over (partition by conversation_id) as clutter, kind
from scores join conversations using (conversation_id)
left join (select conversation_id, seq, true as failed from events where error is not null) using (conversation_id, seq)
"""
_OWN = f"""
select rule_id, verdict as shows, run_id, conversation_id, seq, why from ({_CANDIDATES})
left join (select unnest($rules::varchar[]) as rule_id, unnest($scenarios::varchar[]) as tempting) using (rule_id)
where kind = 'rule'
qualify row_number() over (
    partition by rule_id, verdict order by clutter, scenario_id is distinct from tempting, scenario_id, conversation_id
) = 1
"""
_CLUTTER = (
    "select conversation_id, count(*) as clutter from scores where verdict = 'broken' and kind = 'rule' group by all"
)

_RULE_SCENARIOS = """
select rule_id, scenario_id, bool_or(verdict = 'broken') as broken
from scores join conversations using (conversation_id)
where kind = 'rule' and verdict != 'unknown' and scenario_id is not null
group by all order by broken desc, scenario_id
"""

_DECIDING = """
select scenario_id, conversation_id, failure_kind, why, outcome from results
qualify row_number() over (
    partition by scenario_id order by outcome != 'failed', outcome != 'incomplete', outcome = 'passed', trial
) = 1
order by outcome != 'failed', outcome = 'passed', not critical, scenario_id
"""

_FINDINGS = """
select conversation_id, rule_id, kind, verdict, seq, why, hard is false as soft
from scores left join rules using (rule_id) where list_contains($ids::varchar[], conversation_id) and verdict != 'kept'
order by soft, verdict, seq nulls last, position, rule_id
"""


def rule_examples(store: Store, run: RunFolder, probes: Sequence[RunFolder] = ()) -> pl.DataFrame:
    """One conversation for each rule and thing that it `shows`: `broken`, `unknown` or `kept` in the run, or `caught`.

    `seq` is the deciding event. The run's example is from the scenario of the caught one where it can be.
    """
    caught = (
        catches(store, run, probes)
        .join(query(store, _CLUTTER, runs=probes), on="conversation_id", maintain_order="left")
        .sort("clutter", maintain_order=True)
        .unique("rule_id", keep="first")
    )
    tempting = {"rules": caught["rule_id"].to_list(), "scenarios": caught["scenario_id"].to_list()}
    own = query(store, _OWN, tempting, runs=[run])
    theirs = caught.with_columns(shows=pl.lit("caught"), run_id="probe").select(own.columns)
    return pl.concat([own, theirs], how="vertical_relaxed").sort("rule_id", "shows")


def rule_scenarios(store: Store, run: RunFolder) -> pl.DataFrame:
    """A row for each rule and scenario that checked it, those in which it was `broken` first."""
    return query(store, _RULE_SCENARIOS, runs=[run])


def scenario_examples(store: Store, run: RunFolder) -> pl.DataFrame:
    """For each scenario that did not pass, the conversation that decided its outcome."""
    return query(store, _DECIDING, runs=[run]).filter(pl.col("outcome") != "passed").drop("outcome")


def scenario_conversations(store: Store, run: RunFolder) -> pl.DataFrame:
    """For each scenario that was started, the conversation that decided its `outcome`. Failures come first."""
    return query(store, _DECIDING, runs=[run]).drop_nulls("conversation_id")


def conversation_findings(store: Store, run: RunFolder, ids: Sequence[str]) -> pl.DataFrame:
    """Each rule and expectation that these conversations did not keep, the gravest first. `why` is not masked."""
    return query(store, _FINDINGS, {"ids": list(ids)}, runs=[run])
