"""The rule workbench: type a condition, see which stored conversations it would break, and save it."""

from pathlib import Path
from typing import Any, get_args

import polars as pl

from runthrough.analyze.explore_trial import Trial, try_rule, with_only
from runthrough.analyze.procedure import procedure_coverage
from runthrough.errors import InputError
from runthrough.present.display import Html, render
from runthrough.present.widgets import rule_form
from runthrough.present.widgets.panel import Panel, Regions, one_of
from runthrough.present.widgets.reading import browse
from runthrough.present.widgets.source import Source
from runthrough.rehearse.tools import load_tools
from runthrough.spec.rules import Rule, Severity
from runthrough.store.folders import RunFolder
from runthrough.store.probe_tables import is_injected
from runthrough.verify.wiring import check_rules

SAMPLE = 2_000
"""About how many conversations of a run each keystroke tries."""
_RUNS = 4
_SCORES = pl.Schema({"run_id": pl.String, "conversation_id": pl.String, "verdict": pl.String, "seq": pl.Int64})


class Workbench(Panel):
    """`frame` has the verdict of each conversation that the condition checked. Only `save` writes anything."""

    RESETS = dict.fromkeys(("run", *rule_form.CONDITION), ("at", "everything"))

    def __init__(self, source: Source, rule: str | None, run: str | None) -> None:
        self._source, self.frame = source, _SCORES.to_frame()
        self._tried: tuple[object, list[Trial]] = None, []
        self._form: tuple[Html, Html] | None = None
        self._said: Html | None = None
        defaults = rule_form.EMPTY | {"rule": "", "run": "", "everything": False, "at": 0}
        super().__init__(defaults, rule=rule or "", run=run or "")

    def select(self, **changes: Any) -> Workbench:
        """As the controls do: `on`, `bindings`, `when` and `must` are the condition, and `rule` starts from one."""
        self._said = None
        if "rule" in changes:
            rules = {rule.id: rule for rule in self._source.spec.rules if rule.must}
            name = one_of(changes["rule"], list(rules), "rule with a condition")
            changes = (rule_form.filled(rules[name]) if name else rule_form.EMPTY) | changes
        self._form = None
        return super().select(**changes)

    def save(self, **changes: Any) -> Path:
        """Add the rule, or change the one that it started from if the `id` is the same. Returns the file."""
        self.select(**changes)
        self._checked()
        file = rule_form.save(self._source.spec, self.choices)
        self.choices["rule"] = self.choices["id"].strip()
        name = file.relative_to(self._source.root).as_posix()
        self._said, self._form = render("widgets/saved", rule=self.choices["rule"], file=name), None
        self._show(self._draw())
        return file

    def _asked(self, changes: dict[str, Any]) -> None:
        if changes.pop("save", False):
            try:
                self.save(**changes)
            except InputError as error:
                self._said = render("widgets/problem", problem=f"Not saved: {rule_form.problem(error)}")
                self._show(self._draw())
        elif "rule" in changes:
            self.select(**changes)
        else:
            # The form is in the hands of whoever is typing, so it is not drawn again.
            self._said = None
            super().select(**changes)

    def _draw(self) -> Regions:
        runs, opened = self._runs(), None
        self.frame = _SCORES.to_frame()
        if not self.choices["must"].strip():
            found = render("widgets/tried", trials=None)
        else:
            try:
                found, opened = self._results(self._checked(), runs)
            except InputError as error:
                found = render("widgets/problem", problem=rule_form.problem(error))
        controls, saving = self._forms()
        return {"controls": controls, "found": found, "saving": saving, "said": self._said, "opened": opened}

    def _forms(self) -> tuple[Html, Html]:
        if self._form is None:
            spec = self._source.spec
            tools = {*load_tools(spec).names, *(tool for rule in spec.rules for tool in rule.tool)}
            sentences = procedure_coverage(spec).sort(pl.col("status") != "no_rule", maintain_order=True)
            controls = render(
                "widgets/workbench_controls",
                chosen=self.choices,
                rules=[rule.id for rule in spec.rules if rule.must],
                runs=self._source.run_choices(),
                places=[*sorted(tools), *rule_form.EACH],
            )
            saving = render(
                "widgets/workbench_saving", chosen=self.choices, severities=get_args(Severity), sentences=sentences
            )
            self._form = controls, saving
        return self._form

    def _checked(self) -> Rule:
        rule = rule_form.trial_rule(self.choices)
        check_rules(with_only(self._source.spec, rule), production=False)
        return rule

    def _runs(self) -> list[RunFolder]:
        """The run chosen, else the latest import and the latest rehearsal of each agent."""
        store = self._source.store
        if self.choices["run"]:
            return [store.run(self.choices["run"])]
        kinds = {(run.info["agent"], run.info["careless"]): run for run in store.runs() if not is_injected(run)}
        return sorted(kinds.values(), key=lambda run: run.info["started_at"])[-_RUNS:]

    def _results(self, rule: Rule, runs: list[RunFolder]) -> tuple[Html, Html | None]:
        source, about = self._source, None if self.choices["everything"] else SAMPLE
        key = [self.choices[name] for name in ("rule", *rule_form.CONDITION)], [run.run_id for run in runs], about
        if key != self._tried[0]:
            self._tried = key, [try_rule(source.spec, source.store, run, rule, about=about) for run in runs]
        if not (trials := self._tried[1]):
            return render("widgets/tried", trials=[]), None
        scores = [trial.scores for trial in trials]
        counts = [dict(each["verdict"].value_counts().iter_rows()) for each in scores]
        rows = pl.concat(scores).sort("verdict", maintain_order=True)
        self.frame = rows.select(_SCORES.names()).cast(_SCORES)
        checks = pl.concat(trial.checks for trial in trials)
        title = "Where it applies"
        opened = browse(source, rows, self.choices["at"], title=title, rule_id=rule.id, trial=(rule, checks))
        return render("widgets/tried", trials=list(zip(trials, counts, strict=True))), opened if rows.height else None
