"""Typed edits, staleness and environments."""

from collections.abc import Callable

import polars as pl
lazy from filelock import FileLock

from runthrough.errors import InputError
from runthrough.progress import notice
from runthrough.verbs.base import Verbs
lazy from runthrough.llm.door import Door
lazy from runthrough.present.changes import AppliedPage, PreviewPage
lazy from runthrough.rehearse.journal import recover
lazy from runthrough.run import Run
lazy from runthrough.shape.edits import Edits, parse
lazy from runthrough.shape.edits.applying import apply
lazy from runthrough.shape.edits.preview import preview
lazy from runthrough.shape.env import environments, save, use
lazy from runthrough.shape.redo import Replay, needs_leave, probe_again
lazy from runthrough.shape.status import Stale, current_runs, status
lazy from runthrough.shape.undo import log, undo
lazy from runthrough.store.probe_tables import is_injected
lazy from runthrough.verify.wiring import check_rules

_REPORTS = {"customer-report.html": "customer", "report.html": "engineer"}


class Changing(Verbs):
    def preview(self, edits: Edits) -> PreviewPage:
        """What these edits would do: the diff, whether they are valid, the verdicts that would flip, and lint's
        errors before and after. Nothing is changed and no model is called.
        """
        project = self._project
        return PreviewPage(**vars(preview(project.spec, project.store, current_runs(project.store), edits)))

    def apply(self, edits: Edits) -> AppliedPage:
        """Make all of these edits or none, and log them. Nothing is played or graded: see `status` and `redo`."""
        return AppliedPage(**vars(apply(self._project.spec, parse(edits))))

    def undo(self) -> AppliedPage:
        """Reverse the last `apply` that still stands. It refuses if one of its files has been edited since."""
        return AppliedPage(**vars(undo(self._project.root)))

    @property
    def edits(self) -> pl.DataFrame:
        """A row for each `apply`, `undo` and switch of environment, oldest first."""
        return log(self._project.root)

    def status(self, run: Run | str | None = None) -> pl.DataFrame:
        """A row for each stale thing, with why and what redoing it would cost. It changes nothing.

        It looks at `run`, else at every import and the latest rehearsal of each agent.
        """
        return status(row for each in self._stale(run) for row in (*each.rows, *each.left))

    def redo(
        self,
        run: Run | str | None = None,
        *,
        again: bool = False,
        yes: bool | Callable[[str], bool] = False,
        budget: float | None = None,
        agent: str | None = None,
    ) -> pl.DataFrame:
        """Play and grade what `status` lists, refresh the same runs and their reports, and return those rows.

        `again` plays all of one rehearsal, by default the latest. Spending money or running a live tool needs
        `yes`, which may be a function that is given the question. `agent` is for an address with credentials.
        """
        project = self._project
        with FileLock(project.store.path / "redo.lock"):
            looked_at = self._stale(run, again=again)
            stale = [each for each in looked_at if each.rows]
            rows, left = status(row for each in stale for row in each.rows), [row for e in looked_at for row in e.left]
            door = Door(project.spec.config.models, budget)
            rehearsals = (each for each in stale if not (each.production or is_injected(each.run)))
            replays = {each: Replay(each, door, agent) for each in rehearsals if each.moves_on}
            door.preflight(*(each.paid_judge for each in stale))
            if (acts := needs_leave(rows)) and not (yes(f"This would {acts}.") if callable(yes) else yes):
                raise InputError(f"nothing was redone, since it would {acts}. To go ahead, give --yes (yes=True).")
            for each in stale:
                finished = replays[each].play() if each in replays else True
                if is_injected(each.run) and each.rows[0].action == "replay":
                    probe_again(each)
                self._opened(each).grade(each.spec, None, door if each.paid_judge else None)
                if not finished:
                    rows = rows.head(sum(len(done.rows) for done in stale[: stale.index(each) + 1]))
                    break
            # A report takes evidence from other runs too.
            for each in (each for each in looked_at if stale and not (each.fault or each.is_history)):
                self._refresh_reports(self._opened(each))
        if left:
            notice(f"Still stale, and not for redo to do: {len(left):,} of the rows of runthrough status.")
        return rows

    def save_env(self, name: str) -> AppliedPage:
        """Keep the records, the clock, the tools and the suite under `environments/NAME/`."""
        return AppliedPage(**vars(save(self._project.spec, name)))

    def use_env(self, name: str) -> AppliedPage:
        """Switch to a saved environment. Work that none holds is first saved as `unsaved-N`."""
        return AppliedPage(**vars(use(self._project.spec, name)))

    @property
    def environments(self) -> pl.DataFrame:
        """A row for each saved environment. It is `in_use` if the project is exactly as it was saved."""
        return environments(self._project.spec)

    def _stale(self, run: Run | str | None, *, again: bool = False) -> list[Stale]:
        project = self._project
        spec, store = project.spec, project.store
        recover(store)
        if run is not None:
            folders = [store.run(run if isinstance(run, str) else run.run_id)]
        else:
            folders = [project.run().folder] if again else current_runs(store)
        if again and (folders[0].info["origin"] == "production" or is_injected(folders[0])):
            raise InputError(f'no agent played "{folders[0].run_id}", so it cannot be run again. Name a rehearsal.')
        for origin in {each.info["origin"] for each in folders}:
            check_rules(spec, production=origin == "production")
        rehearsals = [each for each in folders if each.info["origin"] == "rehearsal"]
        main = max(rehearsals, key=lambda each: (not each.info["careless"], each.info["started_at"]), default=None)
        return [Stale(spec, store, folder, again=again, aside=folder is not main) for folder in folders]

    def _opened(self, stale: Stale) -> Run:
        return Run(self._project, self._project.store.run(stale.run.run_id))

    def _refresh_reports(self, run: Run) -> None:
        """Write again those that are there."""
        written = [file.name for file in run.reports.glob("*.*")]
        for name in filter(_REPORTS.get, written):
            run.report(_REPORTS[name])
        junit, markdown = (run.reports / name if name in written else None for name in ("junit.xml", "summary.md"))
        self._project.write_for_ci(run, junit=junit, markdown=markdown)

    def _tables(self) -> dict[str, Callable[[], pl.DataFrame]]:
        return super()._tables() | {"edits": lambda: self.edits, "environments": lambda: self.environments}
