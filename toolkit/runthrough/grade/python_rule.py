"""The `python` checker."""

import json
from collections.abc import Iterator

import polars as pl

from runthrough.grade.basis import rule_function
from runthrough.grade.batch import Batch
from runthrough.grade.check import Found, by_conversation, found_frame
from runthrough.grade.conversation import Conversation, Event
from runthrough.grade.event_names import LOST_END, LOST_START
from runthrough.grade.questions import Decider
from runthrough.spec.folder import Spec
from runthrough.spec.rules import Rule


class PythonChecker:
    """Calls the user's function, which gives True, False or None, alone or paired with a reason."""

    def __init__(self, rule: Rule, spec: Spec, seeds: pl.DataFrame) -> None:
        self.address = rule.python
        self.function = rule_function(rule, spec)

    def check(self, batch: Batch, sites: pl.DataFrame, judge: Decider) -> pl.DataFrame:
        return found_frame(self._checks(batch, sites))

    def _checks(self, batch: Batch, sites: pl.DataFrame) -> Iterator[Found]:
        for row, seqs in by_conversation(batch, sites):
            # Nothing shows which events a function depends on, so any lost part could change its answer.
            if lost := (row["lost_start"] and LOST_START) or (row["lost_end"] and LOST_END):
                yield from ((row["c"], seq, None, lost) for seq in seqs)
                continue
            events, context = (
                [Event.of(event) for event in batch.transcript(row["c"])],
                json.loads(batch.contexts[row["c"]]),
            )
            for seq in seqs:
                at = events[seq] if seq < len(events) else None
                yield row["c"], seq, *self._ask(Conversation(row["conversation_id"], events, context, at))

    def _ask(self, conversation: Conversation) -> tuple[bool | None, str | None]:
        try:
            answer = self.function(conversation)
        except (Exception, SystemExit) as error:
            return None, f"{self.address} raised {type(error).__name__}: {error}"
        held, why = answer if isinstance(answer, tuple) and len(answer) == 2 else (answer, None)
        if not isinstance(held, bool | None):
            return None, f"{self.address} returned {repr(answer)[:80]}, and not True, False or None"
        return held, None if held else str(why or f"{self.address} returned {held}")
