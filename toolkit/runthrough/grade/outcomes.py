"""From checks to scores, and from scores to each conversation's outcome."""

from typing import get_args

import polars as pl

from runthrough.grade.batch import Batch
from runthrough.spec.rules import Severity

_WORSE = (pl.col("held").not_().cast(pl.UInt32) * 2).fill_null(1)
VERDICT = pl.lit(pl.Series(["kept", "unknown", "broken"])).gather(_WORSE)


def worst_checks(checks: pl.DataFrame) -> pl.DataFrame:
    """For each rule and conversation, the first check with the worst verdict. Checks come sorted by those."""
    group = pl.col("position").cast(pl.Int64) * 2**32 + pl.col("c")
    # Each group ranks above all before it, so a running maximum from the left rises at its first worst check last.
    ranked = checks.select(group=group, rank=(group * 3 + _WORSE).cum_max()).with_row_index()
    rises = ranked.filter(pl.col("rank").ne_missing(pl.col("rank").shift()))
    return checks[rises.filter(pl.col("group").ne_missing(pl.col("group").shift(-1)))["index"]]


def outcomes(batch: Batch, checks: pl.DataFrame, rules: pl.DataFrame, expectations: pl.DataFrame) -> pl.DataFrame:
    """A row for each conversation: the first outcome that fits, and why."""
    hard = checks.join(
        rules.filter("hard").select("position", "rule_id", "site", "severity"), on="position", maintain_order="left"
    )
    failed_calls = batch.events.filter(pl.col("error").is_not_null()).select("c", "seq", site=pl.lit("call"))
    hard = pl.concat(
        [
            hard.filter(~pl.col("held")),
            hard.filter(pl.col("held").is_null()).join(failed_calls, on=["c", "seq", "site"], how="anti"),
        ]
    )
    hard = hard.sort(pl.col("severity").cast(pl.Enum(get_args(Severity))), "position", "seq")
    reasons = pl.concat(
        [
            hard.select("c", "held", why=pl.format("{}: {}", "rule_id", "why")),
            expectations.filter(pl.col("held").ne_missing(True)).select("c", "held", "why"),
        ]
    )
    firsts = reasons.group_by("c").agg(
        broken=pl.col("why").filter(~pl.col("held")).first(),
        unknown=pl.col("why").filter(pl.col("held").is_null()).first(),
    )
    outcome = (
        pl.when(pl.col("broken").is_not_null())
        .then(pl.lit("failed"))
        .when(pl.col("failure_kind").is_not_null())
        .then(pl.lit("incomplete"))
        .when(pl.col("unknown").is_not_null())
        .then(pl.lit("ungraded"))
        .otherwise(pl.lit("passed"))
    )
    return batch.conversations.join(firsts, on="c", how="left").select(
        "scenario_id",
        "trial",
        "conversation_id",
        outcome=outcome,
        failure_kind=pl.when(outcome == "incomplete").then("failure_kind"),
        why=pl.coalesce("broken", "failure", "unknown"),
        grade_result=pl.when(pl.col("unknown").is_null()).then(pl.lit("ok")).otherwise(pl.lit("unknown")),
    )


def results(plan: pl.DataFrame, played: pl.DataFrame, conversations: pl.DataFrame, critical: list[str]) -> pl.DataFrame:
    """A row for each conversation planned. One that was never played is incomplete, so it cannot go unnoticed."""
    rows = plan.select("run_id", "scenario_id", "trial", "version", "state", "version_hash")
    rows = rows.join(played, on=["scenario_id", "trial"], how="left", maintain_order="left")
    rows = rows.join(conversations, on="conversation_id", how="left", maintain_order="left")
    unplayed, began, not_run = pl.col("outcome").is_null(), pl.col("set_up"), pl.lit("not_run")
    return rows.with_columns(
        setup_result=began.replace_strict({True: "ok", False: "blocked"}, default=not_run, return_dtype=pl.String),
        play_result=pl.when(began & pl.col("lost_end"))
        .then(pl.lit("cut_off"))
        .when(began)
        .then(pl.lit("ok"))
        .otherwise(not_run),
        play_seconds=pl.when(began).then("seconds"),
        grade_result=pl.when(began).then("grade_result").otherwise(not_run),
        grade_seconds=pl.when(began).then("grade_seconds"),
        critical=pl.col("scenario_id").is_in(pl.Series(critical, dtype=pl.String).implode()),
        outcome=pl.col("outcome").fill_null("incomplete"),
        failure_kind=pl.when(unplayed).then(pl.lit("cancelled")).otherwise("failure_kind"),
        why=pl.when(unplayed).then(pl.lit("the run was stopped before this was played")).otherwise("why"),
        score=pl.col("outcome").replace_strict({"passed": 1.0, "failed": 0.0}, default=None, return_dtype=pl.Float64),
    ).drop("set_up", "lost_end", "seconds")
