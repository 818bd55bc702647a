"""The chat over typed edits, and the fix plan."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import polars as pl

from runthrough.verbs.base import Verbs

if TYPE_CHECKING:
    from runthrough.present.fixes import FixPlan
    from runthrough.run import Run


class Shaping(Verbs):
    def fixes(self, run: "Run | str | None" = None, *, only: str | None = None) -> "FixPlan":
        """A run's failures by root cause, each with evidence and a proposed change. It calls no model.

        `only` narrows it by words, such as "timeouts", "critical", or the name of a rule, tool or scenario.
        """
        from runthrough.present.fixes import FixPlan

        project = self._project
        spec = project.spec
        return FixPlan(spec, project.store, project._run(run).refreshed(spec).folder, only)

    def _tables(self) -> dict[str, Callable[[], pl.DataFrame]]:
        return super()._tables() | {"fixes": lambda: self.fixes().frame, "gaps": lambda: self.fixes().gaps}
