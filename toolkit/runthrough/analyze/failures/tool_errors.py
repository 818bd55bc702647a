"""Calls that failed and were never recovered from."""

import polars as pl

from runthrough.analyze.failures.conversations import ID, Conversations
from runthrough.analyze.failures.tool_names import HANDS_OVER, KNOWLEDGE, is_named, only_reads

OUTAGE = (
    r"(?i)timed? ?out|unavailable|did not (answer|respond)|no response|connection|internal (server )?error|"
    r"bad gateway|rate.?limit|too many requests|overloaded|try again|is down|"
    r"(^|http |status |error:? |code )(5\d\d|429)\b"
)
_NOT_FOUND = r"(?i)not.?found|no such|does ?n.t exist|does not exist|unknown|no match|no results"
_REFUSED = (
    r"(?i)invalid|missing|required|must|should|cannot|can.t|not (enough|allowed|permitted|eligible|available)|"
    r"does ?n.?o?t (add|match)|insufficient|exceed|already|malformed|bad (argument|request)"
)
# Any other word with a capital may be someone's name.
_SAFE_CAPITALISED = (
    r"(?i)^(\w+(error|exception)|the|a|an|this|no|not|bad|invalid|missing|unknown|unable|cannot|could|failed|too|many|"
    r"timeout|timed|gateway|service|unavailable|internal|server|connection|request|requests|rate|limit|found|error|"
    r"permission|denied|forbidden|unauthorized|insufficient|payment|order|user|customer|account|item|amount|database)$"
)
_SUBJECT = r'"(?:\w*_)?(?:id|number|reference|\w+Id)"\s*:\s*"?([^",}]+)'
_MAX_WORDS = 12


def unrecovered_errors(batch: Conversations) -> pl.DataFrame:
    """A failed call is recovered from if the same tool later works on the same record.

    After "not found", success on any record counts, and so does a handover. Where the end of the conversation is
    lost, the recovery may be in what was lost, so nothing is reported.
    """
    calls = batch.calls.join(batch.calls.filter(pl.col("error").is_not_null()), on=ID, how="semi").with_columns(
        family=pl.col("tool").str.replace(r"(_by_|By[A-Z]).*", ""),
        subject=pl.col("args").str.extract(_SUBJECT),
        not_found=pl.col("error").str.contains(_NOT_FOUND),
    )
    worked = pl.col("seq").filter(pl.col("error").is_null()).max()
    handed_over = pl.col("seq").filter(
        batch.tool_is(lambda tool: is_named(tool, HANDS_OVER)), pl.col("error").is_null()
    )
    handed_over = (handed_over.max().over(ID) > pl.col("seq")).fill_null(False)
    worked_later = pl.when("not_found").then(worked.over(ID, "family")).otherwise(worked.over(ID, "family", "subject"))
    errors = calls.filter(
        pl.col("error").is_not_null(),
        (worked_later < pl.col("seq")).fill_null(True),
        ~(handed_over & pl.col("not_found") & batch.tool_is(only_reads)),
        handed_over | ~pl.col("lost_end"),
    )
    errors = _without_values(errors).join(_given_by_caller(batch, errors), on=[ID, "seq"], how="left")
    from_caller = pl.col("given_at").is_not_null()
    fault = (
        pl.when(pl.col("error").str.contains(OUTAGE))
        .then(pl.lit("tool"))
        .when(pl.col("not_found"), batch.tool_is(lambda tool: is_named(tool, KNOWLEDGE)))
        .then(pl.lit("knowledge"))
        .when(from_caller)
        .then(pl.lit("caller"))
        .when(pl.col("error").str.contains(_REFUSED))
        .then(pl.lit("agent"))
        .otherwise(pl.lit("unknown"))
    )
    return errors.select(
        *(ID, "seq", "what"),
        origin_seq=pl.when(fault == "caller").then("given_at").otherwise(pl.col("seq").min().over(ID, "tool", "what")),
        fault=fault,
    )


def _without_values(errors: pl.DataFrame) -> pl.DataFrame:
    """Adds `what`: the error's first clause, with "…" for each number, id, name and echoed argument."""
    error = pl.col("error")
    message = pl.coalesce(
        error.str.extract(rf'"{key}"\s*:\s*"((?:[^"\\]|\\.)*)"') for key in ("message", "error", "detail")
    )
    clause = (
        pl.coalesce(message, error.str.extract(r"^Traceback(?s:.*)\n(.+)\s*$"), error)
        .str.slice(0, 400)
        .str.replace(r"(?i)^\s*error\b\W*", "")
        .str.replace_all(r"\"[^\"]*\"|\B'[^']*'\B", "…")
        .str.replace(r"(?s)([,;.]\s|\n).*", "")
    )
    short_values = pl.col("args").str.extract_all(r':\s*"[^" ]{1,40}( [^" ]{1,40}){0,2}"').list.join(" ")
    words = (
        errors.select(ID, "seq", word=clause.str.extract_all(r"\S+").list.head(_MAX_WORDS), echoed=short_values)
        .with_columns(pl.col("echoed").str.extract_all(r'[^\s":]+'))
        .explode("word")
        .with_columns(pl.col("word").str.strip_chars(".:!()[]"))
    )
    word = pl.col("word")
    safe = word.str.contains(r"^[\p{Ll}_'-]+$") | word.str.contains(_SAFE_CAPITALISED)
    kept = pl.when(safe, ~pl.col("echoed").list.contains(word).fill_null(False)).then(word.str.to_lowercase())
    what = words.group_by(ID, "seq").agg(what=kept.otherwise(pl.lit("…")).str.join(" "))
    return errors.join(what.with_columns(pl.col("what").str.replace_all(r"…( …)+", "…")), on=[ID, "seq"])


def _given_by_caller(batch: Conversations, errors: pl.DataFrame) -> pl.DataFrame:
    """For lookups that found nothing, where the caller had said every argument: the message with the last of them."""
    values = (
        errors.filter("not_found", batch.tool_is(only_reads))
        .select(ID, "seq", value=pl.col("args").str.extract_all(r'":\s*("[^"]*"|\d+)'))
        .explode("value")
        .with_columns(pl.col("value").str.strip_chars('":# ').str.to_lowercase())
    )
    said = batch.events.filter(kind="caller").select(ID, "text", said_at="seq")
    in_message = pl.col("text").str.to_lowercase().str.contains(pl.col("value"), literal=True)
    first = pl.col("said_at").filter(in_message, pl.col("said_at") < pl.col("seq"), pl.col("value") != "").min()
    each = values.join(said, on=ID).group_by(ID, "seq", "value").agg(first)
    return each.group_by(ID, "seq").agg(given_at=pl.when(~pl.col("said_at").has_nulls()).then(pl.col("said_at").max()))
