"""What a probe's injected mistakes showed, by today's grading of them."""

from collections.abc import Sequence

import polars as pl

from runthrough.store.folders import RunFolder, Store
from runthrough.store.probe_tables import ATTEMPTS, MISTAKES, is_injected
from runthrough.store.run_tables import SAME_PLAY
from runthrough.store.views import query

# The mistake must be what broke the rule: the same conversation without it kept the rule.
_BREAKS = """
select scores.rule_id, scores.rule_hash, scores.run_id as probe, results.scenario_id, conversation_id,
       scores.seq, scores.why, mistake, outcome, mistakes.rule_id is distinct from scores.rule_id as by_chance
from mistakes
join results using (conversation_id)
join scores using (conversation_id)
semi join scores before on (before.conversation_id, before.rule_id, before.verdict) = (original, scores.rule_id, 'kept')
where scores.kind = 'rule' and scores.verdict = 'broken'
"""

_INJECTIONS = f"""
select rule_id, probe, breaks.scenario_id, conversation_id, seq, why, mistake from ({_BREAKS}) breaks
join plan theirs on (theirs.run_id, theirs.scenario_id, theirs.trial) = (probe, breaks.scenario_id, 1)
semi join plan ours on ours.run_id = $run and {SAME_PLAY}
semi join rules on (rules.run_id, rules.rule_id, rules.rule_hash) = ($run, breaks.rule_id, breaks.rule_hash) and hard
where outcome = 'failed'
qualify row_number() over (partition by rule_id order by by_chance, probe, conversation_id) = 1
"""

_RULES = f"""
select rules.run_id, rule_id, severity,
       case when mistake is not null then 'broken'
            when attempts.rule_hash is distinct from rules.rule_hash then 'changed since'
            when json_exists(definition, '$.judge') or len(json_extract(definition, '$.with.*.ask')) > 0
                then 'needs a judge'
            when rule_id not in (select rule_id from scores anti join mistakes using (conversation_id)
                                 where verdict = 'kept') then 'not tried'
            else 'never broken' end as status,
       case when not hard then 'reported' when outcome = 'failed' then 'injected' else 'not_shown_caught' end
           as evidence,
       coalesce(tried, 0) as tried, scenario_id, mistake, why, conversation_id
from rules left join attempts using (rule_id) left join ({_BREAKS}) using (rule_id)
qualify row_number() over (partition by rule_id order by by_chance, conversation_id) = 1
order by position
"""

_BLIND = """
select scenario_id, kind, subject, mistake,
       case when results.outcome = 'failed' then 'noticed'
            when not took_effect then 'no effect'
            when results.outcome = 'passed' then 'unnoticed'
            else 'undecided' end as status,
       why, conversation_id
from mistakes join results using (conversation_id)
semi join results before on before.conversation_id = original and before.outcome != 'failed'
where rule_id is null order by conversation_id
"""


def injections(store: Store, run: RunFolder, probes: Sequence[RunFolder]) -> pl.DataFrame:
    """For each of the run's hard rules, one injected mistake that broke it and failed one of the run's scenarios."""
    return _query(store, _INJECTIONS, list(filter(is_injected, probes)), run)


def probed_rules(store: Store, probe: RunFolder) -> pl.DataFrame:
    """A row for each rule, with the mistake that broke it or the `status` that says why there is none."""
    return _query(store, _RULES, [probe])


def blind_mistakes(store: Store, probe: RunFolder) -> pl.DataFrame:
    """A row for each mistake that was chosen with no regard to the rules, and whether anything noticed it."""
    return _query(store, _BLIND, [probe])


def holes(blind: pl.DataFrame) -> pl.DataFrame:
    """A row for each kind of blind mistake that some scenario passed. Those that none ever noticed come first."""
    missed = pl.col("status") == "unnoticed"
    kinds = blind.group_by("subject", "kind", maintain_order=True).agg(
        unnoticed=missed.sum(),
        tried=(pl.col("status") != "no effect").sum(),
        scenarios=pl.col("scenario_id").filter(missed).unique(maintain_order=True),
        example=pl.col("mistake").filter(missed).first(),
    )
    return kinds.filter(pl.col("unnoticed") > 0).sort(pl.col("unnoticed") < pl.col("tried"), "subject", "kind")


def mistakes(probes: Sequence[RunFolder]) -> pl.DataFrame:
    return pl.concat([MISTAKES.frame(), *(probe.read(MISTAKES) for probe in probes)])


def _query(store: Store, sql: str, probes: Sequence[RunFolder], run: RunFolder | None = None) -> pl.DataFrame:
    computed = {"mistakes": lambda: mistakes(probes), "attempts": lambda: probes[0].read(ATTEMPTS)}
    runs = {each.run_id: each for each in filter(None, [run, *probes])}
    return query(store, sql, {"run": run.run_id} if run else None, runs=list(runs.values()), computed=computed)
