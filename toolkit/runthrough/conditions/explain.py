"""SQL for the reason beside a verdict, with the values: `so_far 150 + amount 150 is not <= 200`."""

from collections.abc import Iterable

from runthrough.conditions.parse import literal
from runthrough.conditions.terms import WORDS, Term, Type


def words(*parts: str) -> str:
    """SQL that joins SQL texts, passing over those that are NULL."""
    return f"concat({', '.join(parts)})"


def listed(parts: Iterable[str], separator: str) -> str:
    return f"concat_ws({literal(separator)}, {', '.join(parts)})"


def value(term: Term) -> str:
    """SQL for the term's value as people read it."""
    match term.type:
        case "field":
            text = f"rt_show({term.sql})"
        case "number":
            text = f"rt_trim_zeros({term.sql}::varchar)"
        case "text":
            text = f"rt_quote({term.sql})"
        case "time":
            text = f"rt_show_time({term.sql})"
        case "list" if term.item == "number":
            text = f"rt_cut(list_transform({term.sql}, lambda n: rt_trim_zeros(n::varchar))::varchar)"
        case "list" if term.item == "field":
            text = f"rt_cut(to_json({term.sql})::varchar)"
        case _:
            text = f"rt_cut(({term.sql})::varchar)"
    return f"coalesce({text}, 'null')"


def shown(term: Term) -> str:
    """SQL for the term's label and value; a literal stands for itself."""
    if term.shown is not None:
        return term.shown
    if term.constant is not None or term.type in ("null", "event"):
        return literal(term.label)
    label = term.label.removeprefix("args.")
    if any(mark in label for mark in " ("):
        return words(literal(f"{label} ("), value(term), "')'")
    return words(literal(f"{label} "), value(term))


def why(term: Term, truth: bool) -> str:
    """SQL for why a condition came out as `truth`."""
    return (term.when_true if truth else term.when_false) or literal(f"{term.label} is {str(truth).lower()}")


def unreadable(field: Term, column: str, want: Type) -> str:
    """SQL for why a field, held in `column`, could not be read as a `want`."""
    label = literal(field.label.removeprefix("args."))
    mistyped = words(label, "' '", f"rt_show({column})", literal(f" is not {WORDS[want]}"))
    return (
        f"case when {column}::varchar = 'null' then {label} || ' is null' "
        f"when {column} is not null then {mistyped} else {label} || ' is missing' end"
    )
