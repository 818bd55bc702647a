"""What the widgets know of a project."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from runthrough.analyze.explore_verdicts import Verdicts
from runthrough.present.coverage import Coverage
from runthrough.spec.folder import Spec
from runthrough.store.folders import RunFolder, Store

_KEPT_RUNS = 3


@dataclass
class Source:
    """`graded` and `coverage` give a run by name, or the default one, graded by today's rules."""

    root: Path
    store: Store
    graded: Callable[[str | None], RunFolder]
    coverage: Callable[[str], Coverage]
    mask: bool
    _verdicts: dict[str, Verdicts] = field(default_factory=dict)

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
        """The run's verdicts by today's rules, read again only after a new grading."""
        run, known = self.graded(run_id), self._verdicts.pop(run_id, None)
        self._verdicts = dict(list(self._verdicts.items())[1 - _KEPT_RUNS :])
        self._verdicts[run_id] = (
            known if known and known.is_current else Verdicts(self.store, run, self.spec.config.timezone)
        )
        return self._verdicts[run_id]


def _kind(run: RunFolder) -> str:
    return "Traces: " if run.info["origin"] == "production" else "Careless: " if run.info["careless"] else ""
