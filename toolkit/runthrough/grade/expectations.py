"""A scenario's `expect` items, over the conversations that ran to their end."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from functools import cache, cached_property
from typing import Any

import polars as pl

from runthrough.grade.batch import Batch
from runthrough.grade.check import Asking
from runthrough.grade.endings import Touched, ending
from runthrough.grade.event_names import COLUMNS
from runthrough.grade.matching import Match, Matches, Test, call_scope, match_calls, record_scope
from runthrough.grade.matching_shapes import check_compiles
from runthrough.grade.planted import answer_verdict, for_the_judge
from runthrough.grade.questions import Decider
from runthrough.grade.record_expectations import RecordMatches, Verdict, counted, stray_changes
from runthrough.grade.rule_query import written_at
from runthrough.grade.same_as import Effects, differences, effects
from runthrough.grade.spellings import says
from runthrough.rehearse.values import from_json
from runthrough.spec.expectations import Expectation
from runthrough.spec.folder import Spec
from runthrough.spec.hashes import digest
from runthrough.spec.scenarios import Scenario
lazy from runthrough.rehearse.reference import replay

STRAY = "expect:changes"
_COLUMNS = pl.Schema(
    {"c": pl.UInt32, "rule_id": pl.String, "rule_hash": pl.String, "held": pl.Boolean, "why": pl.String}
)


def compile_expectations(scenario: Scenario) -> None:
    """Refuse, by file and line, a condition of the scenario that does not compile."""
    for index, item in enumerate(scenario.expect):
        for key in "where", "must":
            if (text := getattr(item, key)) is not None:
                with written_at(scenario.place.at("expect", index, key), key):
                    check_compiles(text, record_scope if item.records else call_scope)


class Expectations:
    """Gives a row for each item or planted question and conversation, and one for changes that no item accounts for."""

    def __init__(self, spec: Spec, batch: Batch, scenarios: Mapping[str, Scenario], seeds: pl.DataFrame) -> None:
        self.spec, self.batch = spec, batch
        self.finished = batch.conversations.filter(pl.col("failure_kind").is_null())
        self.scenarios = {name: scenarios[name] for name in self.finished["scenario_id"].unique()}
        self.items = [item for scenario in self.scenarios.values() for item in scenario.expect]
        self.seeds = seeds
        changes = _grouped(batch.changes, "seq", "records", "key", "before", "after")
        self.endings = defaultdict(tuple, {c: ending(rows) for c, rows in changes.items()})
        # Trials of a scenario mostly end alike.
        self._on_records = cache(self._record_verdicts)
        self._reference = cache(self._reference_effects)

    def check(self, judge: Decider) -> pl.DataFrame:
        hashes = {
            name: [*(digest(item) for item in scenario.expect), digest(scenario.expect)]
            for name, scenario in self.scenarios.items()
        }
        rows, judged, questions = [], [], []
        for conversation in self.finished.select("c", "conversation_id", "scenario_id", "lost_end").iter_rows(
            named=True
        ):
            c, name = conversation["c"], conversation["scenario_id"]
            scenario, on_records = self.scenarios[name], self._on_records(name, self.endings[c])
            for index, item in enumerate(scenario.expect):
                row = c, f"expect:{index + 1}", hashes[name][index]
                if item.judge is None:
                    rows.append((*row, *(on_records.get(index) or self._verdict(item, scenario, c))))
                else:
                    judged.append(row)
                    whole = len(self.batch.transcript(c))
                    questions += Asking(self.batch, "expectation", row[1]).about(conversation, item.judge, [whole])
            for index, planted in enumerate(scenario.questions):
                row, events = (c, f"question:{index + 1}", digest(planted)), self.batch.transcript(c)
                if settled := answer_verdict(planted, scenario.questions, events):
                    rows.append((*row, *settled))
                else:
                    judged.append(row)
                    asking = Asking(self.batch, "expectation", row[1])
                    questions += asking.about(conversation, for_the_judge(planted), [len(events)])
            if -1 in on_records:
                rows.append((c, STRAY, hashes[name][-1], *on_records[-1]))
        for row, answer in zip(judged, judge.decide(questions), strict=True):
            rows.append((*row, answer.value, None if answer.value else answer.why))
        return pl.DataFrame(rows, schema=_COLUMNS, orient="row")

    def _record_verdicts(self, name: str, touched: tuple[Touched, ...]) -> dict[int, Verdict]:
        """The verdicts of the scenario's `records` items by index, and at -1 that of its stray changes, if any."""
        items = self.scenarios[name].expect
        verdicts = {
            index: self._tables[item.records].verdict(item, [each for each in touched if each.records == item.records])
            for index, item in enumerate(items)
            if item.records
        }
        if self.scenarios[name].other_changes == "allowed":
            return verdicts
        if not any(item.same_as for item in items) and (stray := stray_changes(items, touched, self._tables))[1]:
            verdicts[-1] = stray
        return verdicts

    def _verdict(self, item: Expectation, scenario: Scenario, c: int) -> Verdict:
        if item.says is not None:
            held = any(says(text or "", item.says) for (text,) in self._said[c])
            return held, None if held else f'the agent never said "{item.says}"'
        if item.calls is not None:
            calls = [index for tool, index in self._calls[c] if tool in item.calls]
            found = [Match(True, True, None)] * len(calls)
            if item.where is not None:
                matches = self._call_matches[Test(item.where)]
                found = [matches[index] for index in calls if index in matches]
            doubts = [each.why for each in found if not each.sure]
            what = f"successful calls of {' or '.join(item.calls)}" + (
                f" where {item.where.strip()}" if item.where else ""
            )
            return counted(len(found) - len(doubts), len(doubts), item.count, what=what, doubt=next(iter(doubts), None))
        wanted = self._reference(scenario.id)
        if isinstance(wanted, str):
            return None, f"the reference cannot be replayed: {wanted}"
        arguments = {event.seq: event.args for event in self.batch.transcript(c)}
        difference = differences(effects(self.endings[c], arguments, self.spec.config), wanted)
        return difference is None, difference

    def _reference_effects(self, name: str) -> Effects | str:
        played = replay(self.spec, self.scenarios[name], self._parsed_seeds, self.batch.run["now"])
        failed = (f"{event.tool} failed: {event.error}" for event in played.events if event.error and not event.history)
        if problem := played.failure or (None if self.scenarios[name].faults else next(failed, None)):
            return problem
        touched = ending((each.seq, each.records, each.key, each.before, each.after) for each in played.changes)
        return effects(touched, {event.seq: event.args for event in played.events}, self.spec.config)

    @cached_property
    def _parsed_seeds(self) -> dict[str, dict[str, Any]]:
        tables = {name: self.seeds.filter(records=name) for name in self.seeds["records"].unique()}
        return {name: dict(zip(own["key"], map(from_json, own["value"]), strict=True)) for name, own in tables.items()}

    @cached_property
    def _tables(self) -> dict[str, RecordMatches]:
        def states(name: str) -> Iterator[str]:
            records = (record for touched in self.endings.values() for record in touched if record.records == name)
            return (state for record in records for state in (record.start, record.end) if state is not None)

        return {
            name: RecordMatches(
                self.batch.connection,
                self.seeds.filter(records=name),
                states(name),
                [item for item in self.items if item.records == name],
                self.batch.run["now"],
            )
            for name in {item.records for item in self.items if item.records}
        }

    @cached_property
    def _said(self) -> dict[int, list[Any]]:
        return _grouped(self.batch.events.filter(kind="agent", history=False), "text")

    @cached_property
    def _successes(self) -> pl.DataFrame:
        succeeded = pl.col("error").is_null() & pl.col("answered_at").is_not_null()
        return self.batch.events.filter(succeeded, kind="tool_call", history=False)

    @cached_property
    def _distinct_calls(self) -> pl.DataFrame:
        return self._successes.select(*COLUMNS, "now").unique(maintain_order=True)

    @cached_property
    def _calls(self) -> dict[int, list[Any]]:
        distinct = self._distinct_calls.with_row_index()
        return _grouped(self._successes.join(distinct, on=COLUMNS, nulls_equal=True), "tool", "index")

    @cached_property
    def _call_matches(self) -> Matches:
        wanted: dict[Test, set[int]] = defaultdict(set)
        for c, name in self.finished.select("c", "scenario_id").iter_rows():
            for item in self.scenarios[name].expect:
                if item.calls and item.where is not None:
                    wanted[Test(item.where)].update(index for tool, index in self._calls[c] if tool in item.calls)
        return match_calls(self.batch.connection, self._distinct_calls, wanted)


def _grouped(frame: pl.DataFrame, *columns: str) -> dict[int, list[Any]]:
    grouped = defaultdict(list)
    for row in frame.select("c", *columns).iter_rows():
        grouped[row[0]].append(row[1:])
    return grouped
