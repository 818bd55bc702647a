"""Playing variants of a scenario in a scratch store, within a budget."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import polars as pl

from runthrough.grade.runs import grade_run
from runthrough.llm.door import Door
from runthrough.rehearse.options import RunOptions
from runthrough.rehearse.runner import play_run
from runthrough.spec.fixtures import with_scenarios
from runthrough.spec.folder import Spec
from runthrough.spec.scenarios import Scenario
from runthrough.spec.yaml import Place
from runthrough.store.folders import RunFolder, Store
from runthrough.store.views import query

Item = dict[str, Any]
"""A scenario as YAML has it."""


@dataclass(frozen=True)
class Seen:
    """One conversation of a scenario: its row of `results`, and its rows of three more tables."""

    item: Item
    result: dict[str, Any]
    events: pl.DataFrame
    changes: pl.DataFrame
    scores: pl.DataFrame

    @classmethod
    def read(cls, store: Store, run: RunFolder, conversations: Sequence[tuple[Item, dict[str, Any]]]) -> list[Seen]:
        """Each is given as its scenario and its result."""
        ids = [result["conversation_id"] for _, result in conversations]
        sql = "from {} where list_contains(?::varchar[], conversation_id) order by seq"
        tables = [query(store, sql.format(name), [ids], runs=[run]) for name in ("events", "changes", "scores")]
        return [
            cls(item, result, *(table.filter(pl.col("conversation_id").eq_missing(id)) for table in tables))
            for (item, result), id in zip(conversations, ids, strict=True)
        ]

    def broke_at(self, rule: str) -> int | None:
        return next(iter(self.scores.filter(rule_id=rule, verdict="broken")["seq"]), None)


class Trials:
    """Plays the agent of `options` at most `most` times. `spent` says that a budget ran out before the work did."""

    def __init__(self, spec: Spec, store: Store, options: RunOptions, door: Door, most: int) -> None:
        self.spec, self.store, self.options, self.door, self.most = spec, store, options, door, most
        self.plays, self.spent = 0, False

    def breaking(self, rule: str, items: Sequence[Item], *, caller: str = "scripted", spare: int = 0) -> list[Seen]:
        """Those in which the agent broke the rule. `spare` plays are left for later."""
        room = 0 if self.spent and spare else max(0, self.most - spare - self.plays)
        self.spent |= len(items) > room
        seen = self.play(items[:room], replace(self.options, caller=caller))
        self.plays += len(seen)
        self.spent |= any(each.result["failure_kind"] == "budget" for each in seen)
        return [each for each in seen if each.broke_at(rule) is not None]

    def play(self, items: Sequence[Item], options: RunOptions) -> list[Seen]:
        if not items:
            return []
        named = {f"{item['id']}-try-{number}": item for number, item in enumerate(items)}
        scenarios = [Scenario.parse(item | {"id": name}, Place(item["id"])) for name, item in named.items()]
        spec = with_scenarios(self.spec, scenarios)
        run = play_run(spec, self.store, options, door=self.door)
        grade_run(spec, self.store, run, judge=options.judge, door=self.door)
        results = {row["scenario_id"]: row for row in query(self.store, "from results", runs=[run]).to_dicts()}
        return Seen.read(self.store, run, [(item, results[name]) for name, item in named.items()])
