"""`case`, `coalesce` and their kin. SQL lets these pass over NULL; here only what is known to be null is."""

from collections.abc import Sequence
from functools import reduce

from runthrough.conditions.comparisons import compare, is_null
from runthrough.conditions.explain import why
from runthrough.conditions.reading import read, read_alike
from runthrough.conditions.scope import Scope
from runthrough.conditions.terms import Term


def choose(scope: Scope, branches: Sequence[tuple[Term, Term]], otherwise: Term) -> Term:
    """The value of the first branch whose test holds; unknown once a test is."""
    tests = [read(scope, test, "bool").sql for test, _ in branches]
    values = read_alike(scope, [*(value for _, value in branches), otherwise])

    def pick(choices: Sequence[str]) -> str:
        arms = (
            f"when {test} is null then null when {test} then {sql}" for test, sql in zip(tests, choices, strict=False)
        )
        return f"case {' '.join(arms)} else {choices[-1]} end"

    first = values[0]
    return Term(
        scope.let(pick([value.sql for value in values])),
        first.type,
        item=first.item,
        absent=scope.let(pick([value.is_absent for value in values])),
        when_true=pick([why(value, True) for value in values]),
        when_false=pick([why(value, False) for value in values]),
    )


def coalesce(scope: Scope, terms: Sequence[Term]) -> Term:
    there = [Term(scope.let(f"not {is_null(scope, term).sql}"), "bool") for term in terms[:-1]]
    return choose(scope, list(zip(there, terms, strict=False)), terms[-1])


def extreme(scope: Scope, terms: Sequence[Term], operator: str) -> Term:
    """The greatest (`>=`) or least (`<=`) of the terms."""
    return reduce(lambda a, b: choose(scope, [(compare(scope, a, operator, b), a)], b).named(a.label), terms)
