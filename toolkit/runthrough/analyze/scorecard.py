"""One agent's rehearsals beside production, from the one ledger."""

import json
from collections.abc import Sequence

import polars as pl

from runthrough.analyze.failures import Failures
from runthrough.analyze.stale import Differences
from runthrough.errors import InputError, did_you_mean
from runthrough.rehearse.cast import agent_name
from runthrough.spec.folder import Spec
from runthrough.store.folders import RunFolder, Store
from runthrough.store.views import query

FINDINGS = {
    "broken_only_in_production": "Kept in every rehearsal, broken in production",
    "broken_in_production_not_rehearsed": "Broken in production, and not shown kept in every rehearsal",
    "broken_in_both": "Broken in rehearsal and in production",
    "broken_only_in_rehearsal": "Broken in rehearsal, not seen broken in production",
    "not_checked": "Checked in neither",
    "partly_checked": "Never seen broken, but unknown in some conversations",
    "kept_in_rehearsal_only": "Kept in rehearsal, not checked in production",
    "kept_in_production_only": "Kept in production, not checked in rehearsal",
    "kept_in_both": "Kept in both",
}
"""Each finding in words, in the order in which they matter."""

_BY_RULE = """
with counts as (
    select rule_id, any_value(severity) as severity, any_value(hard) as hard, any_value(position) as position,
           coalesce(sum(checked) filter (origin = 'rehearsal'), 0) as rehearsal_checked,
           coalesce(sum(broken) filter (origin = 'rehearsal'), 0) as rehearsal_broken,
           coalesce(sum(unknown) filter (origin = 'rehearsal'), 0) as rehearsal_unknown,
           coalesce(sum(checked) filter (origin = 'production'), 0) as production_checked,
           coalesce(sum(broken) filter (origin = 'production'), 0) as production_broken,
           coalesce(sum(unknown) filter (origin = 'production'), 0) as production_unknown
    from rule_coverage join rules using (run_id, rule_id) join runs using (run_id) group by rule_id
)
select rule_id, severity,
       case when production_broken > 0 and rehearsal_broken > 0 then 'broken_in_both'
            when production_broken > 0 and rehearsal_checked > 0 and rehearsal_unknown = 0
                then 'broken_only_in_production'
            when production_broken > 0 then 'broken_in_production_not_rehearsed'
            when rehearsal_broken > 0 then 'broken_only_in_rehearsal'
            when rehearsal_checked + production_checked = 0 then 'not_checked'
            when rehearsal_unknown + production_unknown > 0 then 'partly_checked'
            when production_checked = 0 then 'kept_in_rehearsal_only'
            when rehearsal_checked = 0 then 'kept_in_production_only'
            else 'kept_in_both' end as finding,
       * exclude (rule_id, severity, hard, position)
from counts
order by list_position($findings, finding), not hard, severity != 'critical', production_broken desc, position
"""

_OVER_TIME = """
select coalesce(conversations.started_at, runs.started_at)::date as day, origin, rule_id,
       count(*) filter (verdict != 'unknown') as checked,
       count(*) filter (verdict = 'broken') as broken,
       count(*) filter (verdict = 'unknown') as unknown,
       conversations.started_at is not null as dated
from scores join conversations using (conversation_id, run_id) join runs using (run_id)
where kind = 'rule' group by all order by all
"""


def runs_of(store: Store, agent: str | None, imports: Sequence[str] | None) -> tuple[str | None, list[RunFolder]]:
    """The agent's name, and its rehearsals that were not careless, oldest first, followed by the imports."""
    rehearsals = store.real_rehearsals()
    agents = [run.info["agent"] for run in rehearsals]
    if agent is not None and agent_name(agent) not in agents:
        raise InputError(f'"{agent_name(agent)}" has no rehearsal that is not careless.{did_you_mean(agent, agents)}')
    agent = agent_name(agent) if agent else next((a for a in agents[::-1] if a not in ("noop", "reference")), None)
    named = [store.run(name) for name in dict.fromkeys(imports or ())]
    for run in (run for run in named if run.info["origin"] != "production"):
        raise InputError(f'"{run.run_id}" is a rehearsal, not an import of traces. Choose the agent with --agent.')
    production = named or [run for run in store.runs() if run.info["origin"] == "production"]
    if not (runs := [*(run for run in rehearsals if run.info["agent"] == agent), *production]):
        raise InputError("there is nothing to score yet. Rehearse the real agent (runthrough run) or import traces.")
    return agent, runs


def counted(spec: Spec, runs: Sequence[RunFolder]) -> tuple[list[RunFolder], list[RunFolder], list[RunFolder]]:
    """The rehearsals of the agent as it is, or else as it was last rehearsed; its other rehearsals; the imports."""
    rehearsals = [run for run in runs if run.info["origin"] == "rehearsal"]
    hashes = [json.loads(run.info["hashes"])["agent"] for run in rehearsals]
    newest = dict(zip(hashes, rehearsals, strict=True))
    as_it_is = (hash for hash in dict.fromkeys(hashes[::-1]) if not Differences(spec, newest[hash]).agent_has_changed)
    wanted = next(as_it_is, hashes[-1] if hashes else None)
    latest = [run for run, hash in zip(rehearsals, hashes, strict=True) if hash == wanted]
    return latest, [run for run in rehearsals if run not in latest], [run for run in runs if run not in rehearsals]


def by_rule(spec: Spec, store: Store, rehearsals: Sequence[RunFolder], imports: Sequence[RunFolder]) -> pl.DataFrame:
    """A row for each rule, the gravest finding first. The numbers are conversations.

    A rule broken in production has the `failure_id` to replay, and the `scenario_id` that replays it, if one does.
    """
    rules = query(store, _BY_RULE, {"findings": list(FINDINGS)}, runs=[*rehearsals, *imports])
    failures = pl.DataFrame(schema=dict.fromkeys(("rule_id", "failure_id", "replay", "scenario_id"), pl.String))
    if rules["production_broken"].sum():
        found = Failures(spec, store, imports).frame
        # A rule's own failure comes before one that it merely catches.
        failures = (
            found.with_columns(rule_id=pl.col("caught_by").str.split(", "))
            .explode("rule_id")
            .sort(pl.col("failure_id") != "rule-" + pl.col("rule_id"), maintain_order=True)
            .unique("rule_id", keep="first")
            .select(failures.columns)
        )
    return rules.join(failures, on="rule_id", how="left", maintain_order="left")


def over_time(spec: Spec, store: Store, runs: Sequence[RunFolder]) -> pl.DataFrame:
    """A row for each day, origin and rule. Traces with no times count on the day of their import, as not `dated`."""
    return query(store, _OVER_TIME, runs=runs, timezone=spec.config.timezone)
