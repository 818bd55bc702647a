"""What is stale in the runs that speak for the project, and what redoing it would cost. Nothing is written."""

import json
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from datetime import UTC
from functools import cached_property
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, NamedTuple

import polars as pl

from runthrough.analyze.stale import Differences
from runthrough.errors import InputError
from runthrough.grade.aside import GradedAside, flips, judge_of
from runthrough.grade.basis import Basis, lags
from runthrough.rehearse.cast import is_model
from runthrough.rehearse.runner import write_plan
from runthrough.rehearse.tools import load_tools
from runthrough.shape.redo_carrying import carry
from runthrough.shape.status_replays import Replays
from runthrough.spec.flows import behind_the_map
from runthrough.spec.folder import Spec
from runthrough.store.folders import RunFolder, Store
from runthrough.store.generations import GRADED_BY
from runthrough.store.grade_tables import GRADINGS, RULES, SCORES
from runthrough.store.probe_tables import is_injected
from runthrough.store.run_tables import CONVERSATIONS, EVENTS, RUNS, USAGE
from runthrough.verify.validation import check_lineup

REDONE = ("regrade", "replay")
"""The actions that `redo` takes. `generate` and `mend` are the user's to take."""
WRITTEN = ("results.json", "customer-report.html", "report.html", "junit.xml", "summary.md")
"""The files under `reports/RUN/` that `redo` keeps up to date."""


class Row(NamedTuple):
    """`scenario_id` is null for a whole run. `cost` is in US dollars, by the last time; null where unknown.

    `pays` is whether a model is called for money, and `live` has the live tools that might run.
    """

    run_id: str
    scenario_id: str | None
    action: str
    why: str
    conversations: int
    cost: float | None = 0.0
    pays: bool = False
    live: Sequence[str] = ()


_COLUMNS: dict[str, Any] = dict.fromkeys(Row._fields, str)
_COLUMNS |= {"conversations": int, "cost": float, "pays": bool, "live": pl.List(pl.String)}


def status(rows: Iterable[Row]) -> pl.DataFrame:
    return pl.DataFrame([row._asdict() | {"live": list(row.live)} for row in rows], _COLUMNS)


def to_redo(rows: pl.DataFrame) -> pl.DataFrame:
    return rows.filter(pl.col("action").is_in(REDONE))


def current_runs(store: Store) -> list[RunFolder]:
    """Every import, and the latest rehearsal of each agent on each choice of scenarios. Earlier ones are history."""
    latest = {_kind(run): run for run in store.runs()}
    return sorted(latest.values(), key=is_injected)  # a probe is made from the others


def _kind(run: RunFolder) -> tuple[object, ...]:
    if run.info["origin"] == "production":
        return (run.run_id,)
    chosen = json.dumps(json.loads(run.info["settings"]).get("chosen"))
    return (*(run.info[key] for key in ("agent", "suite", "careless", "without_policy", "without_rule")), chosen)


class Stale:
    """What is stale in one run. With `again`, all of a rehearsal is. The rules must have been checked.

    A rehearsal that can no longer be played is refused, unless it is `aside`: then it must not hold up the others.
    """

    def __init__(self, spec: Spec, store: Store, run: RunFolder, *, again: bool = False, aside: bool = False) -> None:
        self.spec, self.store, self.run, self.again, self._aside = spec, store, run, again, aside
        self.production = run.info["origin"] == "production"
        self._judge, self._judge_is_paid = judge_of(spec, run)

    @cached_property
    def rows(self) -> list[Row]:
        """What `redo` does."""
        if self.fault or self.is_history:
            return []
        return self._of_results() or list(self._of_files())

    @cached_property
    def left(self) -> list[Row]:
        """What `redo` cannot do."""
        run_id = self.run.run_id
        if self.fault:
            return [Row(run_id, None, "mend", f"{self.fault} If the run is over, remove data/runs/{run_id}.", 0)]
        if self.production or self._aside:
            return []
        outrun = behind_the_map(self.spec, self.differences.settings.get("map"))
        return [Row(run_id, name, "generate", why, 0, None) for name, why in outrun]

    @cached_property
    def fault(self) -> str | None:
        """Why a rehearsal that is aside cannot be compared."""
        try:
            if self._aside and not self.production:
                _ = self.differences
        except InputError as error:
            return str(error)
        return None

    @property
    def is_history(self) -> bool:
        """Whether it is aside, and all of its scenarios are gone."""
        return self._aside and not (self.production or self.fault or is_injected(self.run) or self.differences.today)

    def _of_files(self) -> Iterator[Row]:
        """Reading a run may grade it again, and a process may be killed between grading and writing."""
        if not (grading := self.run.grading()):
            return
        # Copying a project moves the folder's time on, and a coarse file system moves the files' times back.
        graded = min(grading.path.stat().st_mtime, self.run.read(GRADINGS)["graded_at"][0].timestamp())
        files = (self.spec.root / "reports" / self.run.run_id / name for name in WRITTEN)
        if old := [file.name for file in files if file.is_file() and file.stat().st_mtime < graded]:
            yield Row(self.run.run_id, None, "regrade", f"written before its latest grading: {', '.join(old)}", 0)

    def _of_results(self) -> list[Row]:
        if self.production:
            return list(self._of_import())
        if is_injected(self.run):
            return list(self._of_probe())
        rows = [*self._replayed(), *self._regraded()]
        if not rows and (parts := self.differences.parts):
            why = f"the {' and '.join(parts)} changed, though no conversation is affected"
            rows.append(Row(self.run.run_id, None, "regrade", why, len(self.replays.kept)))
        return rows

    @cached_property
    def differences(self) -> Differences:
        found = Differences(self.spec, self.run)
        check_lineup(self.spec, found.lineup)
        for part in (part for part, change in found.parts.items() if change == "unreadable"):
            raise InputError(f'the {part} of the run "{self.run.run_id}" no longer loads: {found.faults[part]}')
        return found

    @cached_property
    def replays(self) -> Replays:
        return Replays(self.differences, again=self.again)

    @property
    def moves_on(self) -> bool:
        """Whether the rehearsal needs a new generation, and not just a new grading."""
        return bool(self.differences.parts or self.differences.scenarios or self.replays.why)

    @property
    def paid_judge(self) -> str | None:
        """The judge that redoing it would pay."""
        judged = (
            not self.production and row.action == "replay" and self._is_judged(row.scenario_id) for row in self.rows
        )
        asked = not is_injected(self.run) and (self._trial.unasked or any(judged))
        return self._judge if asked else None

    def _of_import(self) -> Iterator[Row]:
        unasked = self._trial.unasked
        if why := self._of_rules or ("the judge has yet to be asked" if unasked else None):
            count = self.run.height(CONVERSATIONS)
            yield Row(self.run.run_id, None, "regrade", why, count, None if unasked else 0, bool(unasked))

    def _of_probe(self) -> Iterator[Row]:
        count = self.run.height(CONVERSATIONS)
        if self.differences.parts.keys() & {"tools", "records", "clock"} or self.differences.scenarios:
            yield Row(self.run.run_id, None, "replay", "its mistakes need injecting again, which calls no agent", count)
        elif not self._basis.is_current:
            yield Row(self.run.run_id, None, "regrade", self._of_rules or "the ground truth has changed", count)

    def _replayed(self) -> Iterator[Row]:
        reasons = defaultdict(list)
        for (name, _), why in self.replays.why.items():
            reasons[name].append(why)
        for name in filter(reasons.get, self.differences.today):
            each, judged = self._prices.get(name, self._prices[None]), self._is_judged(name)
            cost = None if each is None or judged or self._spends_unseen else each * len(reasons[name])
            pays = judged or each != 0
            yield Row(self.run.run_id, name, "replay", reasons[name][0], len(reasons[name]), cost, pays, self._live)

    def _regraded(self) -> Iterator[Row]:
        differences, truths = self.differences, dict(self.run.read(GRADED_BY).iter_rows())
        kept = self.replays.played.filter(pl.col("conversation_id").is_in(self.replays.kept.implode()))
        unasked = set(kept.filter(pl.col("conversation_id").is_in(self._trial.unasked))["scenario_id"])
        for name, count in kept.group_by("scenario_id", maintain_order=True).len().iter_rows():
            reasons = {
                self._of_rules: True,
                "another version is now the one to play": name in differences.scenarios,
                "its ground truth has changed": truths.get(name) != self._basis.truths[name],
                "a verdict reads something that has changed": name in self._trial.flipped,
                "the judge has yet to be asked": name in unasked,
            }
            if why := next((why for why, holds in reasons.items() if why and holds), None):
                yield Row(self.run.run_id, name, "regrade", why, count, None if name in unasked else 0, name in unasked)
        for name in (name for name, change in differences.scenarios.items() if change == "removed"):
            yield Row(self.run.run_id, name, "regrade", "the scenario is gone, so its results leave the run", 0)

    @cached_property
    def _basis(self) -> Basis:
        return Basis(self.spec, self.run)

    @cached_property
    def _of_rules(self) -> str | None:
        """Why every conversation must be graded again."""
        if lags(self.run):
            return "it has conversations that were never graded"
        if self._basis.is_current:
            return None
        tables = self.run.read(RULES), self._basis.rules
        then, today = ({row[0]: row for row in rules.drop("run_id", "position").iter_rows()} for rules in tables)
        changes = [
            f'"{name}" has {"been removed" if name not in today else "changed" if name in then else "been added"}'
            for name in then | today
            if then.get(name) != today.get(name)
        ]
        if changes:
            return f"the rule {', '.join(changes[:3])}{f', and {len(changes) - 3} more' * (len(changes) > 3)}"
        if list(then) != list(today):
            return "the rules are in another order"
        same_truths = dict(self.run.read(GRADED_BY).iter_rows()) == self._basis.truths
        return "the knowledge documents have changed" if same_truths else None

    @cached_property
    def _trial(self) -> _Trial:
        """Grade aside what a redo would keep, where that alone can tell what it would change or cost."""
        moves = not self.production and self.moves_on and len(self.replays.kept) > 0
        asks = self._judge_is_paid and (
            not self._basis.is_current or "unknown" in self.run.read(SCORES, "verdict")["verdict"]
        )
        if not (asks or (moves and (self._judge_is_paid or self.differences.parts))):
            return _Trial(set(), set())
        with TemporaryDirectory() as folder:
            run = self._carried(Path(folder, "run")) if moves else self.run
            aside = GradedAside(self.spec, self.store, run, Path(folder), self._judge)
            flipped = flips(self.store, self.run, aside)
        if moves:
            flipped = flipped.filter(pl.col("conversation_id").is_in(self.replays.kept.implode()))
        return _Trial(set(flipped["scenario_id"]) if moves else set(), aside.unasked if self._judge_is_paid else set())

    def _carried(self, path: Path) -> RunFolder:
        path.mkdir()
        run, differences = RunFolder(path), self.differences
        run.write(RUNS, RUNS.frame([self.run.info | {"now": differences.now.astimezone(UTC)}]))
        write_plan(run, self.run.run_id, self.spec, differences.lineup, differences.options.k)
        carry(self.run, run, self.replays.kept)
        return run

    @cached_property
    def _prices(self) -> dict[str | None, float | None]:
        """What the models of one conversation cost last time: by scenario, and under None over the whole run."""
        if not (is_model(self.differences.agent) or self.run.info["caller"]):
            return {None: 0}
        known = pl.col("cost").is_not_null().all()
        spent = self.run.read(USAGE).group_by("conversation_id").agg(pl.when(known).then(pl.col("cost").sum()))
        whole = self.run.read(CONVERSATIONS, "conversation_id", "scenario_id", "lost_end").filter(~pl.col("lost_end"))
        spent, mean = whole.join(spent, on="conversation_id"), pl.when(known).then(pl.col("cost").mean())
        return dict(spent.group_by("scenario_id").agg(mean).iter_rows()) | {None: spent.select(mean).item()}

    @property
    def _spends_unseen(self) -> bool:
        """The user's own code or server may call a model that is never reported."""
        agent = self.differences.agent
        return not (is_model(agent) or agent in ("noop", "reference") or agent.startswith("scripted:"))

    def _is_judged(self, name: str | None) -> bool:
        scenario = self.differences.today[name or ""].scenario
        asks = (r.judge or r.secret or any(each.ask for each in r.bindings.values()) for r in self.spec.rules)
        return self._judge_is_paid and any([*asks, *scenario.questions, *(item.judge for item in scenario.expect)])

    @cached_property
    def _live(self) -> list[str]:
        """An agent that is played again may call any tool, and only its own code can answer one that is not here."""
        if self.differences.agent in ("noop", "reference"):
            return []
        toolbox, offered = load_tools(self.spec), json.loads(self.run.info["tools"] or "[]")
        offered += [name for each in self._basis.scenarios.values() for name in each.recorded]
        calls = self.run.read(EVENTS, "kind", "tool", "error", "history").filter(kind="tool_call")
        answered = set(calls.filter(pl.col("error").is_null(), pl.col("history").is_null())["tool"])
        return sorted({name for name, tool in toolbox.items() if tool.live} | (answered - {*offered, *toolbox}))


class _Trial(NamedTuple):
    """The scenarios with a verdict that would change, and the conversations that the judge would be asked about."""

    flipped: set[str]
    unasked: set[str]
