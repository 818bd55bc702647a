"""An agent that does the same thing again and again, and gets nowhere."""

import polars as pl

from runthrough.analyze.failures.conversations import ID, Conversations
from runthrough.analyze.failures.tool_errors import OUTAGE
from runthrough.analyze.failures.tool_names import KNOWLEDGE, is_named

TIMES = 3
_SHORT_MESSAGE = 40  # "Anything else?" may well be said three times


def loops(batch: Conversations) -> pl.DataFrame:
    """One row for each loop, at its third round."""
    return pl.concat([_repeated_calls(batch), _repeated_messages(batch)])


def _repeated_calls(batch: Conversations) -> pl.DataFrame:
    """The same call with the same answer: three times if refused or in one turn, else four.

    Trying a tool that is down three times is a retry policy, and a caller may well ask for a third look.
    """
    same = pl.struct(ID, "tool", "args", "result", "error").hash()
    calls = batch.calls.with_columns(same=same).filter(pl.len().over("same") >= TIMES)
    outage = pl.col("error").str.contains(OUTAGE).fill_null(False)
    knowledge = batch.tool_is(lambda tool: is_named(tool, KNOWLEDGE)) & pl.col("result").is_in(["[]", '""', "null"])
    fault = pl.when(outage).then(pl.lit("tool")).when(knowledge).then(pl.lit("knowledge")).otherwise(pl.lit("agent"))
    pointless = pl.col("error").is_not_null() | (pl.len().over("same", "turn") >= TIMES)
    looping = calls.filter((pointless & ~outage) | (pl.len().over("same") > TIMES))
    rounds = looping.group_by("same", ID).agg(
        seq=pl.col("seq").sort().get(TIMES - 1),
        what=pl.lit("call"),
        origin_seq=pl.col("seq").min(),
        fault=fault.first(),
        turn=pl.col("turn").max(),
    )
    # A round can hold several calls, such as a failing one and a thought about it. It is one loop.
    return rounds.sort("origin_seq").unique([ID, "turn"], keep="first").drop("same", "turn")


def _repeated_messages(batch: Conversations) -> pl.DataFrame:
    messages = batch.events.filter(pl.col("kind") == "agent", pl.col("text").str.len_bytes() >= _SHORT_MESSAGE)
    repeated = messages.with_columns(same=pl.struct(ID, "text").hash()).filter(pl.len().over("same") >= TIMES)
    rounds = repeated.group_by("same", ID).agg(
        seq=pl.col("seq").sort().get(TIMES - 1), what=pl.lit("message"), origin_seq=pl.col("seq").min()
    )
    return rounds.drop("same").with_columns(fault=pl.lit("agent"))
