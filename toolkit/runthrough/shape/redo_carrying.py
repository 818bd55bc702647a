"""Carrying the conversations that still stand into a new generation of their run."""

import polars as pl

from runthrough.store.folders import RunFolder
from runthrough.store.run_tables import CHANGES, CONVERSATIONS, EVENTS, USAGE


def carry(old: RunFolder, new: RunFolder, kept: pl.Series) -> None:
    """They keep their ids, so judgements and labels of them hold."""
    stands = pl.col("conversation_id").is_in(kept.implode())
    for part in old.parts():
        if part.read(CONVERSATIONS, "conversation_id").filter(stands).height:
            with new.new_part() as copy:
                for table in CONVERSATIONS, EVENTS, CHANGES, USAGE:
                    copy.write(table, part.read(table).filter(stands))
