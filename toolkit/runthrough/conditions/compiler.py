"""From a condition's syntax tree to SQL. Only what is listed here compiles, which is what confines a condition."""

import re
from dataclasses import replace
from decimal import Decimal

from sqlglot import exp

from runthrough.conditions import lists
from runthrough.conditions.arithmetic import calculate
from runthrough.conditions.choices import choose
from runthrough.conditions.comparisons import compare, contained, not_distinct, test
from runthrough.conditions.explain import listed, why, words
from runthrough.conditions.functions import call, check_pattern, concat, known_function
from runthrough.conditions.parse import ConditionError, literal, parse, source
from runthrough.conditions.reading import read
from runthrough.conditions.scope import Scope
from runthrough.conditions.terms import NULL, NUMBER, Term, Type, document

_COMPARISONS: dict[type, str] = {exp.EQ: "=", exp.NEQ: "!=", exp.LT: "<", exp.LTE: "<=", exp.GT: ">", exp.GTE: ">="}
_ARITHMETIC: dict[type, str] = {
    exp.Add: "+",
    exp.Sub: "-",
    exp.Mul: "*",
    exp.Div: "/",
    exp.IntDiv: "//",
    exp.Mod: "%",
    exp.Pow: "**",
}
_PATTERNS: dict[type, str] = {
    exp.Like: "{} like {}",
    exp.ILike: "{} ilike {}",
    exp.Glob: "{} glob {}",
    exp.RegexpLike: "{} ~ {}",
    exp.RegexpFullMatch: "regexp_full_match({}, {})",
    exp.StartsWith: "starts_with({}, {})",
}
_LOOPS = {"list_filter": True, "array_filter": True, "filter": True}
_LOOPS |= dict.fromkeys(("list_transform", "list_apply", "array_transform", "array_apply", "apply"), False)
_JSON_PATHS = ("json_extract", "json_extract_string")
_UNITS = ("year", "month", "week", "day", "hour", "minute", "second")


def compile_value(scope: Scope, text: str) -> Term:
    """An expression of any type."""
    return _term(scope, parse(text))


def compile_condition(scope: Scope, text: str) -> Term:
    """An expression that is true, false or unknown."""
    return read(scope, compile_value(scope, text), "bool")


def _term(scope: Scope, node: exp.Expr) -> Term:
    term = _unlabelled(scope, node)
    return term if isinstance(node, exp.Column | exp.Identifier) else term.named(source(node))


def _unlabelled(scope: Scope, node: exp.Expr) -> Term:
    def sides() -> tuple[Term, Term]:
        return _term(scope, node.this), _term(scope, node.expression)

    match node:
        case exp.Paren():
            inner = _term(scope, node.this)
            return replace(inner, shown=inner.shown and words("'('", inner.shown, "')'"))
        case exp.Literal() | exp.Boolean() | exp.Null():
            return _constant(node)
        case exp.Identifier():
            return scope.variables.get(node.name.lower()) or scope.resolve(node.name)
        case exp.Column():
            term = _term(scope, node.parts[0])
            for part in node.parts[1:]:
                term = _member(term, part)
            return term
        case exp.Dot(expression=exp.Anonymous() as method):
            return _function(scope, method.name.lower(), [node.this, *method.expressions], node)
        case exp.Dot():
            return _member(_term(scope, node.this), node.expression)
        case exp.Bracket(expressions=[index]):
            return _indexed(scope, _term(scope, node.this), index)
        case exp.JSONExtract() | exp.JSONExtractScalar():
            return _json_path(scope, node.this, node.expression)
        case exp.And() | exp.Or():
            parts = [_term(scope, part) for part in node.flatten(unnest=False)]
            return _connected(scope, parts, every=isinstance(node, exp.And))
        case exp.Not():
            return _negated(scope, _term(scope, node.this))
        case exp.Is() | exp.NullSafeEQ():
            left, right = sides()
            same = not_distinct(scope, left, right)
            return _negated(scope, same) if node.args.get("negate") else same
        case exp.NullSafeNEQ():
            return _negated(scope, not_distinct(scope, *sides()))
        case exp.EQ(expression=exp.Any() as items):
            return contained(scope, _term(scope, node.this), _term(scope, items.this))
        case exp.In() if not (node.args.get("query") or node.args.get("unnest")):
            return _in(scope, node)
        case exp.Between() if not node.args.get("symmetric"):
            middle, low, high = (_term(scope, node.args[key]) for key in ("this", "low", "high"))
            return _connected(
                scope, [compare(scope, middle, ">=", low), compare(scope, middle, "<=", high)], every=True
            )
        case _ if type(node) in _COMPARISONS:
            left, right = sides()
            return compare(scope, left, _COMPARISONS[type(node)], right)
        case _ if type(node) in _ARITHMETIC:
            left, right = sides()
            return calculate(scope, left, _ARITHMETIC[type(node)], right)
        case _ if type(node) in _PATTERNS:
            text, pattern = (read(scope, side, "text") for side in sides())
            if isinstance(node, exp.RegexpLike | exp.RegexpFullMatch):
                check_pattern(pattern)
            sql = _PATTERNS[type(node)].format(text.sql, pattern.sql)
            matched = test(scope, sql, text, "matches", "does not match", pattern)
            return _negated(scope, matched) if node.args.get("negate") else matched
        case exp.Neg():
            inner = _term(scope, node.this)
            negative = read(scope, inner, "interval" if inner.type == "interval" else "number")
            return Term(f"(- {negative.sql})", negative.type, constant=inner.constant and f"-{inner.constant}")
        case exp.DPipe():
            left, right = sides()
            return (lists.concatenated if "list" in (left.type, right.type) else concat)(scope, left, right)
        case exp.Case() | exp.If():
            return _case(scope, node)
        case exp.Array(expressions=[exp.Comprehension() as each]) if not each.args.get("position"):
            return _comprehension(scope, each)
        case exp.Array():
            return lists.list_of(scope, [_term(scope, item) for item in node.expressions])
        case exp.Cast():
            return _cast(scope, node)
        case exp.Interval():
            return _interval(scope, node)
        case exp.Extract():
            return _function(scope, "date_part", [exp.Literal.string(node.this.name), node.expression], node)
        case exp.Anonymous():
            return _function(scope, node.name.lower(), node.expressions, node)
        case exp.CurrentDate() | exp.CurrentTimestamp():
            known_function(source(node).lower().removesuffix("()"))
    if isinstance(node, exp.Query | exp.Exists) or node.find(exp.Query):
        raise ConditionError("a condition sees only its own event and bindings, so it cannot hold a query.")
    raise ConditionError(f'a condition cannot use "{source(node)}".')


def _constant(node: exp.Expr) -> Term:
    if isinstance(node, exp.Null):
        return NULL
    if isinstance(node, exp.Boolean):
        return Term(str(node.this).lower(), "bool", constant=str(node.this).lower())
    if node.is_string:
        return Term(literal(node.name), "text", constant=node.name)
    if abs(number := Decimal(node.name)) >= 10**20:
        raise ConditionError(f"{node.name} has more than 20 digits. If it is an id, put it in single quotes.")
    return Term(f"'{number:f}'::{NUMBER}", "number", constant=node.name)


def _member(term: Term, key: exp.Expr) -> Term:
    if not isinstance(key, exp.Identifier):
        raise ConditionError(f'a condition cannot use "{term.label}.{source(key)}".')
    return term.member(key.name)


def _indexed(scope: Scope, term: Term, index: exp.Expr) -> Term:
    if isinstance(index, exp.Slice) and not index.args.get("step"):
        whole = term if term.type == "text" else read(scope, term, "list")
        start, end = (
            f"{read(scope, _term(scope, bound), 'number').sql}::bigint" if bound else ""
            for bound in (index.this, index.expression)
        )
        return Term(scope.let(f"{whole.sql}[{start}:{end}]", may_fail=True), whole.type, item=whole.item)
    key = _term(scope, index)
    if key.type == "text" and key.constant is not None:
        return term.member(key.constant)
    if key.type == "number" and key.constant is not None:
        if not re.fullmatch(r"-?[1-9]\d{0,8}", key.constant):
            raise ConditionError(f"there is no item {key.constant}: lists count from 1, and from -1 at the end.")
        if term.type == "field":
            return term.member(int(key.constant))
    if term.type != "field" or key.type == "number":
        return lists.item_at(scope, term, key)
    holder = scope.let(f"rt_object({scope.let(term.sql)})")
    pointer = scope.let(f"'/' || replace(replace({read(scope, key, 'id').sql}, '~', '~0'), '/', '~1')")
    known = f"case when {holder} is not null and {pointer} is not null then true end"
    return document(scope.let(f"json_extract({holder}, {pointer})", may_fail=True), "", absent=known)


def _json_path(scope: Scope, holder: exp.Expr, path: exp.Expr) -> Term:
    """`->`, `->>` and `json_extract`, whose positions count from 0 as JSON's do."""
    term = _term(scope, holder)
    steps = parse(f"x -> {path.sql('duckdb')}").expression
    for step in steps.expressions[1:] if isinstance(steps, exp.JSONPath) else [steps]:
        if not isinstance(step, exp.JSONPathKey | exp.JSONPathSubscript) or not isinstance(step.this, str | int):
            raise ConditionError(f"write the path {source(path)} with dots and a list comprehension.")
        term = term.member(step.this + (step.this >= 0) if isinstance(step.this, int) else step.this)
    return term


def _connected(scope: Scope, terms: list[Term], *, every: bool) -> Term:
    terms = [read(scope, term, "bool") for term in terms]
    true, false = (
        listed((f"case when {term.sql} = {truth} then {why(term, truth)} end" for term in terms), ", and ")
        for truth in (True, False)
    )
    sql = (" and " if every else " or ").join(term.sql for term in terms)
    return Term(scope.let(sql), "bool", when_true=true, when_false=false)


def _negated(scope: Scope, term: Term) -> Term:
    term = read(scope, term, "bool")
    return Term(scope.let(f"not {term.sql}"), "bool", when_true=why(term, False), when_false=why(term, True))


def _in(scope: Scope, node: exp.In) -> Term:
    item = _term(scope, node.this)
    if holder := node.args.get("field"):
        whole = _term(scope, holder)
        return call(scope, "contains", [whole, item], "") if whole.type == "text" else contained(scope, item, whole)
    choices = [_term(scope, choice) for choice in node.expressions]
    if len(choices) == 1 and choices[0].type == "list":
        return contained(scope, item, choices[0])
    return contained(scope, item, lists.list_of(scope, choices).named(f"({', '.join(c.label for c in choices)})"))


def _case(scope: Scope, node: exp.Case | exp.If) -> Term:
    is_case = isinstance(node, exp.Case)
    subject = _term(scope, node.this) if is_case and node.this else None
    branches = []
    for branch in node.args["ifs"] if is_case else [node]:
        when = _term(scope, branch.this)
        branches.append((compare(scope, subject, "=", when) if subject else when, _term(scope, branch.args["true"])))
    otherwise = node.args.get("default" if is_case else "false")
    return choose(scope, branches, _term(scope, otherwise) if otherwise else NULL)


def _comprehension(scope: Scope, node: exp.Comprehension) -> Term:
    name, items = node.expression.name, _term(scope, node.args["iterator"])
    if only_if := node.args.get("condition"):
        items = lists.loop(scope, items, name, lambda: _term(scope, only_if), keep=True).named(items.label)
    if isinstance(node.this, exp.Column) and source(node.this) == name:
        return read(scope, items, "list")
    return lists.loop(scope, items, name, lambda: _term(scope, node.this), keep=False)


def _function(scope: Scope, name: str, arguments: list[exp.Expr], node: exp.Expr) -> Term:
    match arguments:
        case [items, exp.Lambda(expressions=[variable]) as body] if name in _LOOPS:
            each = lambda: _term(scope, body.this)  # noqa: E731
            return lists.loop(scope, _term(scope, items), variable.name, each, keep=_LOOPS[name])
        case [holder, path] if name in _JSON_PATHS:
            return _json_path(scope, holder, path)
        case [day] if name == "date":
            return read(scope, _term(scope, day), "date")
    known_function(name)
    return call(scope, name, [_term(scope, argument) for argument in arguments], source(node))


def _cast(scope: Scope, node: exp.Cast) -> Term:
    term, to = _term(scope, node.this), node.to
    if to.is_type("array") and to.expressions:
        return read(scope, term, "list", item=_type_of(to.expressions[0]))
    if to.is_type("time"):
        clock = f"strftime({read(scope, term, 'time').sql}, '%H:%M:%S')" if term.constant is None else None
        return Term(scope.let(clock or f"{term.sql}::time::varchar", may_fail=True), "text", constant=term.constant)
    want = _type_of(to)
    if want == "text" and term.type == "field":
        sql = scope.let(f"coalesce({read(scope, term, 'text').sql}, nullif({term.sql}::varchar, 'null'))")
    elif want == "number" and term.type == "bool":
        sql = scope.let(f"{term.sql}::int::{NUMBER}")
    else:
        sql = read(scope, term, want).sql
    if to.is_type(*exp.DataType.INTEGER_TYPES) or (to.is_type("decimal") and len(to.expressions) == 2):
        digits = int(to.expressions[1].name) if to.is_type("decimal") and not to.args.get("implicit") else 0
        sql = scope.let(f"round({sql}, {digits})::{NUMBER}", may_fail=True)
    absent = term.is_absent
    if isinstance(node, exp.TryCast):
        absent = f"case when ({absent}) is not null then {sql} is null end"
    return Term(sql, want, absent=absent, constant=term.constant)


def _type_of(to: exp.DataType) -> Type:
    kinds: dict[Type, tuple[exp.DType | str, ...]] = {
        "number": (*exp.DataType.NUMERIC_TYPES,),
        "text": (*exp.DataType.TEXT_TYPES,),
        "bool": ("boolean",),
        "date": ("date",),
        "time": ("timestamp", "timestampntz", "timestamptz", "datetime"),
        "interval": ("interval",),
        "field": ("json",),
    }
    for type, names in kinds.items():
        if to.is_type(*names):
            return type
    raise ConditionError(f"a condition cannot cast to {source(to)}.")


def _interval(scope: Scope, node: exp.Interval) -> Term:
    amount = _term(scope, node.this)
    if not node.unit:
        return read(scope, amount, "interval")
    unit = node.unit.name.lower().removesuffix("s")
    if unit not in _UNITS:
        raise ConditionError(f"an interval is counted in {', '.join(f'{unit}s' for unit in _UNITS)}, not {unit}s.")
    sql = f"interval 1 {unit} * {read(scope, amount, 'number').sql}::double"
    return Term(scope.let(sql, may_fail=True), "interval", constant=amount.constant)
