"""The rows that a condition is compiled against, and the columns that it adds to them."""

import re
from collections.abc import Callable, Iterator
from itertools import count

from runthrough.conditions.parse import ConditionError, literal
from runthrough.conditions.terms import Term

_COLUMN = re.compile(r"\b_v\d+\b")
_LOOP_VARIABLE = re.compile(r"\b_x\d+\b")
_BRACKET = re.compile(r"'[^']*'|(rt_\w+)?(\()|(\))")
_MOST_WORK_IN_A_LOOP = 30_000


class Scope:
    """A relation, and the names that its rows have.

    Each step of a condition becomes a column of its own, so it is worked out once however often it is used,
    and a reason can show it.
    """

    def __init__(
        self,
        relation: str,
        resolve: Callable[[str], Term],
        *,
        numbers: Iterator[int] | None = None,
        absent_differs: bool = False,
    ) -> None:
        self.relation = relation
        self.resolve = resolve
        self.numbers = numbers or count()
        self.absent_differs = absent_differs
        """Whether a value that is known to be null simply differs from every other, as in a record's end state."""
        self.doubts: list[str] = []
        self.variables: dict[str, Term] = {}
        self._columns: dict[str, str] = {}
        self._pending: dict[str, tuple[int, str]] = {}

    def let(self, sql: str, *, may_fail: bool = False) -> str:
        """A column that holds the value, or NULL where working it out fails. In a loop, the SQL itself."""
        if self.in_loop(sql):
            if _work(sql) > _MOST_WORK_IN_A_LOOP:
                raise ConditionError("too much is nested inside one loop over a list. Split it into several loops.")
            return f"({sql})"
        if re.fullmatch(r"\w+", sql):
            return sql
        if sql not in self._columns:
            name = self._columns[sql] = f"_v{next(self.numbers)}"
            used = [self._pending[column][0] for column in _COLUMN.findall(sql) if column in self._pending]
            self._pending[name] = max(used, default=-1) + 1, f"try({sql})" if may_fail or "lambda" in sql else sql
        return self._columns[sql]

    def in_loop(self, sql: str) -> bool:
        return bool({variable.sql for variable in self.variables.values()} & set(_LOOP_VARIABLE.findall(sql)))

    def doubt(self, when: str, reason: str) -> None:
        """Note SQL for a reason to give if the verdict is unknown and `when` holds."""
        case = f"case when {when} then {reason} end"
        if not self.in_loop(case) and case not in self.doubts:
            self.doubts.append(case)

    def why_unknown(self, otherwise: str, *, since: int = 0) -> str:
        """SQL for the first reason that holds, of the doubts from the `since`th on."""
        return f"coalesce({', '.join([*self.doubts[since:], literal(otherwise)])})"

    def rows(self) -> str:
        """The relation with every column added so far, to use after FROM."""
        for level in sorted({level for level, _ in self._pending.values()}):
            added = ", ".join(f"{sql} as {name}" for name, (own, sql) in self._pending.items() if own == level)
            self.relation = f"(select *, {added} from {self.relation})"
        self._pending.clear()
        return self.relation


def _work(sql: str) -> int:
    """About how many calls it is once DuckDB has expanded our macros, each of which repeats its arguments.

    A loop has no columns to share steps through, so this multiplies with each level of nesting.
    """
    copies, work = [1], 0
    for macro, opens, closes in _BRACKET.findall(sql):
        if opens:
            copies.append(copies[-1] * (4 if macro else 1))
            work += copies[-1]
        elif closes:
            copies.pop()
    return work
