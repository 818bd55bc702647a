"""Injected mistakes, statistics and shrinking."""

from collections.abc import Callable

import polars as pl

from runthrough.errors import InputError
from runthrough.run import Run
from runthrough.store.probe_tables import is_injected
from runthrough.verbs.base import Verbs
lazy from runthrough.analyze.compare import compare
lazy from runthrough.analyze.injected import mistakes
lazy from runthrough.present.compare import Comparison
lazy from runthrough.present.probe import Probe
lazy from runthrough.present.shrink import Shrunk
lazy from runthrough.present.statistics import Statistics
lazy from runthrough.verify.probe import probe
lazy from runthrough.verify.shrink import shrink
lazy from runthrough.verify.wiring import check_rules, check_scenarios


class Proving(Verbs):
    def probe(self, *, name: str | None = None, run: Run | str | None = None) -> Probe:
        """Inject the smallest mistake that breaks each rule, and some blind ones. It calls no model and no live tool.

        Mistakes go into the references and the conversations of `run`, by default the latest rehearsal that is not
        careless. Naming a run keeps the probe to that run's scenarios.
        """
        project, spec = self._project, self._project.spec
        check_rules(spec, production=False)
        check_scenarios(spec)
        rehearsed = project.store.real_rehearsals()
        source = self._rehearsal(run).folder if run is not None or rehearsed else None
        folder = probe(spec, project.store, name=name, run=source, only_its_scenarios=run is not None)
        return Probe(project.store, folder)

    def stats(
        self, run: Run | str | None = None, *, outcome: str | None = None, group: str | None = None, bound: float = 0.05
    ) -> Statistics:
        """pass^k, the flaky scenarios, and each rule's upper bound with what it would take to reach `bound`.

        `outcome` and `group` name metadata fields, for production conversations: "reward" and "task_id", say.
        """
        folder = self._graded(run).folder
        if is_injected(folder):
            raise InputError(f'"{folder.run_id}" holds injected mistakes, whose rates mean nothing. Name another run.')
        return Statistics(self._project.store, folder, outcome, group, bound)

    def compare(self, before: Run | str, after: Run | str) -> Comparison:
        """Two rehearsals side by side, on the scenario versions that they share and by today's rules."""
        folders = self._rehearsal(before).folder, self._rehearsal(after).folder
        return Comparison(**vars(compare(self._project.spec, self._project.store, *folders)))

    def shrink(
        self,
        which: str | None = None,
        *,
        run: Run | str | None = None,
        rule: str | None = None,
        plays: int = 60,
        budget: float | None = None,
    ) -> Shrunk:
        """Cut a conversation that broke a hard rule down to its essentials, and add it as a draft scenario.

        `which` is a scenario or a conversation; by default, the gravest break. The run's agent is played at most
        `plays` times, for at most `budget` US dollars.
        """
        project, folder = self._project, self._rehearsal(run).folder
        found = shrink(project.spec, project.store, folder, which=which, rule=rule, plays=plays, budget=budget)
        return Shrunk(**vars(found))

    def _graded(self, run: Run | str | None) -> Run:
        return self._project.run(run.run_id if isinstance(run, Run) else run).refreshed()

    def _rehearsal(self, run: Run | str | None) -> Run:
        graded = self._graded(run)
        if graded.folder.info["origin"] == "production":
            raise InputError(
                f'"{graded.run_id}" is an import of traces, and has no scenarios. Name a rehearsal. '
                "runthrough traces replay turns production failures into scenarios."
            )
        if is_injected(graded.folder):
            raise InputError(f'"{graded.run_id}" holds injected mistakes. Name a rehearsal of an agent.')
        return graded

    def _tables(self) -> dict[str, Callable[[], pl.DataFrame]]:
        return super()._tables() | {
            "mistakes": lambda: mistakes(list(filter(is_injected, self._project.store.folders())))
        }
