"""A condition without the literals that it compares fields with.

Scenarios mostly differ only in those, as `order_id = 'A1'` and `order_id = 'A2'` do, so one query serves them all.
"""

from collections.abc import Callable, Iterator
from decimal import Decimal
from functools import cache, lru_cache
from typing import NamedTuple

from sqlglot import exp

from runthrough.conditions.compiler import compile_condition, compile_value
from runthrough.conditions.parse import parse, source
from runthrough.conditions.scope import Scope
from runthrough.conditions.terms import NUMBER, Term, Type

NewScope = Callable[[], Scope]


class Slot(NamedTuple):
    """Where a literal stood. The column `name` holds its value as text, and `name_label` its spelling in a reason."""

    name: str
    type: Type
    field: str
    equal: bool

    @property
    def term(self) -> Term:
        sql = f"{self.name}::{NUMBER}" if self.type == "number" else self.name
        return Term(sql, self.type, self.name, shown=f"{self.name}_label")


class Shape(NamedTuple):
    text: str
    slots: tuple[Slot, ...]

    def compile(self, scope: Scope) -> Term:
        scope.variables |= {slot.name: slot.term for slot in self.slots}
        return compile_condition(scope, self.text)


@lru_cache(maxsize=2**16)
def shape_of(text: str, new_scope: NewScope, prefix: str) -> tuple[Shape, dict[str, str]]:
    """The condition's shape, and its own value for each column of the slots, whose names start with `prefix`."""
    slots, values, pieces, end = [], {}, [], 0
    for number, (comparison, field, constant) in enumerate(_comparisons(parse(text))):
        written = text[field.parts[0].meta["start"] : field.parts[-1].meta["end"] + 1]
        if _is_field(written, new_scope):
            name = f"{prefix}{number}"
            slots.append(Slot(name, "text" if constant.is_string else "number", written, type(comparison) is exp.EQ))
            values[name] = constant.name if constant.is_string else f"{Decimal(constant.name):f}"
            values[f"{name}_label"] = source(constant)
            pieces += [text[end : constant.meta["start"]], f" {name} "]
            end = constant.meta["end"] + 1
    return Shape("".join([*pieces, text[end:]]), tuple(slots)), values


def check_compiles(text: str, new_scope: NewScope) -> None:
    _compile_once(shape_of(text, new_scope, "_where")[0], new_scope)


@lru_cache(maxsize=2**16)
def _compile_once(shape: Shape, new_scope: NewScope) -> None:
    shape.compile(new_scope())


@cache
def _is_field(written: str, new_scope: NewScope) -> bool:
    return compile_value(new_scope(), written).type == "field"


def _comparisons(node: exp.Expr) -> Iterator[tuple[exp.Expr, exp.Column, exp.Literal]]:
    """The parts that must all hold and are `FIELD = LITERAL` or the like, from left to right.

    Text that is ordered is left out: whether it is read as a date or a number depends on how it is spelt.
    """
    match node:
        case exp.Paren():
            yield from _comparisons(node.this)
        case exp.And():
            yield from (*_comparisons(node.this), *_comparisons(node.expression))
        case exp.EQ() | exp.NEQ() | exp.LT() | exp.LTE() | exp.GT() | exp.GTE():
            field, constant = node.this, node.expression
            if not (isinstance(field, exp.Column) and isinstance(constant, exp.Literal)):
                return
            placed = all("start" in part.meta for part in (*field.parts, constant))
            plain = isinstance(node, exp.EQ | exp.NEQ) if constant.is_string else Decimal(constant.name) < 10**20
            if placed and plain:
                yield node, field, constant
