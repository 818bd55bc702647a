"""`Run`: one rehearsal or import, and what can be asked of it."""

from collections.abc import Sequence
from operator import itemgetter
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Protocol, Self

import polars as pl

from runthrough.analyze import coverage
from runthrough.analyze.summary import Summary, scenario_results, summarize
from runthrough.errors import InputError
from runthrough.grade.basis import Basis, lags
from runthrough.present.coverage import Coverage, RuleCoverage
from runthrough.present.results_file import write_results
from runthrough.present.words import summary_lines
from runthrough.progress import notice
from runthrough.spec.folder import Spec
from runthrough.store.folders import RunFolder
from runthrough.store.grade_tables import GRADINGS
from runthrough.store.probe_tables import is_injected
lazy from runthrough.analyze.procedure import procedure_coverage
lazy from runthrough.cluster import machines
lazy from runthrough.grade.runs import Graders, grade_run
lazy from runthrough.llm.door import Door
lazy from runthrough.present.conversation import ConversationView, view_conversation
lazy from runthrough.present.display import render
lazy from runthrough.present.failures import ProductionFailures
lazy from runthrough.present.report import Report
lazy from runthrough.traces.imported import Imported
lazy from runthrough.verify.wiring import check_names, check_scenarios

if TYPE_CHECKING:
    from runthrough.project import Project


class Run:
    """Its tables show its latest grading. `coverage` and `report` first grade again if the rules have changed."""

    def __init__(self, project: Project, folder: RunFolder, imported: Imported | None = None) -> None:
        self.project, self.folder, self.imported = project, folder, imported
        self.store, self.run_id = project.store, folder.run_id
        self.reports = project.root / "reports" / self.run_id
        self.summary_written: Summary | None = None
        """What `grade` last wrote to `results.json`."""

    def sql(self, sql: str, params: Sequence[object] | None = None) -> pl.DataFrame:
        """Query the tables, holding only this run's rows."""
        return self.project.query(sql, params, runs=[self.folder])

    @property
    def summary(self) -> Summary:
        return summarize(self.store, self.folder)

    @property
    def results(self) -> pl.DataFrame:
        """A row for each time that a scenario was played."""
        return self.sql("from results")

    @property
    def scenarios(self) -> pl.DataFrame:
        """A row for each scenario, critical ones first."""
        return scenario_results(self.store, self.folder)

    @property
    def conversations(self) -> pl.DataFrame:
        return self.sql("from conversations")

    @property
    def events(self) -> pl.DataFrame:
        return self.sql("from events")

    @property
    def checks(self) -> pl.DataFrame:
        return self.sql("from checks")

    @property
    def scores(self) -> pl.DataFrame:
        return self.sql("from scores")

    @property
    def failures(self) -> ProductionFailures:
        """The distinct failures in this import."""
        return self.project.failures(self.run_id)

    def regrade(self, *, judge: str | None = None, budget: float | None = None, cluster: str | None = None) -> Self:
        """Grade by today's rules and expectations, playing nothing. A judge is paid only for what it has not judged."""
        spec = self.project.spec
        check_names(spec, production=self._production)
        if not self._production:
            check_scenarios(spec)
        with machines(cluster, spec, self.store, budget) as using:
            return self.grade(spec, judge, using.door, using.graders)

    def coverage(self, probe: Probes = None) -> Coverage:
        """Each rule's counts, evidence and gap, the tools never called, and the procedure's sentences.

        `probe` is the careless runs and probes to take evidence from; by default, the latest of each kind.
        """
        spec, rules = self.project.spec, self.rule_coverage(probe)
        tools = coverage.tool_coverage(spec, self.store, self.folder)
        return Coverage(**vars(rules), tools=tools, procedure=procedure_coverage(spec))

    def rule_coverage(self, probe: Probes = None) -> RuleCoverage:
        """The rules' part of `coverage`, which reads no event."""
        spec = self.project.spec
        probes = self._probes(spec, probe)
        notes = [
            f'The run "{each.run_id}" is of noop, which never acts, so it is no use as a probe and gives no evidence.'
            for each in probes
            if not (coverage.can_probe(each) or is_injected(each))
        ]
        if all(map(is_injected, probes)) and not self._production:
            notes.append("No careless agent has been rehearsed, so no rule is shown caught. Try run --without-policy.")
        rules = coverage.with_gaps(spec, self.store, self.folder, probes)
        return RuleCoverage(self.run_id, rules, notes, {rule.id: rule.text for rule in spec.rules})

    def conversation(self, conversation_id: str) -> ConversationView:
        """One conversation to read, with the first step that went wrong marked. Production text is masked."""
        return view_conversation(self.project.spec, self.store, self.folder, conversation_id)

    def sections(self, probe: Probes = None) -> Report:
        """The customer report's sections, each of which shows itself in a notebook."""
        spec = self.project.spec
        return Report(spec, self.store, self.folder, self._probes(spec, probe))

    def report(
        self,
        audience: str | None = None,
        *,
        probe: Probes = None,
        output: str | PathLike[str] | None = None,
        notebook: str | PathLike[str] | None = None,
    ) -> Path:
        """Write the `engineer` (the default) or `customer` report on this run, as `Project.report` does."""
        return self.project.report(audience, run=self, probe=probe, output=output, notebook=notebook)

    def judge(self, spec: Spec, named: str | None) -> str | None:
        """The judge that may be sent this run's text. Production text goes only to one that is named for it."""
        if self._production:
            return named or spec.config.traces.judge
        return named or self._last_judge or spec.config.judge

    def grade(self, spec: Spec, judge: str | None, door: Door | None, graders: Graders | None = None) -> Self:
        """Grade and write `results.json`. With no `door` to models, only stored judgements are used."""
        paid = self.judge(spec, judge)
        judge, pay = paid or self._last_judge, bool(paid and door)
        grade_run(spec, self.store, self.folder, judge=judge, door=door, pay=pay, graders=graders)
        self.summary_written = write_results(self.store, self.folder, self.reports / "results.json")
        return self

    def refreshed(self, spec: Spec | None = None) -> Self:
        """Grade again, at no cost, if the rules or expectations have changed since the last grading."""
        spec = spec or self.project.spec
        if not Basis(spec, self.folder).is_current:
            check_names(spec, production=self._production)
            if not lags(self.folder):
                notice(f'The rules or expectations have changed, so the run "{self.run_id}" is graded again.')
            self.grade(spec, None, None)
        return self

    @property
    def _production(self) -> bool:
        return bool(self.folder.info["origin"] == "production")

    @property
    def _last_judge(self) -> str | None:
        return next(filter(None, [*self.folder.read(GRADINGS)["judge"], self.folder.info["judge"]]), None)

    def _probes(self, spec: Spec, probe: Probes) -> list[RunFolder]:
        """The probes' folders, with them and this run graded by today's rules."""
        if probe is None:
            careless = (run for run in self.store.runs() if run.info["careless"] and not self._production)
            kind = itemgetter("agent", "without_policy", "without_rule")
            folders = list({kind(run.info): run for run in careless}.values())
        else:
            named = probe if isinstance(probe, Sequence) and not isinstance(probe, str) else [probe]
            names = (each if isinstance(each, str) else each.run_id for each in named)
            folders = [self.store.run(name) for name in dict.fromkeys(names)]
        for folder in folders:
            if folder.info["origin"] == "production":
                raise InputError(
                    f'"{folder.run_id}" is an import of traces. A probe is a rehearsal of a careless agent.'
                )
            if folder.run_id == self.run_id and not folder.info["careless"]:
                raise InputError(
                    f'"{self.run_id}" cannot be its own probe. Rehearse a careless agent, and name that run.'
                )
        for folder in self.folder, *folders:
            Run(self.project, folder).refreshed(spec)
        return folders

    def _repr_html_(self) -> str:
        setbacks = self.scenarios.filter(pl.col("outcome") != "passed")
        return render("run", summary=self.summary, setbacks=setbacks)._repr_html_()

    def __repr__(self) -> str:
        return "\n".join(summary_lines(self.summary))


class HasRun(Protocol):
    """A run, or the result of `probe`."""

    run_id: str


Probes = HasRun | str | Sequence[HasRun | str] | None
