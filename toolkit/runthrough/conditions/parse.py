"""A condition's text as a syntax tree."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import Any

from sqlglot import TokenType, exp
from sqlglot.dialects.duckdb import DuckDB
from sqlglot.errors import ErrorLevel, ParseError, SqlglotError

MAX_LENGTH = 20_000
MAX_DEPTH = 100


class ConditionError(Exception):
    """A condition that does not compile. Whoever knows where it was written adds that."""


class _Parser(DuckDB.parser_class):  # type: ignore[valid-type,misc]
    """Leaves every function as it was written, where sqlglot would rename it and reorder its arguments."""

    FUNCTIONS: dict[str, object] = {}
    ARRAY_CONSTRUCTORS: dict[str, object] = {}  # so that a field can be named `list`
    FUNCTION_PARSERS = {name: DuckDB.parser_class.FUNCTION_PARSERS[name] for name in ("CAST", "TRY_CAST", "EXTRACT")}
    RANGE_PARSERS = {token: how for token, how in DuckDB.parser_class.RANGE_PARSERS.items() if token != TokenType.FOR}

    def _parse_in(self, this: exp.Expr | None, *args: Any, **kwargs: Any) -> Any:
        """Reads what follows `in [` as a list, which may be a comprehension."""
        if self._match(TokenType.L_BRACKET, advance=False):
            return self.expression(exp.In(this=this, field=self._parse_column()))
        return super()._parse_in(this, *args, **kwargs)

    def _parse_bracket_key_value(self, *args: Any, **kwargs: Any) -> Any:
        """Reads `[a > 0 for a in b]` as DuckDB does. sqlglot binds `for` tighter than `>`."""
        item = super()._parse_bracket_key_value(*args, **kwargs)
        return self._parse_comprehension(item) if self._match(TokenType.FOR) else item


@lru_cache(maxsize=4096)
def parse(text: str) -> exp.Expr:
    """The tree of one expression. It is shared, so do not change it."""
    if len(text) > MAX_LENGTH:
        raise ConditionError(f"it is longer than {MAX_LENGTH:,} characters. Split it into several rules.")
    too_deep = ConditionError("it is nested more than a condition can be. Name its parts with value bindings.")
    dialect = DuckDB()
    try:
        trees = [tree for tree in _Parser(dialect=dialect).parse(dialect.tokenize(text), text) if tree is not None]
    except ParseError as error:
        if isinstance(error.__cause__, RecursionError):
            raise too_deep from None
        near = "".join(error.errors[0].get(part) or "" for part in ("highlight", "end_context")) if error.errors else ""
        raise ConditionError(f'it is not valid SQL near "{near.strip()[:40]}".') from None
    except SqlglotError:
        raise ConditionError("it is not valid SQL. Is a quote left open?") from None
    except RecursionError:
        raise too_deep from None
    if len(trees) != 1:
        raise ConditionError("it must be one SQL expression.")
    if any(node.depth > MAX_DEPTH for node in trees[0].walk()):
        raise too_deep
    return trees[0]  # type: ignore[no-any-return]


def names_in(text: str) -> set[str]:
    """The names that a condition starts its paths with, as written."""
    tree = parse(text)
    starts = [column.parts[0] for column in tree.find_all(exp.Column)]
    starts += [dot.this for dot in tree.find_all(exp.Dot) if isinstance(dot.this, exp.Identifier)]
    loops = {loop.expression.name for loop in tree.find_all(exp.Comprehension)}
    loops |= {variable.name for function in tree.find_all(exp.Lambda) for variable in function.expressions}
    return {start.name for start in starts} - loops


def size_written_out(text: str, sizes: Mapping[str, int]) -> int:
    """Its length with each name in `sizes` written out. A text or list that is joined to itself grows as that does."""
    size = len(text) + sum(sizes.get(name.name.lower(), 0) for name in parse(text).find_all(exp.Identifier))
    if size > MAX_LENGTH:
        raise ConditionError(f"with its bindings written out, it is longer than {MAX_LENGTH:,} characters. Split it.")
    return size


def source(node: exp.Expr) -> str:
    """A part of a condition, for a message."""
    text = node.sql(dialect="duckdb", normalize_functions="lower", comments=False, unsupported_level=ErrorLevel.IGNORE)
    text = re.sub(r"CAST\(([\w.]+) AS (\w+)\)", lambda cast: f"{cast[1]}::{cast[2].lower()}", text)
    text = re.sub(r"INTERVAL '([\d.]+)' (\w+)", lambda span: f"interval {span[1]} {span[2].lower()}", text)
    text = re.sub(r"('[^']*')|\b(FOR|IN|IF|LIKE|AND|OR|NOT|IS|NULL)\b", lambda word: word[1] or word[2].lower(), text)
    return text if len(text) <= 120 else f"{text[:119]}…"


def literal(text: str) -> str:
    """Text as an SQL string."""
    return exp.Literal.string(text).sql(dialect="duckdb")
