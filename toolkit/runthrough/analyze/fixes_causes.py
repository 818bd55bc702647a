"""Each thing that went wrong in a run, put down to its root cause."""

import re

import polars as pl

from runthrough.analyze.failures.claims import false_claims
from runthrough.analyze.failures.conversations import ID, Conversations
from runthrough.analyze.failures.loops import loops
from runthrough.analyze.failures.occurrences import occurrence_files
from runthrough.analyze.failures.tool_errors import unrecovered_errors
from runthrough.spec.rules import SPEAKERS, Rule
from runthrough.spec.scenarios import Scenario
from runthrough.store.folders import RunFolder, Store
from runthrough.store.views import query

CUT_OFF = ("timeout", "agent_error", "tool_error", "turn_limit", "blocked")
"""The ways of being incomplete that a change to the agent or a tool could mend."""

_TIMED_OUT = r"(?i)timed?[ -]?out|\b504\b"
_FINDINGS = pl.Schema(
    {ID: pl.String, "cause": pl.String, "subject": pl.String, "rule_id": pl.String, "seq": pl.Int64, "why": pl.String}
)
_CALLS = """
select conversation_id, tool, min(seq) filter (error is null) as first_ok, max(seq) filter (error is null) as last_ok,
       min(seq) filter (error is not null) as first_error, arg_min(error, seq) filter (error is not null) as error
from events semi join (from scores where verdict = 'broken') using (conversation_id)
where kind = 'tool_call' and (error is not null or tool in ?) group by all
"""
_BROKEN = "select conversation_id, rule_id, seq, why, kind from scores where verdict = 'broken'"


def findings(store: Store, run: RunFolder, rules: list[Rule], scenarios: dict[str, Scenario]) -> pl.DataFrame:
    """A row for each broken rule, cut-off and unexplained miss. `cause` and `subject` together name a root cause.

    A missed expectation counts as a symptom wherever something else that is not soft went wrong in its conversation.
    """
    played = query(store, "select conversation_id, scenario_id, failure_kind, failure from conversations", runs=[run])
    broken = query(store, _BROKEN, runs=[run])
    bound = [tool for rule in rules for binding in rule.bindings.values() for tool in binding.targets]
    calls = query(store, _CALLS, [bound or [""]], runs=[run])
    of_rules = _of_rules(broken.filter(kind="rule"), calls, rules)
    cut_off = played.filter(pl.col("failure_kind").is_in(CUT_OFF)).select(
        ID, cause=pl.lit("cut_off"), subject="failure_kind", why="failure"
    )
    patterns = _patterns(store, run)
    if run.info["origin"] == "rehearsal":  # where it passed, the scenario meant that call to fail
        patterns = patterns.join(pl.concat([broken.select(ID), cut_off.select(ID)]), on=ID, how="semi")
    hard = pl.Series([rule.id for rule in rules if rule.hard], dtype=pl.String).implode()
    explained = pl.concat([of_rules.filter(pl.col("rule_id").is_in(hard)).select(ID), patterns.select(ID)])
    missed = broken.filter(kind="expectation").join(played, on=ID)
    missed = missed.filter(pl.col("rule_id").str.starts_with("question:") | ~pl.col(ID).is_in(explained[ID].implode()))
    timed_out = calls.filter(pl.col("error").str.contains(_TIMED_OUT)).sort("first_error").unique(ID, keep="first")
    missed = missed.join(timed_out.select(ID, timed_out="tool"), on=ID, how="left")
    found = [_FINDINGS.to_frame(), of_rules, cut_off, patterns, _of_expectations(missed, scenarios)]
    return pl.concat(found, how="diagonal_relaxed").join(played.select(ID, "scenario_id"), on=ID)


def _of_rules(broken: pl.DataFrame, calls: pl.DataFrame, rules: list[Rule]) -> pl.DataFrame:
    """Rules that wanted the same missing call share a cause, and so do rules that rest on the same sentence."""
    needs = pl.DataFrame(
        [
            (rule.id, name, binding.kind, tool)
            for rule in rules
            for name, binding in rule.bindings.items()
            if binding.kind in ("last", "next", "count") and not set(binding.targets) & {*SPEAKERS, *rule.tool}
            for tool in binding.targets
        ],
        dict.fromkeys(("rule_id", "binding", "how", "tool"), pl.String),
        orient="row",
    )
    after = pl.col("how") == "next"
    made = pl.when(after).then(pl.col("last_ok") > pl.col("seq")).otherwise(pl.col("first_ok") <= pl.col("seq"))
    failed = pl.col("first_error").is_not_null() & (after | (pl.col("first_error") <= pl.col("seq")))
    lacking = (
        broken.join(needs, on="rule_id")
        .filter(pl.col("why").str.contains(pl.format(r"\b{}\b", "binding")))
        .join(calls, on=[ID, "tool"], how="left")
        .filter(~made.fill_null(False).any().over(ID, "rule_id", "binding"))
        .sort("tool")
        .group_by(ID, "rule_id")
        .agg(
            skipped=pl.col("tool").unique(maintain_order=True).str.join(","),
            failed=pl.col("tool").filter(failed).first(),
            error=pl.col("error").filter(failed).first(),
        )
    )
    first: dict[object, str] = {}
    leads = {rule.id: first.setdefault((rule.checker, rule.source[0].quote or rule.id), rule.id) for rule in rules}
    cause = pl.when(pl.col("failed").is_not_null()).then(_error_cause()).when(pl.col("skipped").is_not_null())
    return broken.join(lacking, on=[ID, "rule_id"], how="left").select(
        *(ID, "rule_id", "seq", "why"),
        cause=cause.then(pl.lit("skips")).otherwise(pl.lit("rule")),
        subject=pl.coalesce("failed", "skipped", pl.col("rule_id").replace(leads)),
    )


def _error_cause() -> pl.Expr:
    return pl.when(pl.col("error").str.contains(_TIMED_OUT)).then(pl.lit("timeout")).otherwise(pl.lit("error"))


def _patterns(store: Store, run: RunFolder) -> pl.DataFrame:
    """What needs no rule to be seen, found as it is in production."""
    columns = ID, "seq", "kind", "what"
    if run.info["origin"] == "production":
        found = [pl.read_parquet(file, columns=list(columns), glob=False) for file in occurrence_files(run)]
    else:  # not kept with the run, which may yet be resumed
        finders = {"tool_error": unrecovered_errors, "loop": loops, "false_claim": false_claims}
        batches = map(Conversations, run.parts())
        found = [
            find(b).with_columns(kind=pl.lit(kind)).select(columns) for b in batches for kind, find in finders.items()
        ]
    if not found:
        return _FINDINGS.to_frame()
    seen = pl.concat(found, how="vertical_relaxed").filter(pl.col("kind") != "rule")
    sql = "select conversation_id, seq, tool, error, text from events semi join seen using (conversation_id, seq)"
    events = query(store, f"{sql} where history is not true", runs=[run], computed={"seen": lambda: seen})
    return seen.join(events, on=[ID, "seq"]).select(
        *(ID, "seq"),
        cause=pl.when(kind="tool_error").then(_error_cause()).otherwise("kind"),
        subject=pl.when(kind="false_claim").then("what").otherwise(pl.coalesce("tool", "what")),
        why=pl.coalesce(pl.format("{}: {}", "tool", "error"), pl.format('the agent said "{}"', "text"), "tool"),
    )


def _of_expectations(missed: pl.DataFrame, scenarios: dict[str, Scenario]) -> pl.DataFrame:
    """The first miss of each conversation, and every planted question."""
    rows, seen = [], set()
    for row in missed.sort(ID, "rule_id").iter_rows(named=True):
        scenario, (kind, _, number) = scenarios[row["scenario_id"]], row["rule_id"].partition(":")
        if kind == "question":
            passages = scenario.questions[int(number) - 1].passage
            cause, subject = "answer", re.sub(r"#.*", "", passages[0]) if passages else scenario.id
        elif row[ID] in seen:
            continue
        elif row["timed_out"]:  # a retry that did the thing twice, say
            cause, subject = "timeout", row["timed_out"]
        elif not number.isdigit():
            cause, subject = "stray", row["why"].split()[0]
        elif (item := scenario.expect[int(number) - 1]).calls:
            cause, subject = (
                "skips" if row["why"].endswith("found 0") and not item.where else "calls",
                ",".join(item.calls),
            )
        else:
            cause, subject = ("records", item.records) if item.records else ("misses", scenario.id)
        seen |= {row[ID]} if kind != "question" else set()
        rows.append({ID: row[ID], "cause": cause, "subject": subject, "why": row["why"]})
    return pl.DataFrame(rows, _FINDINGS)
