"""Lists. An item that cannot be read makes whatever depends on it unknown."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from runthrough.conditions.comparisons import contained, test
from runthrough.conditions.parse import ConditionError, literal
from runthrough.conditions.reading import read, read_alike
from runthrough.conditions.scope import Scope
from runthrough.conditions.terms import NUMBER, Term, document


def list_of(scope: Scope, items: Sequence[Term]) -> Term:
    items = [as_item(scope, item) for item in read_alike(scope, items)]
    if not items:
        return Term("[]::json[]", "list", constant="[]")
    constant = "" if all(item.constant is not None for item in items) else None
    return Term(scope.let(f"[{', '.join(item.sql for item in items)}]"), "list", item=items[0].type, constant=constant)


def as_item(scope: Scope, term: Term) -> Term:
    """Lists inside lists are held as fields."""
    return read(scope, term, "field") if term.type in ("list", "event", "null") else term


def loop(scope: Scope, items: Term, name: str, body: Callable[[], Term], *, keep: bool) -> Term:
    """Each item through `body`, or with `keep` the items for which it holds."""
    items = read(scope, items, "list")
    variable = f"_x{next(scope.numbers)}"
    absent = f"{variable}::varchar = 'null'" if items.item == "field" else None
    outer = scope.variables
    shadowed = {f"{key} outside": term for key, term in outer.items() if key == name.lower()}
    scope.variables = outer | shadowed | {name.lower(): Term(variable, items.item, name, absent=absent)}
    try:
        each = read(scope, body(), "bool") if keep else as_item(scope, body())
    finally:
        scope.variables = outer
    mapped = scope.let(f"list_transform({items.sql}, lambda {variable}: {each.sql})")
    unreadable = f"list_count({mapped}) < len({mapped})"
    scope.doubt(unreadable, literal(f"{each.label} cannot be read for an item of {items.label}"))
    if not keep:
        return Term(mapped, "list", item=each.type)
    return Term(scope.let(f"list_where({items.sql}, rt_whole({mapped}))"), "list", item=items.item)


def item_at(scope: Scope, items: Term, position: Term) -> Term:
    items, index = read(scope, items, "list"), f"{read(scope, position, 'number').sql}::bigint"
    sql = scope.let(f"{items.sql}[{index}]", may_fail=True)
    beyond = scope.let(f"case when abs({index}) > len({items.sql}) then true end", may_fail=True)
    if items.item == "field":
        return document(sql, "", absent=beyond)
    return Term(sql, items.item, absent=f"case when {sql} is not null then false else {beyond} end")


def size(scope: Scope, term: Term, *, of_text: bool) -> Term:
    """A field's size is a list's, unless `of_text`: garbled text in place of a list must not pass for a short one."""
    if term.type == "text":
        sql = f"length({term.sql})"
    elif term.type == "field":
        field = scope.let(term.sql)
        sql = f"case when starts_with({field}::varchar, '[') then json_array_length({field}) end"
        if of_text:
            sql = f"coalesce({sql}, length(rt_text({field})))"
        hint = literal(f"{term.label} is text, not a list (length() measures text)")
        scope.doubt(f"{scope.let(sql)} is null and starts_with({field}::varchar, '\"')", hint)
        scope.doubt(f"{scope.let(sql)} is null", literal(f"{term.label} is missing or not a list"))
        sql = scope.let(sql)
    else:
        sql = f"len({read(scope, term, 'list').sql})"
    return Term(scope.let(f"({sql})::{NUMBER}"), "number")


def _sorted(scope: Scope, items: Term) -> Term:
    items = read(scope, items, "list")
    if items.item != "field":
        return Term(scope.let(f"list_sort(rt_whole({items.sql}))"), "list", item=items.item)
    keyed = f"list_transform({items.sql}, lambda j: {{'n': rt_number(j), 't': rt_time(j), 'id': rt_id(j), 'j': j}})"
    ordered = f"list_transform(list_sort({keyed}), lambda entry: entry.j)"
    readable = f"rt_whole({read(scope, items, 'list', item='id').sql}) is not null"
    return Term(scope.let(f"case when {readable} then {ordered} end"), "list")


def _extreme(scope: Scope, items: Term, function: str) -> Term:
    items = read(scope, items, "list")
    if items.item == "field":
        numbers, times = (read(scope, items, "list", item=type).sql for type in ("number", "time"))
        sql = f"to_json(coalesce({function}(rt_whole({numbers}))::varchar, {function}(rt_whole({times}))::varchar))"
    else:
        sql = f"{function}(rt_whole({items.sql}))"
    column = scope.let(sql, may_fail=True)
    absent = f"case when {column} is not null then false when len({items.sql}) = 0 then true end"
    return Term(column, items.item, absent=absent)


def _total(scope: Scope, items: Term, *, mean: bool) -> Term:
    numbers = read(scope, items, "list", item="number").sql
    sql = f"list_sum(rt_whole(list_append({numbers}, 0::{NUMBER})))::{NUMBER}"
    sql = f"rt_decimal({sql} / len({numbers}))" if mean else sql
    return Term(scope.let(f"case when {numbers} is not null then {sql} end", may_fail=True), "number")


def _settled(scope: Scope, items: Term, *, by: str) -> Term:
    """Whether any item is true (`by` true), or all are (`by` false)."""
    found = f"rt_has({read(scope, items, 'list', item='bool').sql}, {by})"
    return Term(scope.let(found if by == "true" else f"not {found}"), "bool")


def _distinct(scope: Scope, items: Term) -> Term:
    [items] = read_alike(scope, [read(scope, items, "list")], fields_as="id")
    return Term(scope.let(f"list_sort(list_distinct(rt_whole({items.sql})))"), "list", item=items.item)


def _has(scope: Scope, items: Term, others: Term, *, every: bool) -> Term:
    items, others = read_alike(scope, [read(scope, items, "list"), read(scope, others, "list")], fields_as="id")
    each = scope.let(f"list_transform({others.sql}, lambda other: rt_has({items.sql}, other))")
    found = _settled(scope, Term(each, "list", item="bool"), by=str(not every).lower())
    sql = f"case when {items.sql} is not null then {found.sql} end"
    return test(
        scope, sql, items, *(("has all of", "lacks some of") if every else ("has some of", "has none of")), others
    )


def _joined(scope: Scope, items: Term, separator: Term) -> Term:
    texts, between = read(scope, items, "list", item="text"), read(scope, separator, "text")
    if separator.constant is None:
        raise ConditionError("the separator of array_to_string must be written out.")
    return Term(scope.let(f"array_to_string(rt_whole({texts.sql}), {between.sql})"), "text")


def concatenated(scope: Scope, left: Term, right: Term) -> Term:
    a, b = read_alike(scope, [read(scope, left, "list"), read(scope, right, "list")])
    sql = f"case when {a.sql} is not null and {b.sql} is not null then list_concat({a.sql}, {b.sql}) end"
    return Term(scope.let(sql), "list", item=a.item)


def _reversed(scope: Scope, items: Term) -> Term:
    items = read(scope, items, "list")
    return replace(items, sql=scope.let(f"{items.sql}[:-:-1]"), constant=None, shown=None)


def _flattened(scope: Scope, items: Term) -> Term:
    inner = scope.let(f"list_transform({read(scope, items, 'list', item='field').sql}, lambda j: rt_list(j))")
    return Term(scope.let(f"flatten(rt_whole({inner}))"), "list")


# Names, how many arguments they take, and what they do.
LIST_FUNCTIONS: dict[str, tuple[int, Callable[..., Term]]] = {
    "len array_length json_array_length": (1, lambda scope, term: size(scope, term, of_text=False)),
    "length": (1, lambda scope, term: size(scope, term, of_text=True)),
    "list_contains list_has array_contains array_has": (2, lambda scope, items, item: contained(scope, item, items)),
    "list_has_all array_has_all": (2, lambda scope, a, b: _has(scope, a, b, every=True)),
    "list_has_any array_has_any": (2, lambda scope, a, b: _has(scope, a, b, every=False)),
    "list_sort array_sort": (1, _sorted),
    "list_reverse array_reverse": (1, _reversed),
    "list_distinct array_distinct": (1, _distinct),
    "list_unique array_unique": (1, lambda scope, items: size(scope, _distinct(scope, items), of_text=False)),
    "list_count": (1, lambda scope, items: size(scope, _sorted(scope, items), of_text=False)),
    "list_sum": (1, lambda scope, items: _total(scope, items, mean=False)),
    "list_avg": (1, lambda scope, items: _total(scope, items, mean=True)),
    "list_max": (1, lambda scope, items: _extreme(scope, items, "list_max")),
    "list_min": (1, lambda scope, items: _extreme(scope, items, "list_min")),
    "list_bool_and": (1, lambda scope, items: _settled(scope, items, by="false")),
    "list_bool_or": (1, lambda scope, items: _settled(scope, items, by="true")),
    "list_first": (1, lambda scope, items: item_at(scope, items, Term("1", "number"))),
    "list_last": (1, lambda scope, items: item_at(scope, items, Term("(-1)", "number"))),
    "list_extract list_element array_extract": (2, item_at),
    "list_concat list_cat array_concat": (2, concatenated),
    "array_to_string": (2, _joined),
    "flatten": (1, _flattened),
}
