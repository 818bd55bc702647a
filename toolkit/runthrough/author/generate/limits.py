"""The limits that a rule's condition states, each with the values on and next to it."""

import re
from collections.abc import Iterator
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Any, NamedTuple

from sqlglot import exp

from runthrough.conditions.parse import parse, source
from runthrough.spec.rules import Rule

_UNITS = {"minute": timedelta(minutes=1), "hour": timedelta(hours=1), "day": timedelta(1), "week": timedelta(7)}


class Limit(NamedTuple):
    """A comparison of the field at `path` with a figure, or with a span of time from now."""

    text: str
    path: tuple[str, ...]
    figure: Decimal
    unit: timedelta | None = None

    def near(self, value: Any, now: datetime | None) -> list[list[Any]]:
        """Runs of values in the form of `value`. Somewhere along one of them the comparison may turn."""
        if self.unit is None:
            if isinstance(value, bool) or not isinstance(value, int | float):
                return []
            step = Decimal(1).scaleb(min(0, int(self.figure.as_tuple().exponent)))
            run = (self.figure + n * step for n in (-1, 0, 1))
            return [[int(each) if each == int(each) else float(each) for each in run]]
        if now is None or not (isinstance(value, str) and re.match(r"\d{4}-\d\d-\d\d", value)):
            return []
        by_day, span = len(value) == len("2026-01-01"), self.unit * float(self.figure)
        gap = timedelta(1) if by_day else min(self.unit, timedelta(1))
        runs = ([now + sign * span + n * gap for n in (-1, 0, 1)] for sign in (-1, 1))
        return [[(time.date() if by_day else time).isoformat() for time in run] for run in runs]


def limits_of(rule: Rule) -> Iterator[Limit]:
    for comparison in parse(rule.must).find_all(exp.LT, exp.LTE, exp.GT, exp.GTE, exp.Between) if rule.must else ():
        spans = [_span(interval) for interval in comparison.find_all(exp.Interval)]
        figures = [(Decimal(each.name), None) for each in comparison.find_all(exp.Literal) if each.is_number]
        for column in comparison.find_all(exp.Column):
            if len(path := tuple(part.name for part in column.parts)) > 1:
                yield from (Limit(source(comparison), path, *found) for found in filter(None, spans or figures))


def _span(interval: exp.Interval) -> tuple[Decimal, timedelta] | None:
    found = re.search(r"(\d+)'? ?(minute|hour|day|week)", interval.sql().lower())
    return (Decimal(found[1]), _UNITS[found[2]]) if found else None
