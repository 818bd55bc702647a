"""Exact arithmetic on numbers, and on dates and lengths of time."""

from runthrough.conditions.explain import shown, words
from runthrough.conditions.parse import literal
from runthrough.conditions.reading import read
from runthrough.conditions.scope import Scope
from runthrough.conditions.terms import NUMBER, Term

_ON_NUMBERS = {
    "+": "{a} + {b}",
    "-": "{a} - {b}",
    "*": "rt_times({a}, {b})",
    "/": "rt_decimal({a} / {b})",
    "//": f"trunc(rt_decimal({{a}} / {{b}}))::{NUMBER}",
    "%": "{a} % {b}",
    "**": "rt_decimal(pow({a}, {b}))",
}


def calculate(scope: Scope, left: Term, operator: str, right: Term) -> Term:
    if {left.type, right.type} & {"time", "date", "interval"} and operator in ("+", "-", "*", "/"):
        return _on_times(scope, left, operator, right)
    a, b = read(scope, left, "number"), read(scope, right, "number")
    sql, floor, as_interval = _ON_NUMBERS[operator].format(a=a.sql, b=b.sql), None, None
    explained: str | None = words(shown(a), literal(f" {operator} "), shown(b))
    if operator == "-" and left.type == right.type == "field":
        start, end = (f"rt_time({scope.let(side.sql)})" for side in (right, left))
        as_interval = f"{end} - {start}"
        sql, explained = f"coalesce({sql}, rt_decimal(epoch({as_interval}) / 86400))", None
    elif (operator == "+" and (a.floor or b.floor)) or (operator == "-" and a.floor):
        floor = f"({a.floor or a.sql} {operator} {b.floor if operator == '+' and b.floor else b.sql})"
    if operator in ("/", "//", "%"):
        scope.doubt(f"{b.sql} = 0", literal(f"{right.label} is 0, and nothing divides by that"))
    return Term(scope.let(sql, may_fail=True), "number", floor=floor, as_interval=as_interval, shown=explained)


def _on_times(scope: Scope, left: Term, operator: str, right: Term) -> Term:
    if operator in ("+", "*") and right.type in ("time", "date", "interval") and left.type not in ("time", "date"):
        left, right = right, left
    if operator in ("*", "/"):
        a, b = read(scope, left, "interval"), read(scope, right, "number")
        return Term(scope.let(f"{a.sql} {operator} {b.sql}::double", may_fail=True), "interval")
    if left.type == "interval" and (right.type == "interval" or operator == "-"):
        return Term(scope.let(f"{left.sql} {operator} {read(scope, right, 'interval').sql}", may_fail=True), "interval")
    if left.type == "interval":
        left, right = right, left
    if right.type == "interval":
        return Term(scope.let(f"{read(scope, left, 'time').sql} {operator} {right.sql}", may_fail=True), "time")
    if left.type == "date" and (operator == "+" or right.type == "number"):
        days = read(scope, right, "number")
        return Term(scope.let(f"{left.sql} {operator} {days.sql}::int", may_fail=True), "date")
    if operator == "+" or right.type == "number":
        return _on_times(scope, left, operator, read(scope, right, "interval"))
    if "time" in (left.type, right.type):
        a, b = read(scope, left, "time"), read(scope, right, "time")
        return Term(scope.let(f"{a.sql} - {b.sql}", may_fail=True), "interval")
    a, b = read(scope, left, "date"), read(scope, right, "date")
    days_between = scope.let(f"({a.sql} - {b.sql})::{NUMBER}", may_fail=True)
    return Term(days_between, "number", as_interval=f"to_days({days_between}::int)")
