"""Whether a new condition is sure to ask at least as much as the old one."""

from decimal import Decimal

from sqlglot import exp

from runthrough.conditions.parse import parse

_DIRECTIONS: dict[tuple[type[exp.Expr], ...], dict[str, int]] = {
    (exp.And, exp.Or, exp.Add): {"this": 1, "expression": 1},
    (exp.GT, exp.GTE, exp.Sub): {"this": 1, "expression": -1},
    (exp.LT, exp.LTE): {"this": -1, "expression": 1},
    (exp.Paren, exp.Interval): {"this": 1},
    (exp.Not, exp.Neg): {"this": -1},
    (exp.Between,): {"low": -1, "high": 1},
}
# Whether a node rises (1) or falls (-1) as each of its parts rises. True is above false.
_FOLLOWS = {kind: parts for kinds, parts in _DIRECTIONS.items() for kind in kinds}


def is_no_looser(old: str, new: str) -> bool:
    """True only where the two differ in their figures alone, and each has moved the stricter way."""
    return _moves_only(parse(old), parse(new), -1)


def _moves_only(old: object, new: object, way: int) -> bool:
    if old == new:
        return True
    if not (isinstance(old, exp.Expr) and isinstance(new, exp.Expr) and type(old) is type(new) and way):
        return False
    if isinstance(old, exp.Literal):
        # sqlglot keeps the figure of an interval as text.
        figures = all(e.is_number or (isinstance(e.parent, exp.Interval) and e.name.isdecimal()) for e in (old, new))
        return figures and (Decimal(new.name) - Decimal(old.name)) * way >= 0
    follows, parts = _FOLLOWS.get(type(old), {}), old.args.keys() | new.args.keys()
    return all(_moves_only(old.args.get(part), new.args.get(part), way * follows.get(part, 0)) for part in parts)
