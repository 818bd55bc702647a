"""Reading a term as the type that its use needs."""

import re
from collections.abc import Sequence
from dataclasses import replace

from runthrough.conditions.explain import unreadable
from runthrough.conditions.parse import ConditionError, literal
from runthrough.conditions.scope import Scope
from runthrough.conditions.terms import NUMBER, WORDS, Term, Type

_FROM_FIELD: dict[Type, str] = {
    "id": "rt_id({})",
    "text": "rt_text({})",
    "number": "rt_number({})",
    "bool": "rt_bool({})",
    "time": "rt_time({})",
    "date": "rt_time({})::date",
    "interval": "rt_interval({})",
    "list": "rt_list({})",
}
_SQL_TYPES: dict[Type, str] = {
    "field": "json",
    "id": "varchar",
    "text": "varchar",
    "number": NUMBER,
    "bool": "boolean",
    "time": "timestamptz",
    "date": "date",
    "interval": "interval",
    "list": "json[]",
}
SPELLINGS: dict[Type, re.Pattern[str]] = {
    "number": re.compile(r"\s*[-+]?(\d+\.?\d*|\.\d+)([eE][-+]?\d+)?\s*"),
    "time": re.compile(r"\d{4}-\d\d?-\d\d?([ T].+)?"),
    "date": re.compile(r"\d{4}-\d\d?-\d\d?([ T].+)?"),
    "bool": re.compile(r"(?i)true|false|yes|no"),
}


def read(scope: Scope, term: Term, want: Type, *, item: Type | None = None) -> Term:
    """The term as a `want`; for a list, with items of type `item`. What cannot be read so becomes NULL."""
    if term.type != want:
        sql = _converted(scope, term, want)
        term = Term(sql, want, term.label, absent=term.is_absent, shown=term.shown, constant=term.constant)
    if want == "list" and item not in (None, term.item):
        assert item is not None
        variable = Term(f"_x{next(scope.numbers)}", term.item, f"an item of {term.label}")
        scope.variables[variable.sql] = variable
        each = read(scope, variable, item).sql
        del scope.variables[variable.sql]
        term = replace(term, sql=scope.let(f"list_transform({term.sql}, lambda {variable.sql}: {each})"), item=item)
        scope.doubt(f"list_count({term.sql}) < len({term.sql})", literal(f"{variable.label} is not {WORDS[item]}"))
    return term


def common_type(types: Sequence[Type]) -> Type:
    """The type that terms of these types are read as to be set side by side."""
    order: tuple[Type, ...] = ("event", "list", "time", "date", "interval", "bool", "number", "text", "id", "field")
    return next((type for type in order if type in types), "field")


def read_alike(scope: Scope, terms: Sequence[Term], *, fields_as: Type = "field") -> list[Term]:
    """The terms as one type. Where all are fields, or lists of them, they are read as `fields_as`."""
    want = common_type([term.type for term in terms])
    item = common_type([term.item for term in terms if term.type == "list"])
    want, item = (fields_as if type == "field" else type for type in (want, item))
    return [read(scope, term, want, item=item) for term in terms]


def _converted(scope: Scope, term: Term, want: Type) -> str:
    match term.type, want:
        case "null", _ if want in _SQL_TYPES:
            return f"null::{_SQL_TYPES[want]}"
        case "field", _ if want in _FROM_FIELD:
            return _from_field(scope, term, want)
        case "number", "interval" if term.as_interval:
            return scope.let(term.as_interval, may_fail=True)
        case "number", "text" | "id":
            return scope.let(f"rt_trim_zeros({term.sql}::varchar)")
        case "number" | "time" | "date" | "interval", "field":
            return scope.let(f"to_json({read(scope, term, 'text').sql})")
        case "list", "field":
            return scope.let(f"to_json({read(scope, term, 'list', item='field').sql})")
        case "text" | "id" | "bool", "field":
            return scope.let(f"to_json({term.sql})")
        case ("date", "time") | ("time", "date") | ("time" | "date" | "interval" | "bool" | "id", "text"):
            return scope.let(f"({term.sql})::{_SQL_TYPES[want]}", may_fail=True)
        case "text", "id":
            return scope.let(f"rt_trim_zeros({term.sql})")
        case "text" | "id", "number" | "bool" | "time" | "date" | "interval":
            if term.constant is None or want not in SPELLINGS or SPELLINGS[want].fullmatch(term.constant):
                return _from_field(scope, read(scope, term, "field"), want)
    hint = f" Use {term.label}.args or {term.label}.result, or test it with is null." if term.type == "event" else ""
    raise ConditionError(f"{term.label} is {WORDS[term.type]}, where {WORDS[want]} is needed.{hint}")


def _from_field(scope: Scope, term: Term, want: Type) -> str:
    value = scope.let(term.sql)
    sql = _FROM_FIELD[want].format(value)
    if term.path and scope.in_loop(value):  # there it has no column, and each mention would parse the item again
        sql = f"list_transform([{value}], lambda _field: {_FROM_FIELD[want].format('_field')})[1]"
    if want == "text" and term.label in ("args", "result"):
        sql = f"coalesce({sql}, nullif({value}::varchar, 'null'))"
    column = scope.let(sql, may_fail=want in ("time", "date"))
    scope.doubt(f"{column} is null", unreadable(term, value, want))
    return column
