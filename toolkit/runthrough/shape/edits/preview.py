"""What edits would do, found without changing anything."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from runthrough.errors import InputError
from runthrough.grade.aside import FLIPS, GradedAside, flips, judge_of
from runthrough.grade.basis import Basis
from runthrough.shape.edits import Edits, parse
from runthrough.shape.edits.applying import make_all
from runthrough.shape.edits.draft import draft_of
from runthrough.shape.undo import diff_of
from runthrough.spec.folder import Spec
from runthrough.store.folders import RunFolder, Store
from runthrough.verify.lint import lint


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
    flips: pl.DataFrame = field(default_factory=lambda: pl.DataFrame(schema=FLIPS))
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
            flipped = [_flips(draft.spec, store, run) for run in runs if not Basis(draft.spec, run).is_current]
        except InputError as error:
            return Preview(str(error))
        after, before = (lint(each).filter(level="error") for each in (draft.spec, spec))
        _, check, _, subject, message = after.columns
        return Preview(
            *(None, summary, draft.notes, draft.made_live, list(draft.rewrites), diff_of(draft.rewrites)),
            flips=pl.concat([pl.DataFrame(schema=FLIPS), *flipped]),
            failed_before=before.height,
            failed_after=after.height,
            broke=after.join(before, on=[check, subject, message], how="anti", nulls_equal=True),
        )


def _flips(spec: Spec, store: Store, run: RunFolder) -> pl.DataFrame:
    """No judge is paid, so a question that is new to it is `unknown`."""
    with TemporaryDirectory() as folder:
        return flips(store, run, GradedAside(spec, store, run, Path(folder), judge_of(spec, run)[0]))
