"""The functions that a condition may call. None reaches a file, a clock, a setting or a random number."""

import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import cast

import duckdb

from runthrough.conditions.choices import choose, coalesce, extreme
from runthrough.conditions.comparisons import compare, contained, test
from runthrough.conditions.explain import listed, shown, words
from runthrough.conditions.lists import LIST_FUNCTIONS, list_of
from runthrough.conditions.parse import ConditionError, literal
from runthrough.conditions.reading import read
from runthrough.conditions.sandbox import connect
from runthrough.conditions.scope import Scope
from runthrough.conditions.terms import NULL, NUMBER, Term, Type
from runthrough.errors import did_you_mean

# DuckDB's own functions by signature; all give NULL for a NULL argument. `?` marks an optional argument,
# `int` is a whole number, `real` a binary floating-point result, and `texts` a list of text.
_SIGNATURES = {
    "text -> text": "lower upper lcase ucase reverse strip_accents nfc_normalize regexp_escape",
    "text text? -> text": "trim ltrim rtrim",
    "text int -> text": "left right",
    "text int int? -> text": "substr substring",
    "text text int -> text": "split_part",
    "text text text -> text": "replace translate",
    "text text int? text? -> text": "regexp_extract",
    "text text text text? -> text": "regexp_replace",
    "text text int? text? -> texts": "regexp_extract_all",
    "text text -> texts": "string_split str_split split string_to_array string_split_regex regexp_split_to_array",
    "text text -> bool": "starts_with ends_with prefix suffix",
    "text text text? -> bool": "regexp_full_match",
    "text -> number": "char_length character_length strlen",
    "text text -> number": "strpos instr levenshtein damerau_levenshtein editdist3",
    "text text -> real": "jaro_similarity jaro_winkler_similarity jaccard",
    "number -> number": "abs ceil ceiling floor sign trunc",
    "number int? -> number": "round",
    "number number -> number": "mod",
    "number -> real": "sqrt ln log10 log2 exp",
    "number number -> real": "pow power",
    "number -> bool": "isfinite",
    "time -> number": "year quarter month week day dayofmonth dayofweek isodow weekday dayofyear hour minute second",
    "time -> text": "dayname monthname",
    "time -> date": "last_day",
    "time text -> text": "strftime",
    "text time -> time": "date_trunc datetrunc",
    "text time time -> number": "date_diff datediff date_sub datesub",
    "text span -> real": "date_part datepart",
    "span -> real": "epoch",
    "time interval -> time": "date_add",
    "time time -> interval": "age",
    "text text -> time": "strptime try_strptime",
    "number -> time": "to_timestamp",
    "int int int -> date": "make_date",
    "int -> interval": "to_years to_months to_weeks to_days to_hours to_minutes to_seconds",
    "object -> texts": "json_keys",
    "field -> text": "json_type",
}
_RESULTS = {"number": f"({{}})::{NUMBER}", "real": "rt_decimal({})", "time": "({})::timestamptz"}
_CLOCKS = {"now", "today", "current_date", "current_timestamp", "get_current_timestamp", "get_current_time"}


def _plain(name: str, signature: str) -> tuple[range, Callable[..., Term]]:
    *parameters, _, result = signature.split()

    def apply(scope: Scope, *arguments: Term) -> Term:
        given = [_argument(scope, term, kind.rstrip("?")) for term, kind in zip(arguments, parameters, strict=False)]
        sql = scope.let(_RESULTS.get(result, "{}").format(f"{name}({', '.join(given)})"), may_fail=True)
        return Term(sql, cast("Type", {"real": "number", "texts": "list"}.get(result, result)), item="text")

    return range(sum(not kind.endswith("?") for kind in parameters), len(parameters) + 1), apply


def _argument(scope: Scope, term: Term, kind: str) -> str:
    if kind == "int":
        return f"{read(scope, term, 'number').sql}::int"
    if kind == "object":
        column = scope.let(f"rt_object({scope.let(read(scope, term, 'field').sql)})")
        scope.doubt(f"{column} is null", literal(f"{term.label} is missing or has no keys"))
        return column
    if kind == "span":
        return read(scope, term, "interval" if term.type == "interval" or term.as_interval else "time").sql
    return read(scope, term, cast("Type", kind)).sql


def _matches(scope: Scope, *arguments: Term) -> Term:
    text, pattern, *options = (read(scope, term, "text") for term in arguments)
    flags = "".join(f", {option.sql}" for option in options)
    sql = f"regexp_matches({text.sql}, {pattern.sql}{flags})"
    # RE2 skips ahead to a pattern's first letters, several times faster, unless a word boundary stands before them.
    if looser := re.fullmatch(r"(\(\?i\))?\\b(\w.*)", pattern.constant or ""):
        might = scope.let(f"regexp_matches({text.sql}, {literal(''.join(looser.groups('')))}{flags})", may_fail=True)
        sql = f"case when {might} then {sql} else {might} end"
    found = test(scope, sql, text, "matches", "does not match", pattern)
    piece = f"rt_quote(regexp_extract({text.sql}, {pattern.sql}, 0{flags}))"
    return replace(found, when_true=words(literal(f"{text.label} has "), piece, "', which matches '", shown(pattern)))


def _contains(scope: Scope, whole: Term, part: Term) -> Term:
    if whole.type == "list":
        return contained(scope, part, whole)
    if whole.type != "field":
        a, b = read(scope, whole, "text"), read(scope, part, "text")
        return test(scope, f"contains({a.sql}, {b.sql})", a, "contains", "does not contain", b)
    is_list = Term(scope.let(f"starts_with({whole.sql}::varchar, '[')"), "bool")
    in_text = _contains(scope, read(scope, whole, "text"), part)
    return choose(scope, [(is_list, contained(scope, part, whole))], in_text)


def concat(scope: Scope, *parts: Term) -> Term:
    return Term(scope.let(" || ".join(read(scope, part, "text").sql for part in parts)), "text")


_ANY = range(1, 1000)
_FUNCTIONS: dict[str, tuple[range, Callable[..., Term]]] = {
    **{name: _plain(name, signature) for signature, names in _SIGNATURES.items() for name in names.split()},
    **{name: (range(n, n + 1), apply) for names, (n, apply) in LIST_FUNCTIONS.items() for name in names.split()},
    "regexp_matches": (range(2, 4), _matches),
    "contains": (range(2, 3), _contains),
    "concat": (_ANY, concat),
    "list_value": (_ANY, lambda scope, *items: list_of(scope, items)),
    "coalesce": (_ANY, lambda scope, *terms: coalesce(scope, terms)),
    "ifnull": (range(2, 3), lambda scope, *terms: coalesce(scope, terms)),
    "nullif": (range(2, 3), lambda scope, a, b: choose(scope, [(compare(scope, a, "=", b), NULL)], a)),
    "greatest": (_ANY, lambda scope, *terms: extreme(scope, terms, ">=")),
    "least": (_ANY, lambda scope, *terms: extreme(scope, terms, "<=")),
}


def known_function(name: str) -> None:
    if name in _CLOCKS:
        raise ConditionError(f"{name} reads today's clock, so the verdict would change from day to day. Use now.")
    if name not in _FUNCTIONS:
        hint = did_you_mean(name, _FUNCTIONS)
        raise ConditionError(f'a condition cannot use the function "{name}".{hint if "mean" in hint else ""}')


def check_pattern(pattern: Term) -> None:
    """A pattern that is written out is tried now. Later, its error would only make every check unknown."""
    if pattern.constant is not None:
        try:
            connect("UTC").execute("select regexp_matches('', ?)", [pattern.constant])
        except duckdb.Error as error:
            raise ConditionError(
                f"{pattern.label} is not a pattern that DuckDB reads: {str(error).partition(': ')[2]}"
            ) from None


def call(scope: Scope, name: str, arguments: Sequence[Term], label: str) -> Term:
    known_function(name)
    takes, apply = _FUNCTIONS[name]
    if len(arguments) not in takes:
        number = f"{takes[0]} to {takes[-1]}" if len(takes) > 1 else takes[0]
        raise ConditionError(f"{name}() takes {number} arguments, not {len(arguments)}.")
    if "regex" in name and len(arguments) > 1:
        check_pattern(arguments[1])
    term = apply(scope, *arguments)
    values = [shown(argument) for argument in arguments if argument.constant is None]
    if term.type != "bool" or term.when_true is not None or not values:
        return term
    true, false = (words(literal(f"{label} is {truth}: "), listed(values, ", ")) for truth in ("true", "false"))
    return replace(term, when_true=true, when_false=false)
