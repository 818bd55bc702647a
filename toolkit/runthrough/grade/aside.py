"""Grading a run to see what would come of it. Nothing is stored with the run, and no judge is paid."""

from collections.abc import Sequence
from contextlib import AbstractContextManager
from pathlib import Path

import polars as pl

from runthrough.grade.questions import Answer, Question
from runthrough.grade.runs import Grader, LazyJudge
from runthrough.spec.folder import Spec
from runthrough.store.folders import Folder, RunFolder, Store
from runthrough.store.grade_tables import GRADINGS
from runthrough.store.views import query
lazy from runthrough.grade.judging.judging import _NOT_ASKED

FLIPS = dict.fromkeys(("run_id", "scenario_id", "conversation_id", "rule_id", "before", "after", "why"), pl.String)
_VERDICTS = """
select run_id, scenario_id, conversation_id, rule_id, verdict, why
from scores join conversations using (run_id, conversation_id)
"""


def judge_of(spec: Spec, run: RunFolder) -> tuple[str | None, bool]:
    """The judge that grading it again would use, and whether that one may be sent its text."""
    last = next(filter(None, [*run.read(GRADINGS)["judge"], run.info["judge"]]), None)
    paid = spec.config.traces.judge if run.info["origin"] == "production" else last or spec.config.judge
    return paid or last, bool(paid)


class GradedAside(RunFolder):
    """The run with a grading that is kept in `folder`. `unasked` are the conversations left to judge."""

    def __init__(self, spec: Spec, store: Store, run: RunFolder, folder: Path, judge: str | None) -> None:
        super().__init__(run.path)
        self._aside, self._judge = RunFolder(folder), LazyJudge(spec, store, judge, None, pay=False)
        self.unasked: set[str] = set()
        Grader(spec, self, self).write(store, judge)

    def grading(self) -> Folder | None:
        return self._aside.grading()

    def new_grading(self) -> AbstractContextManager[Folder]:
        return self._aside.new_grading()

    def decide(self, questions: Sequence[Question]) -> list[Answer]:
        if not questions:
            return []
        answers = self._judge.decide(questions)
        self.unasked |= {q.conversation_id for q, a in zip(questions, answers, strict=True) if _NOT_ASKED in a.why}
        return answers


def flips(store: Store, before: RunFolder, after: RunFolder) -> pl.DataFrame:
    """Each verdict that differs between two gradings of a run. Null is no check."""
    then, now = (query(store, _VERDICTS, runs=[each]) for each in (before, after))
    keys = list(FLIPS)[:4]
    both = then.select(*keys, before="verdict").join(
        now.rename({"verdict": "after"}), on=keys, how="full", coalesce=True, nulls_equal=True
    )
    return both.filter(pl.col("before").ne_missing(pl.col("after"))).select(*FLIPS).sort(keys)
