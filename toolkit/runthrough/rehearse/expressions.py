"""The SQL in `tools.yaml`, worked out by the same compiler as the rules' conditions."""

import threading
from collections.abc import Sequence
from datetime import datetime
from decimal import Decimal
from functools import cache
from typing import Any
from zoneinfo import ZoneInfo

import duckdb

from runthrough.conditions.compiler import compile_condition, compile_value
from runthrough.conditions.parse import ConditionError
from runthrough.conditions.sandbox import connect
from runthrough.conditions.scope import Scope
from runthrough.conditions.terms import Term, document
from runthrough.errors import did_you_mean
from runthrough.rehearse.values import from_json, to_json
from runthrough.rehearse.world import World
from runthrough.spec.yaml import Place

NAMES = ("args", "record", "context", "now")
_ROWS = """(
    select unnest(records) as record, generate_subscripts(records, 1) as position, args, context, now
    from (select $records::json::json[] as records, $args::json as args, $context::json as context,
          $now::timestamptz as now)
)"""
_AS_JSON = {"time": "to_json(epoch({}))", "interval": "to_json({}::varchar)", "number": "to_json({}::varchar)"}
_connection = cache(connect)
_one_at_a_time = threading.Lock()


class Unreadable(Exception):
    """An expression has no value for this call, because a field that it uses is missing or of another type."""


class Expression:
    """One value or condition over `args`, `record`, `context` and `now`."""

    def __init__(self, text: str, place: Place, timezone: str, *, condition: bool = False) -> None:
        self.text, self.place, self._timezone = text, place, timezone
        scope = Scope(_ROWS, _resolve)
        try:
            term = (compile_condition if condition else compile_value)(scope, text)
            value = _AS_JSON.get(term.type, "to_json({})").format(term.sql)
            self._type = term.type
            self._query = f"select {value}::varchar, {term.is_absent} from {scope.rows()} order by position"
            self._rows([], {}, {}, "2000-01-01")
        except (ConditionError, duckdb.Error) as error:
            advice = "" if condition else """ Write text with both kinds of quotes: "'on hold'"."""
            raise place.error(f"{str(error).splitlines()[0]}{advice}") from None

    def holds_for(self, records: Sequence[Any], args: dict[str, Any], world: World) -> list[bool]:
        """For each record, whether the condition is true. What cannot be told is not."""
        return [value == "true" for value, _ in self._rows(records, args, world.context, world.now.isoformat())]

    def value(self, record: Any, args: dict[str, Any], world: World) -> Any:
        [(text, absent)] = self._rows([record], args, world.context, world.now.isoformat())
        if text is None and not absent:
            raise Unreadable(f"{self.place}: {self.text} has no value, since a field is missing or of another type.")
        value = from_json(text or "null")
        if value is not None and self._type == "number":
            return int(number) if (number := Decimal(value)) == number.to_integral() else float(number)
        if value is not None and self._type == "time":
            return datetime.fromtimestamp(value, ZoneInfo(self._timezone)).isoformat()
        return value

    def _rows(self, records: Sequence[Any], args: object, context: object, now: str) -> list[tuple[Any, ...]]:
        values = {"records": to_json(records), "args": to_json(args), "context": to_json(context), "now": now}
        with _one_at_a_time:
            return _connection(self._timezone).execute(self._query, values).fetchall()


def _resolve(name: str) -> Term:
    if name.lower() not in NAMES:
        raise ConditionError(f'there is no "{name}" here.{did_you_mean(name, NAMES)}')
    return Term("now", "time", "now") if name.lower() == "now" else document(name.lower(), name, absent="true")
