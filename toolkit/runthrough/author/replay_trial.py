"""Validating draft replays: the recorded mistake is played, and must fail each as it failed in production."""

import copy
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from runthrough.author.replay_draft import Draft, Item, is_about_order
from runthrough.grade.runs import grade_run
from runthrough.llm.door import Door
from runthrough.rehearse.options import RunOptions
from runthrough.rehearse.runner import play_run
from runthrough.spec.folder import Spec
from runthrough.spec.scenarios import Scenario
from runthrough.spec.yaml import Place
from runthrough.store.folders import Store
from runthrough.store.views import query
from runthrough.verify.shrink_scenario import DEALT_WITH

_SCORES = """
select scenario_id, failure, rule_id, verdict, why
from conversations left join scores using (conversation_id)
"""


@dataclass(frozen=True)
class Trials:
    """`judge` is the model that the user named for production text, if any."""

    spec: Spec
    judge: str | None
    door: Door

    def validate(self, drafts: Sequence[Draft]) -> list[Item | str]:
        """For each draft, the finished scenario or why it does not stand. No live tool is run."""
        trying = copy.copy(self.spec)
        trying.scenarios = [Scenario.parse(each.with_mistake(), Place(each.scenario["id"])) for each in drafts]
        with TemporaryDirectory() as folder:
            store = Store(Path(folder))
            run = play_run(trying, store, RunOptions(agent="reference", caller="scripted"))
            grade_run(trying, store, run, judge=self.judge, door=self.door)
            scores = query(store, _SCORES)
        return [self._settle(draft, scores.filter(scenario_id=draft.scenario["id"])) for draft in drafts]

    def _settle(self, draft: Draft, scores: pl.DataFrame) -> Item | str:
        if failure := scores["failure"][0]:
            return draft.masker.text(f"the recorded mistake could not be played to its end: {failure}")
        verdicts = dict(scores.select("rule_id", "verdict").iter_rows())

        def verdict_of(item: Item) -> str | None:
            return verdicts.get(f"expect:{draft.offered.index(item) + 1}")

        if draft.remedy:
            missed = verdict_of(draft.remedy) == "broken"
            return draft.finished(draft.remedy) if missed else "the recorded mistake meets the scenario's expectation"
        if not any(verdicts.get(name) == "broken" for name in draft.rules):
            name = draft.rules[0]
            why = next(iter(scores.filter(rule_id=name)["why"]), None)
            found = {"kept": "kept", "unknown": f"unknown ({why})", None: "not checked"}[verdicts.get(name)]
            return draft.masker.text(f"in the rebuilt world the recorded mistake leaves {name} {found}")
        broken = [rule for rule in self.spec.rules if rule.hard and verdicts.get(rule.id) == "broken"]
        if draft.action and verdict_of(draft.action) == "kept" and all(map(is_about_order, broken)):
            return draft.finished(draft.action)
        return draft.finished(draft.lookup if draft.lookup and verdict_of(draft.lookup) == "kept" else DEALT_WITH)
