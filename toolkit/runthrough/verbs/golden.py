"""Versions, suites, schedules, bundles and sign-off."""

from collections.abc import Callable, Sequence
from datetime import date
from pathlib import Path

import polars as pl

from runthrough.errors import InputError
from runthrough.verbs.base import AnyPath, Verbs
lazy from runthrough.analyze import scorecard
lazy from runthrough.analyze.signoff import Signoff, sign, signoffs_table
lazy from runthrough.analyze.stale import out_of_date
lazy from runthrough.author.bundle_export import export_bundle
lazy from runthrough.author.bundle_import import import_bundle
lazy from runthrough.author.moves import move, moves_table, versions_table
lazy from runthrough.author.schedule import add_schedule, run_due, schedule_log, schedules_table
lazy from runthrough.llm.door import Door
lazy from runthrough.present.junit import junit_xml
lazy from runthrough.present.markdown import markdown_summary
lazy from runthrough.present.scorecard import Scorecard
lazy from runthrough.run import Probes, Run
lazy from runthrough.spec.suites import Schedule
lazy from runthrough.verify.validation import validate


class Golden(Verbs):
    @property
    def versions(self) -> pl.DataFrame:
        """A row for each version of each scenario. `plays` marks the one that a plain run plays."""
        return versions_table(self._project.spec)

    @property
    def moves(self) -> pl.DataFrame:
        """Who moved which version to which state, and when."""
        return moves_table(self._project.spec)

    def move(
        self,
        scenarios: str | Sequence[str],
        state: str,
        *,
        by: str | None = None,
        judge: str | None = None,
        budget: float | None = None,
    ) -> pl.DataFrame:
        """Move each `ID` or `ID@N` one step, and give their versions. A step towards `published` validates first."""
        spec = self._project.spec
        door = Door(spec.config.models, budget)
        door.preflight(judge)
        moved = move(
            spec,
            [scenarios] if isinstance(scenarios, str) else scenarios,
            state,
            by=by,
            validate=lambda drafts: validate(spec, drafts, judge=judge or spec.config.judge, door=door),
        )
        return self.versions.filter(pl.col("scenario_id").is_in([version.id for version in moved]))

    @property
    def suites(self) -> pl.DataFrame:
        """A row for each member of each suite, switched off or not."""
        rows = [
            (suite.name, suite.agent, member.id, member.version, member.enabled, float(member.weight))
            for suite in self._project.spec.suites
            for member in suite.scenarios
        ]
        columns = {"suite": str, "agent": str, "scenario_id": str, "version": int, "enabled": bool, "weight": float}
        return pl.DataFrame(rows, columns, orient="row")

    def write_for_ci(
        self, run: Run | str | None = None, *, junit: AnyPath | None = None, markdown: AnyPath | None = None
    ) -> None:
        """Write a rehearsal's results as JUnit XML, a Markdown summary, or both. Each says if it is out of date."""
        if not (junit or markdown):
            return
        spec = self._project.spec
        folder = self._run(run).refreshed(spec).folder
        warning = out_of_date(spec, folder)
        for file, render in (junit, junit_xml), (markdown, markdown_summary):
            if file:
                _write_through(Path(file), render(self._project.store, folder, warning))

    @property
    def schedules(self) -> pl.DataFrame:
        """A row for each schedule: when it is next due, how it last went, and how many times were missed."""
        return schedules_table(self._project.spec, self._project.store)

    @property
    def schedule_log(self) -> pl.DataFrame:
        """A row for each time that a schedule was due, with what came of it."""
        return schedule_log(self._project.store)

    def add_schedule(
        self,
        name: str,
        cron: str,
        *,
        timezone: str | None = None,
        suite: str | None = None,
        agent: str | None = None,
        k: int = 1,
        budget: float | None = None,
    ) -> pl.DataFrame:
        """Add to `schedules.yaml`. Nothing runs until `run_due` is called."""
        item = {"name": name, "cron": cron, "timezone": timezone, "suite": suite, "agent": agent, "k": k}
        add_schedule(self._project.spec, item | {"budget": budget})
        return self.schedules

    def run_due(self) -> pl.DataFrame:
        """Rehearse each schedule that is due, once, and give the new rows of `schedule_log`."""

        def rehearse(due: Schedule, name: str) -> int:
            run = self._project.rehearse(due.agent, k=due.k, name=name, suite=due.suite, budget=due.budget)
            self.write_for_ci(run, junit=run.reports / "junit.xml", markdown=run.reports / "summary.md")
            return run.summary.exit_code

        return run_due(self._project.spec, self._project.store, rehearse)

    def export_bundle(self, file: AnyPath, *, scenarios: Sequence[str] | None = None) -> pl.DataFrame:
        """Write scenarios with their versions, records, files and rules to one zip file, and list what is in it."""
        return export_bundle(self._project.spec, Path(file), [scenarios] if isinstance(scenarios, str) else scenarios)

    def import_bundle(self, file: AnyPath) -> pl.DataFrame:
        """Add all that a bundle holds and this project lacks, and list it. On any conflict nothing is changed."""
        return import_bundle(self._project.root, Path(file))

    def scorecard(self, agent: str | None = None, *, imports: Sequence[str] | None = None) -> Scorecard:
        """An agent's rehearsals beside production, rule by rule and over time, all graded by today's rules.

        By default the agent is that of the latest rehearsal, and production is every import.
        """
        project = self._project
        project._settle()
        agent, folders = scorecard.runs_of(project.store, agent, [imports] if isinstance(imports, str) else imports)
        spec = project.spec
        for folder in folders:
            Run(project, folder).refreshed(spec)
        rehearsals, others, production = scorecard.counted(spec, folders)
        warning = out_of_date(spec, rehearsals[-1]) if rehearsals else None
        rules = scorecard.by_rule(spec, project.store, rehearsals, production)
        return Scorecard(
            agent,
            rules.with_columns(rehearsal_stale=bool(warning)),
            scorecard.over_time(spec, project.store, folders),
            *(rehearsals, others, production, warning),
        )

    def signoff(
        self, name: str, role: str, *, run: Run | str | None = None, probe: Probes = None, on: date | None = None
    ) -> Signoff:
        """Record under `signoffs/` that someone signs a run, with the open items that its customer report has now."""
        signed = self._run(run)
        items = signed.sections(probe).facts.open_items
        return sign(self._project.spec, self._project.store, signed.folder, name, role, on, items)

    @property
    def signoffs(self) -> pl.DataFrame:
        """A row for each sign-off, with whether it still holds and what has changed since."""
        return signoffs_table(self._project.spec, self._project.store)

    def _run(self, run: Run | str | None) -> Run:
        return self._project.run(run) if isinstance(run, str | None) else run

    def _tables(self) -> dict[str, Callable[[], pl.DataFrame]]:
        return super()._tables() | {
            "versions": lambda: self.versions,
            "moves": lambda: self.moves,
            "suites": lambda: self.suites,
            "schedule_log": lambda: self.schedule_log,
            "signoffs": lambda: self.signoffs,
        }


def _write_through(file: Path, text: str) -> None:
    """In place, since CI may name a link or a pipe, which a rename would put a plain file over."""
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode())
    except OSError as error:
        raise InputError(f"{file}: cannot write the file: {error.strerror}.") from None
