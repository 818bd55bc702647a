"""Typed edits, staleness and environments."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import polars as pl

from runthrough.verbs.base import Verbs

if TYPE_CHECKING:
    from runthrough.present.changes import AppliedPage, PreviewPage
    from runthrough.shape.edits import Edits


class Changing(Verbs):
    def preview(self, edits: "Edits") -> "PreviewPage":
        """What these edits would do: the diff, whether they are valid, the verdicts that would flip, and lint's
        errors before and after. Nothing is changed and no model is called.
        """
        from runthrough.present.changes import PreviewPage
        from runthrough.shape.edits.preview import preview
        from runthrough.shape.status import current_runs

        project = self._project
        return PreviewPage(**vars(preview(project.spec, project.store, current_runs(project.store), edits)))

    def apply(self, edits: "Edits") -> "AppliedPage":
        """Make all of these edits or none, and log them. Nothing is played or graded: see `status` and `redo`."""
        from runthrough.present.changes import AppliedPage
        from runthrough.shape.edits import parse
        from runthrough.shape.edits.applying import apply

        return AppliedPage(**vars(apply(self._project.spec, parse(edits))))

    def undo(self) -> "AppliedPage":
        """Reverse the last `apply` that still stands. It refuses if one of its files has been edited since."""
        from runthrough.present.changes import AppliedPage
        from runthrough.shape.undo import undo

        return AppliedPage(**vars(undo(self._project.root)))

    @property
    def edits(self) -> pl.DataFrame:
        """A row for each `apply`, `undo` and switch of environment, oldest first."""
        from runthrough.shape.undo import log

        return log(self._project.root)

    def _tables(self) -> dict[str, Callable[[], pl.DataFrame]]:
        return super()._tables() | {"edits": lambda: self.edits}
