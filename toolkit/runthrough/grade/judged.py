"""The `judge` checker, and the answers to `ask` bindings."""

import polars as pl

from runthrough.grade.batch import Batch
from runthrough.grade.check import Asking, Found, by_conversation, found_frame
from runthrough.grade.event_names import LOST_END, LOST_START
from runthrough.grade.questions import Decider, Question
from runthrough.grade.rule_query import ANSWER_COLUMNS
from runthrough.spec.folder import Spec
from runthrough.spec.judge import Judge
from runthrough.spec.rules import Rule


class JudgeChecker:
    def __init__(self, rule: Rule, spec: Spec, seeds: pl.DataFrame) -> None:
        assert rule.judge is not None
        self.rule_id, self.asked = rule.id, rule.judge

    def check(self, batch: Batch, sites: pl.DataFrame, judge: Decider) -> pl.DataFrame:
        found = _decide(Asking(batch, "rule", self.rule_id), self.asked, sites, judge)
        return found_frame(found).with_columns(why=pl.when(pl.col("held").ne_missing(True)).then("why"))


def answers_to(rule: Rule, batch: Batch, sites: pl.DataFrame, judge: Decider) -> pl.DataFrame:
    """What the judge says to each of the rule's `ask` bindings at these sites."""
    rows = [
        (c, seq, name, value, why)
        for name, binding in rule.bindings.items()
        if binding.ask is not None
        for c, seq, value, why in _decide(Asking(batch, "ask", rule.id), binding.ask, sites, judge)
    ]
    return pl.DataFrame(rows, schema=ANSWER_COLUMNS, orient="row")


def _decide(asking: Asking, asked: Judge | str, sites: pl.DataFrame, judge: Decider) -> list[Found]:
    found: list[Found] = []
    pending: list[tuple[int, int, Question]] = []
    # What an agent did wrong stays wrong when the end is lost. Nothing else about the whole conversation does.
    stands_if_broken = isinstance(asked, Judge) and asked.fails_when is not None
    for conversation, seqs in by_conversation(asking.batch, sites):
        c = conversation["c"]
        for seq, question in zip(seqs, asking.about(conversation, asked, seqs), strict=True):
            if conversation["lost_start"] or (question.cut_off and not stands_if_broken):
                found.append((c, seq, None, LOST_START if conversation["lost_start"] else LOST_END))
            else:
                pending.append((c, seq, question))
    for (c, seq, question), answer in zip(pending, judge.decide([question for *_, question in pending]), strict=True):
        cited = answer.seq if asking.kind == "rule" and question.seq is None and answer.value is False else None
        if question.cut_off and answer.value:
            found.append((c, seq, None, LOST_END))
        else:
            # A check on the whole conversation stands one past the event that it is reported at.
            found.append((c, seq if cited is None else cited + 1, answer.value, answer.why))
    return found
