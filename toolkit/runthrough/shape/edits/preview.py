"""What edits would do, found without changing anything."""

import shutil
from collections.abc import Sequence
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from runthrough.errors import InputError
from runthrough.grade.basis import Basis
from runthrough.grade.runs import grade_run
from runthrough.shape.edits import Edits, parse
from runthrough.shape.edits.applying import make_all
from runthrough.shape.edits.draft import draft_of
from runthrough.shape.undo import diff_of
from runthrough.spec.folder import Spec
from runthrough.store.folders import Folder, RunFolder, Store
from runthrough.store.grade_tables import GRADINGS
from runthrough.store.judge_tables import JUDGEMENTS
from runthrough.store.views import query
from runthrough.verify.lint import lint

_FLIPS = dict.fromkeys(("run_id", "scenario_id", "conversation_id", "rule_id", "before", "after", "why"), pl.String)
_VERDICTS = """
select run_id, scenario_id, conversation_id, rule_id, verdict, why
from scores join conversations using (run_id, conversation_id)
"""


@dataclass(frozen=True)
class Preview:
    """`problem` is why the edits cannot be applied; the rest is then empty.

    `flips` has a row for each stored verdict that would change, where null is no check. `failed_before` and
    `failed_after` count lint's errors, and `broke` lists those that are new. `made_live` names tools.
    """

    problem: str | None = None
    summary: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    made_live: list[str] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    diff: str = ""
    flips: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=_FLIPS))
    failed_before: int = 0
    failed_after: int = 0
    broke: pl.DataFrame = field(default_factory=pl.DataFrame)

    @property
    def valid(self) -> bool:
        return self.problem is None


def preview(spec: Spec, store: Store, runs: Sequence[RunFolder], edits: Edits) -> Preview:
    with draft_of(spec) as draft:
        try:
            summary = make_all(spec, draft, parse(edits))
            flips = [_flips(draft.spec, store, run) for run in runs if not Basis(draft.spec, run).is_current]
        except InputError as error:
            return Preview(str(error))
        after, before = (lint(each).filter(level="error") for each in (draft.spec, spec))
        _, check, _, subject, message = after.columns
        return Preview(
            *(None, summary, draft.notes, draft.made_live, list(draft.rewrites), diff_of(draft.rewrites)),
            flips=pl.concat([pl.DataFrame(schema=_FLIPS), *flips]),
            failed_before=before.height,
            failed_after=after.height,
            broke=after.join(before, on=[check, subject, message], how="anti", nulls_equal=True),
        )


class _Scratch(Store):
    """The project's runs and judgements, with anything that is written going elsewhere."""

    def __init__(self, real: Store, path: Path) -> None:
        super().__init__(path)
        self._real = real
        if (judged := real.path / JUDGEMENTS.name).is_dir():
            shutil.copytree(judged, path / JUDGEMENTS.name)

    def folders(self) -> list[RunFolder]:
        return self._real.folders()


class _GradedElsewhere(RunFolder):
    def __init__(self, run: RunFolder, path: Path) -> None:
        super().__init__(run.path)
        self._elsewhere = RunFolder(path)

    def grading(self) -> Folder | None:
        return self._elsewhere.grading()

    def new_grading(self) -> AbstractContextManager[Folder]:
        return self._elsewhere.new_grading()


def _flips(spec: Spec, store: Store, run: RunFolder) -> pl.DataFrame:
    """No judge is paid, so a question that is new to it is `unknown`."""
    judge = next(filter(None, [*run.read(GRADINGS)["judge"], run.info["judge"]]), None)
    with TemporaryDirectory() as folder:
        trial = _GradedElsewhere(run, Path(folder))
        grade_run(spec, _Scratch(store, Path(folder)), trial, judge=judge, pay=False)
        before, after = (query(store, _VERDICTS, runs=[each]) for each in (run, trial))
    keys = ["run_id", "scenario_id", "conversation_id", "rule_id"]
    both = before.select(*keys, before="verdict").join(
        after.rename({"verdict": "after"}), on=keys, how="full", coalesce=True, nulls_equal=True
    )
    return both.filter(pl.col("before").ne_missing(pl.col("after"))).select(*_FLIPS).sort(keys)
