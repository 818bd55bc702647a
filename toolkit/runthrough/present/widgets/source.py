"""What the widgets know of a project."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from runthrough.analyze.explore_verdicts import Verdicts, verdicts_of
from runthrough.present.coverage import RuleCoverage
from runthrough.spec.folder import Spec
from runthrough.store.folders import RunFolder, Store


@dataclass
class Source:
    """`graded` and `coverage` give a run by name, or the default one, graded by today's rules."""

    root: Path
    store: Store
    graded: Callable[[str | None], RunFolder]
    coverage: Callable[[str], RuleCoverage]
    mask: bool

    @property
    def spec(self) -> Spec:
        return Spec(self.root)

    def first_run(self, named: str | None) -> str:
        """The run to open with, or nothing where the project has none."""
        runs = self.store.runs()
        if named is None and all(run.info["careless"] for run in runs):
            return runs[-1].run_id if runs else ""
        return self.graded(named).run_id

    def run_choices(self) -> list[tuple[str, str]]:
        """Each run's name and label, newest first."""
        return [(run.run_id, _kind(run) + run.run_id) for run in reversed(self.store.runs())]

    def verdicts(self, run_id: str) -> Verdicts:
        """The run's verdicts by today's rules."""
        return verdicts_of(self.store, self.graded(run_id), self.spec.config.timezone)


def _kind(run: RunFolder) -> str:
    return "Traces: " if run.info["origin"] == "production" else "Careless: " if run.info["careless"] else ""
