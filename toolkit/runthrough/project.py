"""`Project`, which wires the rooms together. Each loads when it is first used, to keep start-up quick."""

from collections.abc import Sequence
from pathlib import Path

import polars as pl

from runthrough.errors import InputError
from runthrough.progress import notice
from runthrough.run import Run
from runthrough.spec.folder import Spec
from runthrough.store import judge_tables
from runthrough.store.folders import RunFolder, Store
from runthrough.store.views import query
from runthrough.verbs.base import AnyPath
from runthrough.verbs.changing import Changing
from runthrough.verbs.drafting import Drafting
from runthrough.verbs.exploring import Exploring
from runthrough.verbs.golden import Golden
from runthrough.verbs.proving import Proving
from runthrough.verbs.reporting import Reporting
from runthrough.verbs.scanning import Scanning
from runthrough.verbs.shaping import Shaping
lazy from runthrough.analyze import agreement
lazy from runthrough.analyze.coverage import unseen_tools_warning
lazy from runthrough.analyze.failures import imports
lazy from runthrough.analyze.failures.judged import ask_judge
lazy from runthrough.analyze.procedure import procedure_coverage
lazy from runthrough.author.replay import replay_failures
lazy from runthrough.author.replay_rules import add_draft_rules, draft_rules
lazy from runthrough.cluster import machines
lazy from runthrough.grade.basis import lags
lazy from runthrough.grade.judging.labels import import_labels, sample_labels
lazy from runthrough.present.failures import ProductionFailures
lazy from runthrough.rehearse.journal import recover
lazy from runthrough.rehearse.lineup import line_up, suite_agent, suite_named
lazy from runthrough.rehearse.options import RunOptions
lazy from runthrough.rehearse.runner import play_run, resume_run
lazy from runthrough.spec.edit import as_yaml
lazy from runthrough.traces.importer import import_traces
lazy from runthrough.traces.sources import Sources
lazy from runthrough.verify.lint import lint
lazy from runthrough.verify.validation import check_lineup
lazy from runthrough.verify.wiring import check_rules


class Project(Scanning, Drafting, Golden, Proving, Changing, Shaping, Exploring, Reporting):
    """A folder with a `runthrough.yaml`. Its files are read afresh by each call, so edits take effect at once."""

    def __init__(self, root: AnyPath = ".") -> None:
        self.root = Spec(Path(root).expanduser()).root
        self.store = Store(self.root / "data")

    @property
    def spec(self) -> Spec:
        """The project's files as they are now."""
        return Spec(self.root)

    def lint(self) -> pl.DataFrame:
        """What is wrong with the suite itself, errors first. It calls no model and stores nothing."""
        return lint(self.spec)

    def rehearse(
        self,
        agent: str | None = None,
        *,
        k: int = 1,
        name: str | None = None,
        scenarios: Sequence[str] | None = None,
        suite: str | None = None,
        drafts: bool = False,
        careless: bool = False,
        without_policy: bool = False,
        without_rule: str | None = None,
        caller: str | None = None,
        judge: str | None = None,
        concurrency: int | None = None,
        budget: float | None = None,
        timeout: float | None = None,
        max_turns: int | None = None,
        agent_version: str | None = None,
        cluster: str | None = None,
    ) -> Run:
        """Play each scenario `k` times against the agent, and grade what happened.

        A scenario that has a published version plays that, unless `drafts` is set or `scenarios` names it as `ID@N`.
        `cluster` is the address of a dask scheduler whose workers do the work, or `local`.
        """
        spec = self.spec
        group = None if suite is None else suite_named(spec, suite)
        options = RunOptions(
            agent=suite_agent(spec, group, agent, careless=careless) if group else agent,
            k=k,
            name=name,
            scenarios=[scenarios] if isinstance(scenarios, str) else scenarios,
            careless=careless,
            without_policy=without_policy,
            without_rule=without_rule,
            caller=caller,
            judge=judge,
            concurrency=concurrency,
            budget=budget,
            timeout=timeout,
            max_turns=max_turns,
            agent_version=agent_version,
        )
        check_rules(spec, production=False)
        lineup = line_up(spec, options.scenarios, suite=group, drafts=drafts)
        check_lineup(spec, lineup)
        with machines(cluster, spec, self.store, budget) as using:
            using.door.preflight(judge or spec.config.judge)
            played = play_run(spec, self.store, options, door=using.door, lineup=lineup, players=using.players)
            return Run(self, played).grade(spec, judge, using.door, using.graders)

    def resume(
        self,
        run: str,
        *,
        agent: str | None = None,
        judge: str | None = None,
        concurrency: int | None = None,
        budget: float | None = None,
        timeout: float | None = None,
        cluster: str | None = None,
    ) -> Run:
        """Play what a stopped rehearsal has left, each conversation once."""
        spec, stopped = self.spec, self.run(run).refreshed()
        with machines(cluster, spec, self.store, budget) as using:
            using.door.preflight(stopped.judge(spec, judge))
            resume_run(
                spec,
                self.store,
                run,
                agent=agent,
                concurrency=concurrency,
                timeout=timeout,
                door=using.door,
                players=using.players,
            )
            return stopped.grade(spec, judge, using.door, using.graders)

    def import_traces(
        self,
        sources: Sources,
        *,
        name: str | None = None,
        judge: str | None = None,
        budget: float | None = None,
        cluster: str | None = None,
    ) -> Run:
        """Import and grade production traces: files, folders, globs or a frame. `run.imported` says what was read.

        Their text goes to no model but `judge`, or `traces.judge` in `runthrough.yaml`.
        """
        spec = self.spec
        check_rules(spec, production=True)
        with machines(cluster, spec, self.store, budget) as using:
            using.door.preflight(judge or spec.config.traces.judge)
            imported = import_traces(spec, self.store, sources, name=name, elsewhere=using.readers)
            run = Run(self, self.store.run(imported.run_id), imported)
            run.grade(spec, judge, using.door, using.graders) if imported.added or judge else run.refreshed()
        if warning := unseen_tools_warning(spec, self.store, run.folder):
            notice(warning)
        return run

    def failures(
        self, run: str | None = None, *, judge: str | None = None, budget: float | None = None
    ) -> ProductionFailures:
        """The distinct failures in every import, or in one, by today's rules.

        A `judge` also reads each conversation, masked, for what no rule sees. What it finds is kept.
        """
        spec = self.spec
        folders = [Run(self, folder).refreshed(spec).folder for folder in imports(self.store, run)]
        if judge:
            ask_judge(spec, self.store, folders, judge, budget)
        return ProductionFailures(spec, self.store, folders)

    def draft_rules(self, failure: str | None = None, *, run: str | None = None) -> str:
        """A draft rule, as YAML, for each production failure that no rule catches. Nothing is added."""
        return as_yaml(draft_rules(self.failures(run).where(failure=failure)))

    def replay(
        self,
        failure: str | None = None,
        *,
        run: str | None = None,
        add_rules: bool = False,
        limit: int = 25,
        judge: str | None = None,
        budget: float | None = None,
    ) -> ProductionFailures:
        """Add a validated draft scenario for that failure, or for each until the suite holds `limit` replays.

        `add_rules` first adds the `draft_rules`. Only `judge`, or `traces.judge`, validates replays of judge rules.
        """
        if add_rules:
            add_draft_rules(self.failures(run).where(failure=failure))
        replay_failures(self.failures(run), only=failure, limit=limit, judge=judge, budget=budget)
        return self.failures(run).where(failure=failure)

    def run(self, name: str | None = None) -> Run:
        """The run of that name. By default the latest rehearsal that is not careless, else the latest import."""
        self._settle()
        if name is not None:
            return Run(self, self.store.run(name))
        if not self.store.folders():
            raise InputError("the project has no runs yet. Rehearse an agent (runthrough run) or import traces first.")
        if not (runs := self.store.real_runs()):
            raise InputError("the project has only careless runs. Name one with --run, or rehearse the real agent.")
        return Run(self, [*runs, *(run for run in runs if run.info["origin"] == "rehearsal")][-1])

    @property
    def runs(self) -> pl.DataFrame:
        return self.sql("select * from runs order by started_at")

    def sql(self, sql: str, params: Sequence[object] | None = None) -> pl.DataFrame:
        """Query the project's tables with DuckDB. `params` fill each `?`."""
        self._settle()
        return self.query(sql, params)

    def query(
        self, sql: str, params: Sequence[object] | None = None, *, runs: Sequence[RunFolder] | None = None
    ) -> pl.DataFrame:
        spec = self.spec
        computed = {
            "procedure_coverage": lambda: procedure_coverage(spec),
            "failures": lambda: self.failures(runs[0].run_id if runs else None).frame,
            "judgements": lambda: judge_tables.read(self.store, judge_tables.JUDGEMENTS),
            "labels": lambda: judge_tables.standing(self.store, judge_tables.LABELS),
        }
        return query(
            self.store, sql, params, runs=runs, computed=computed | self._tables(), timezone=spec.config.timezone
        )

    def sample_labels(
        self, file: AnyPath, *, n: int = 30, run: str | None = None, rule: str | None = None
    ) -> pl.DataFrame:
        """Write some of the judge's questions, without its answers, to a CSV file for a person to label."""
        return sample_labels(self.spec, self.store, Path(file), n=n, run_id=run, rule_id=rule)

    def import_labels(self, file: AnyPath) -> pl.DataFrame:
        return import_labels(self.store, Path(file))

    def agreement(self, *, disagreements: bool = False) -> pl.DataFrame:
        """How far each judge agrees with the labels, or each question on which it does not."""
        return (agreement.disagreements if disagreements else agreement.agreement)(self.store)

    def _settle(self) -> None:
        """Grade whatever a process that was killed, or is still playing, has recorded and not graded."""
        recover(self.store)
        for folder in filter(lags, self.store.folders()):
            Run(self, folder).refreshed()

    def __repr__(self) -> str:
        return f"<Project {self.root}>"
