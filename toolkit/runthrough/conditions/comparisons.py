"""Comparisons, membership and tests for null."""

import re
from dataclasses import replace

from runthrough.conditions.explain import shown, words
from runthrough.conditions.parse import ConditionError, literal
from runthrough.conditions.reading import SPELLINGS, common_type, read, read_alike
from runthrough.conditions.scope import Scope
from runthrough.conditions.terms import Term, Type

_TIME_OF_DAY = re.compile(r"\d\d?:\d\d(:\d\d)?")
_MIRRORED = {"=": "=", "!=": "!=", "<": ">", "<=": ">=", ">": "<", ">=": "<="}
# What is settled for a count that is at least FLOOR, whatever a lost part would add to it.
_FROM_FLOOR = {
    "=": (">", "false"),
    "!=": (">", "true"),
    "<": (">=", "false"),
    "<=": (">", "false"),
    ">": (">", "true"),
    ">=": (">=", "true"),
}


def test(scope: Scope, sql: str, left: Term, holds: str, fails: str, right: Term, *, if_absent: str = "false") -> Term:
    """A test of two terms, which explains itself as `left holds right` or `left fails right`."""
    if scope.absent_differs:
        sql = f"coalesce({sql}, case when {left.is_absent} or {right.is_absent} then {if_absent} end)"
    return Term(
        scope.let(sql, may_fail=True),
        "bool",
        when_true=words(shown(left), literal(f" {holds} "), shown(right)),
        when_false=words(shown(left), literal(f" {fails} "), shown(right)),
    )


def compare(scope: Scope, left: Term, operator: str, right: Term) -> Term:
    if "null" in (left.type, right.type):
        raise ConditionError('nothing compares with null. Write "is null" or "is not null".')
    if operator in ("=", "!="):
        left, right = read_alike(scope, [left, right], fields_as="id")
        sides = [f"rt_whole({side.sql})" if side.type == "list" else side.sql for side in (left, right)]
        sql = f"{sides[0]} {operator} {sides[1]}"
    elif any(_TIME_OF_DAY.fullmatch(side.constant or "") for side in (left, right)):
        left, right = read(scope, left, "text"), read(scope, right, "text")
        sql = f"try_cast({left.sql} as time) {operator} try_cast({right.sql} as time)"
    elif (want := _ordered_as(left, right)) == "field":
        a, b = (scope.let(read(scope, side, "field").sql) for side in (left, right))
        order = scope.let(f"rt_order({a}, {b})", may_fail=True)
        reason = words(shown(left), "' and '", shown(right), "' are neither two numbers nor two dates'")
        scope.doubt(f"{order} is null", reason)
        sql = f"{order} {operator} 0"
    else:
        left, right = read(scope, left, want), read(scope, right, want)
        sql = f"{left.sql} {operator} {right.sql}"
    for count, towards, other in (left, operator, right), (right, _MIRRORED[operator], left):
        if count.floor is not None:
            past, then = _FROM_FLOOR[towards]
            sql = f"coalesce({sql}, case when {count.floor} {past} {other.sql} then {then} end)"
    holds, fails = {"=": ("is", "is not"), "!=": ("is not", "is")}.get(
        operator, (f"is {operator}", f"is not {operator}")
    )
    return test(scope, sql, left, holds, fails, right, if_absent=str(operator == "!=").lower())


def contained(scope: Scope, item: Term, items: Term) -> Term:
    """`item in items`: unknown, not false, if it could be an item that cannot be read."""
    items = read(scope, items, "list")
    want = common_type([item.type, items.item])
    want = "id" if want == "field" else want
    item, items = read(scope, item, want), read(scope, items, "list", item=want)
    return test(scope, f"rt_has({items.sql}, {item.sql})", item, "is in", "is not in", items)


def is_null(scope: Scope, term: Term) -> Term:
    there = literal(f"{term.label} is not null")
    if term.type != "event":
        there = words(shown(term), "' is not null'")
    absent = words(literal(f"{term.label} is null"), f"': ' || {term.when_absent or 'null'}")
    return Term(scope.let(term.is_absent, may_fail=True), "bool", when_true=absent, when_false=there)


def not_distinct(scope: Scope, left: Term, right: Term) -> Term:
    if "null" in (left.type, right.type):
        return is_null(scope, right if left.type == "null" else left)
    equal = compare(scope, left, "=", right)
    a, b = left.is_absent, right.is_absent
    return replace(equal, sql=scope.let(f"case when {a} then {b} when {b} then {a} else {equal.sql} end"))


def _ordered_as(left: Term, right: Term) -> Type:
    """The type that two terms order as, or `field` where only their values can tell."""
    want = common_type([left.type, right.type])
    if want in ("list", "event"):
        raise ConditionError(f"{left.label} and {right.label} have no order. For a list's size, use len().")
    if want not in ("text", "id"):
        return want
    constant = left.constant if left.constant is not None else right.constant
    if constant is None:
        return "field"
    spelt: tuple[Type, ...] = ("number", "time")
    return next((type for type in spelt if SPELLINGS[type].fullmatch(constant)), "text")
