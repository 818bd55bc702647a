"""`{records, where, must, count}`, and the changes that no expectation accounts for."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from datetime import datetime
from functools import cache

import duckdb
import polars as pl

from runthrough.conditions.parse import names_in
from runthrough.errors import did_you_mean
from runthrough.grade.endings import Touched, parsed, show
from runthrough.grade.matching import Match, Test, match_records
from runthrough.rehearse.values import from_json
from runthrough.spec.expectations import Expectation
from runthrough.spec.keys import key_label

Verdict = tuple[bool | None, str | None]


def counted(sure: int, unsure: int, wanted: int | None, *, what: str, doubt: str | None) -> Verdict:
    """Whether `sure` matches, and perhaps `unsure` more, are the `wanted` number (by default at least one)."""
    if (sure > 0) if wanted is None else (sure == wanted and not unsure):
        return True, None
    if sure + unsure >= (1 if wanted is None else wanted) and (wanted is None or sure <= wanted):
        return None, f"cannot count {what}: {doubt}"
    return False, f"{what}: expected {'at least 1' if wanted is None else wanted}, found {sure}"


class RecordMatches:
    """The expectations on one table, tried once on each distinct state of a record, seeded or changed."""

    def __init__(
        self,
        connection: duckdb.DuckDBPyConnection,
        seeds: pl.DataFrame,
        states: Iterable[str],
        items: Sequence[Expectation],
        now: datetime,
    ) -> None:
        self.keys = seeds["key"].to_list()
        self.seeds = {key: index for index, key in enumerate(self.keys)}
        self.states = {state: index for index, state in enumerate(dict.fromkeys(states), len(seeds))}
        rows = pl.concat([seeds["value"], pl.Series(list(self.states), dtype=pl.String)]).to_frame("record")
        tests = (Test(item.where, item.must) for item in items)
        self.matches = match_records(connection, rows.with_columns(now=now), tests)
        self.fields: set[str] = set().union(*map(from_json, seeds["value"]))
        self._seeded = cache(self._tally_seeds)

    def verdict(self, item: Expectation, touched: Sequence[Touched]) -> Verdict:
        test = Test(item.where, item.must)
        fields = self.fields.union(*(parsed(state) for record in touched for state in (record.start, record.end)))
        # A misspelt field would match nothing, which `count: 0` would take for success.
        for name in sorted(named_fields(item) - fields) if fields else ():
            return None, f'no record of {item.records} has a field "{name}".{did_you_mean(name, fields)}'
        matches, gone = self.matches[test], {self.seeds.get(record.key) for record in touched}
        ended = [(record.key, found) for record in touched if (found := self._match(test, record.end))]
        tally = self._seeded(test) + Counter(_kind(found) for _, found in ended)
        tally -= Counter(_kind(matches[index]) for index in gone if index in matches)

        def first(*kinds: str) -> str | None:
            seeded = ((self.keys[n], found) for n, found in matches.items() if n < len(self.keys) and n not in gone)
            key, found = next(pair for pairs in (ended, seeded) for pair in pairs if _kind(pair[1]) in kinds)
            return f"{item.records} {key_label(key)}: {found.why}"

        if tally["broken"]:
            return False, first("broken")
        unsure = tally["unsure"] + tally["unsure and matters"]
        what = f"{item.records} where {' '.join(item.where.split())}" if item.where else f"records in {item.records}"
        doubt = first("unsure", "unsure and matters") if unsure else None
        held, why = counted(tally["kept"] + tally["unknown"], unsure, item.count, what=what, doubt=doubt)
        if held and (tally["unknown"] or tally["unsure and matters"]):
            return None, first("unknown", "unsure and matters")
        return held, why

    def covers(self, item: Expectation, record: Touched) -> bool | None:
        """Whether the item is about this record, as it ended or, for a count, as it started.

        Without a count, a record that was deleted or changed out of `where` would escape `must` unnoticed.
        """
        states = (record.end,) if item.count is None else (record.start, record.end)
        found = [self._match(Test(item.where, item.must), state) for state in states]
        return any(each.sure for each in found if each) or (None if any(found) else False)

    def _match(self, test: Test, state: str | None) -> Match | None:
        return None if state is None else self.matches[test].get(self.states[state])

    def _tally_seeds(self, test: Test) -> Counter[str]:
        return Counter(_kind(found) for index, found in self.matches[test].items() if index < len(self.keys))


def stray_changes(
    items: Sequence[Expectation], touched: Sequence[Touched], tables: dict[str, RecordMatches]
) -> Verdict:
    """Whether every change is to a field that an item names, in a record that the item is about."""
    doubt = None
    for record in touched:
        covering = [
            (item, tables[record.records].covers(item, record)) for item in items if item.records == record.records
        ]
        for field, change in _changes(record):
            covers = {covers for item, covers in covering if field is None or field in named_fields(item)}
            if not covers - {False}:
                return False, f"{change}, which no expectation allows"
            if True not in covers:
                doubt = f"{change}, and it cannot be told whether an expectation allows that"
    return (None, doubt) if doubt else (True, None)


def named_fields(item: Expectation) -> frozenset[str]:
    return _named(item.where) | _named(item.must)


@cache
def _named(condition: str | None) -> frozenset[str]:
    return frozenset(names_in(condition) - {"now"} if condition else ())


def _changes(record: Touched) -> Iterator[tuple[str | None, str]]:
    if (record.start is None) != (record.end is None):
        yield None, f"{record.label} was {'created' if record.start is None else 'deleted'}"
        return
    for field, start, end in record.changed_fields():
        yield field, f"{record.label}: {field} changed from {show(start)} to {show(end)}"


def _kind(found: Match) -> str:
    if not found.sure:
        return "unsure" if found.held else "unsure and matters"
    return {True: "kept", False: "broken", None: "unknown"}[found.held]
