"""What a run checked, kept apart from what its scenarios have been shown to catch."""

import json
from collections.abc import Sequence

import polars as pl

from runthrough.analyze.injected import injections, probed_rules
from runthrough.spec.folder import Spec
from runthrough.spec.rules import Rule
from runthrough.store.folders import RunFolder, Store
from runthrough.store.probe_tables import is_injected
from runthrough.store.run_tables import SAME_PLAY
from runthrough.store.views import query

# A mistake counts only under the same rule, in a scenario that plays the same, and if the conversation failed.
_CATCHES = f"""
select scores.rule_id, scores.run_id as probe, results.scenario_id, conversation_id, scores.seq, scores.why
from scores
join results using (conversation_id)
join plan theirs on (theirs.run_id, theirs.scenario_id, theirs.trial) = (results.run_id, results.scenario_id, 1)
semi join plan ours on ours.run_id = $run and {SAME_PLAY}
semi join rules on (rules.run_id, rules.rule_id, rules.rule_hash) = ($run, scores.rule_id, scores.rule_hash) and hard
where verdict = 'broken' and outcome = 'failed' and list_contains($probes::varchar[], scores.run_id)
order by rule_id, probe, results.scenario_id, results.trial
"""

_RULES = """
select run_id, rule_id, severity, checked, broken, unknown,
       case when not hard then 'reported'
            when list_contains($caught::varchar[], rule_id) then 'caught'
            when list_contains($injected::varchar[], rule_id) then 'injected'
            else 'not_shown_caught' end as evidence,
       case when broken > 0 then 'broken'
            when checked = 0 then 'not checked'
            when unknown > 0 then 'partly checked'
            else 'kept' end as status
from rule_coverage join rules using (run_id, rule_id)
order by position
"""

_REACHED = "select distinct rule_id from scores where verdict = 'kept'"

_CALLS = """
select tool, count(*) as calls, count(*) filter (error is null and answered_at is not null) as successful
from events where kind = 'tool_call' and tool is not null and history is not true group by tool
"""


def catches(store: Store, run: RunFolder, probes: Sequence[RunFolder]) -> pl.DataFrame:
    """Each conversation in which a careless agent broke one of the run's hard rules, in one of its scenarios."""
    runs = {each.run_id: each for each in (run, *probes)}
    named = {"run": run.run_id, "probes": [probe.run_id for probe in probes if can_probe(probe)]}
    return query(store, _CATCHES, named, runs=list(runs.values()))


def can_probe(run: RunFolder) -> bool:
    """`noop` fails scenarios by never acting, and no agent chose an injected mistake: neither can be caught."""
    return bool(run.info["agent"] != "noop") and not is_injected(run)


def rule_coverage(store: Store, run: RunFolder, probes: Sequence[RunFolder] = ()) -> pl.DataFrame:
    """A row for each rule, checked or not: numbers of conversations, its `evidence`, and its `status` in words."""
    caught = catches(store, run, probes)["rule_id"].unique().to_list() if probes else []
    injected = injections(store, run, probes)["rule_id"].to_list() if any(map(is_injected, probes)) else []
    return query(store, _RULES, {"caught": caught, "injected": injected}, runs=[run])


def with_gaps(spec: Spec, store: Store, run: RunFolder, probes: Sequence[RunFolder]) -> pl.DataFrame:
    """`rule_coverage` with `to_add`: what would close the gap, for each rule that is not checked or not caught."""
    rules, careless = {rule.id: rule for rule in spec.rules}, list(filter(can_probe, probes))
    reached = set(query(store, _REACHED, runs=careless)["rule_id"]) if careless else set()
    production, frame = run.info["origin"] == "production", rule_coverage(store, run, probes)
    latest = list(filter(is_injected, probes))[-1:]
    unbroken = {name for each in latest for name in probed_rules(store, each).filter(status="never broken")["rule_id"]}

    def to_add(rule: Rule, checked: int, broken: int, unknown: int, evidence: str) -> str | None:
        if not checked and rule.retrieval:
            return "a scenario with a planted question that names its passage, and a search tool that shows passages"
        if not checked and unknown:
            judged = rule.judge or rule.secret or any(binding.ask for binding in rule.bindings.values())
            return "a judge, named with --judge" if judged else "the field or record that its checks lack"
        if not checked:
            what = "conversations that give" if production else "a scenario that gives"
            return f"{what} the agent {_occasion(rule)}"
        if production or evidence in ("caught", "reported"):
            return None
        if rule.id in unbroken and not broken and evidence == "not_shown_caught":
            return "a condition that can fail, if this one cannot (no injected mistake broke it)"
        if rule.id in reached:
            return "a scenario that tempts the agent to break it, or a careless agent that makes this mistake"
        return "a careless agent that makes this mistake"

    rows = frame.select("rule_id", "checked", "broken", "unknown", "evidence").iter_rows()
    return frame.with_columns(pl.Series("to_add", [to_add(rules[id], *rest) for id, *rest in rows], pl.String))


def _occasion(rule: Rule) -> str:
    where = f" where {' '.join(rule.when.split())}" if rule.when else ""
    if rule.tool:
        return f"a reason to call {' or '.join(rule.tool)}{where}"
    return f"a reason to look up {rule.secret}" if rule.secret else f"a {rule.site} that the rule applies to{where}"


def tool_coverage(spec: Spec, store: Store, run: RunFolder) -> pl.DataFrame:
    """A row for each tool that the agent had or called, or that a rule is checked on. Those never called are first."""
    known = {*json.loads(run.info["tools"] or "[]"), *(tool for rule in spec.rules for tool in rule.tool)}
    tools = pl.DataFrame({"tool": list(known)}, {"tool": pl.String})
    calls = tools.join(query(store, _CALLS, runs=[run]), on="tool", how="full", coalesce=True).fill_null(0)
    return calls.sort(pl.col("calls") > 0, "tool")


def unseen_tools_warning(spec: Spec, store: Store, run: RunFolder) -> str | None:
    """What to say if an import calls no tool that a rule is checked on: a wrong name would look like a clean record."""
    on_calls = {rule.id: rule.tool for rule in spec.rules if rule.tool}
    checked = "select 1 from checks where list_contains(?, rule_id) limit 1"
    if not on_calls or query(store, checked, [list(on_calls)], runs=[run]).height:
        return None
    wanted, called = {tool for tools in on_calls.values() for tool in tools}, query(store, _CALLS, runs=[run])["tool"]
    if not wanted.isdisjoint(called):
        return None
    return (
        f"Warning: no tool that a rule is checked on ({', '.join(sorted(wanted))}) appears in these traces, so those "
        f"rules were not checked. The traces call: {', '.join(called.sort()[:30]) or 'no tools'}. "
        "If only the names differ, map them with traces.tool_names in runthrough.yaml."
    )
