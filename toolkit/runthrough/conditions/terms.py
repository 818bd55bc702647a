"""A compiled part of a condition."""

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal

from runthrough.conditions.parse import ConditionError, literal
from runthrough.errors import did_you_mean

# A `field` is a JSON value that is typed by its use. An `id` is a field as the text that it compares by.
Type = Literal["field", "id", "number", "text", "bool", "time", "date", "interval", "list", "event", "null"]

MAX_SQL = 500_000
NUMBER = "decimal(38, 18)"
WORDS: dict[Type, str] = {
    "field": "a value",
    "id": "a value",
    "number": "a number",
    "text": "text",
    "bool": "true or false",
    "time": "a date or time",
    "date": "a date",
    "interval": "a length of time",
    "list": "a list",
    "event": "a call or message",
    "null": "null",
}


@dataclass(frozen=True)
class Term:
    """SQL for a value, which is NULL wherever the value cannot be told or is known not to be there.

    `absent` tells those two apart, so that `is null` and `coalesce` never take the unreadable for the missing.
    """

    sql: str
    type: Type
    label: str = ""
    item: Type = "field"
    """Of a list, the type of its items."""
    absent: str | None = None
    """SQL that is true where it is known to be null, false where it is known not to be, else NULL."""
    constant: str | None = None
    """Of a literal, its text."""
    path: tuple[str, str] | None = None
    """Of a field, the document and JSON path that it is read from, so that a longer path is still one read."""
    members: Mapping[str, Term] = field(default_factory=dict)
    floor: str | None = None
    """Of a count that a lost part could raise, SQL for the least that it can be."""
    as_interval: str | None = None
    """Of a difference that may be between dates, SQL for it as a length of time."""
    shown: str | None = None
    """SQL for the term with its values in a reason, where that is more than its label and value."""
    when_false: str | None = None
    when_true: str | None = None
    when_absent: str | None = None

    def __post_init__(self) -> None:
        """A reason holds those of its parts, so it doubles with each binding that uses the one before twice."""
        texts = self.sql, self.label, self.absent, self.shown, self.when_true, self.when_false
        if any(text and len(text) > MAX_SQL for text in texts):
            raise ConditionError(
                "with its parts and bindings written out, it is too large. Split it into several rules."
            )

    @property
    def is_absent(self) -> str:
        return self.absent or f"case when ({self.sql}) is not null then false end"

    def named(self, label: str) -> Term:
        return replace(self, label=label)

    def member(self, key: str | int) -> Term:
        """A field's member by name, or its item by position from 1 (from the end if negative)."""
        label = f"{self.label}.{key}" if isinstance(key, str) else f"{self.label}[{key}]"
        if self.type == "event" and isinstance(key, str):
            if key.lower() not in self.members:
                raise ConditionError(f'{self.label} has no "{key}".{did_you_mean(key, self.members)}')
            return self.members[key.lower()].named(label)
        if self.type != "field":
            raise ConditionError(f"{self.label} is {WORDS[self.type]}, so it has no {label}.")
        document, path = self.path or (self.sql, "$")
        if isinstance(key, str):
            step, container = '."{}"'.format(key.replace("\\", "\\\\").replace('"', '\\"')), "{"
        else:
            step, container = f"[{key - 1}]" if key > 0 else f"[#{key}]", "["
        sql = f"json_extract({document}, {literal(path + step)})"
        absent = (
            f"case when {sql} is not null then {sql}::varchar = 'null' "
            f"when starts_with({self.sql}::varchar, '{container}') or {self.is_absent} then true end"
        )
        return Term(sql, "field", label.removeprefix("."), absent=absent, path=(document, path + step))


def document(sql: str, label: str, *, absent: str = "null") -> Term:
    """A JSON value as a field. `absent` is what to conclude where the SQL is NULL."""
    value = f"json_extract({sql}, '$')"
    return Term(value, "field", label, absent=f"coalesce({value}::varchar = 'null', {absent})", path=(sql, "$"))


NULL = Term("null", "null", "null", absent="true")
