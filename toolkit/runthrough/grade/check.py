"""What every checker beyond SQL is given and gives back."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from typing import Any, Literal

import polars as pl

from runthrough.grade.batch import Batch
from runthrough.grade.questions import Question
from runthrough.spec.judge import Judge

FOUND = pl.Schema({"c": pl.UInt32, "seq": pl.Int64, "held": pl.Boolean, "why": pl.String})
Found = tuple[int, int, bool | None, str | None]
"""One check: the conversation's number in the batch, the event, whether the rule held, and why."""


def found_frame(rows: Iterable[Found]) -> pl.DataFrame:
    return pl.DataFrame(list(rows), schema=FOUND, orient="row")


def by_conversation(batch: Batch, sites: pl.DataFrame) -> Iterable[tuple[dict[str, Any], list[int]]]:
    """Each conversation that has sites, with their `seq`s in order."""
    seqs = sites.group_by("c").agg(seqs=pl.col("seq").sort())
    rows = batch.conversations.join(seqs, on="c", maintain_order="left").iter_rows(named=True)
    return ((row, row["seqs"]) for row in rows)


@dataclass(frozen=True)
class Asking:
    """Makes the questions of one rule or expectation."""

    batch: Batch
    kind: Literal["rule", "ask", "expectation", "secret"]
    rule_id: str

    def about(self, conversation: dict[str, Any], asked: Judge | str, seqs: Sequence[int]) -> list[Question]:
        """One question at each of these events. A `seq` past the last event stands for the whole conversation."""
        batch = self.batch
        events = batch.transcript(conversation["c"])
        whole = Question(
            self.kind,
            asked,
            self.rule_id,
            conversation["conversation_id"],
            events,
            None,
            batch.production,
            now=batch.clock,
            context=None if batch.production else batch.contexts[conversation["c"]],
        )
        return [
            replace(whole, events=events[: seq + 1], seq=seq)
            if seq < len(events)
            else replace(whole, cut_off=conversation["lost_end"])
            for seq in seqs
        ]
