"""Expectations that code derives from what a reference did, so that they hold for any right agent."""

import json
from collections.abc import Iterator
from typing import Any

from runthrough.conditions.parse import literal
from runthrough.grade.spellings import says
from runthrough.spec.edit import Item
from runthrough.spec.folder import Spec
from runthrough.spec.keys import SEPARATOR, key_text
from runthrough.verify.trials import Replayed


def on_records(spec: Spec, played: Replayed) -> list[Item]:
    """That the records end as the reference leaves them, though free text may be worded another way."""
    ends: dict[tuple[str, str], list[Any]] = {}
    for table, key, before, after in played.changes.select("records", "key", "before", "after").iter_rows():
        ends.setdefault((table, key), [json.loads(before or "null"), None])[1] = json.loads(after or "null")
    free = {
        value for args in played.events["args"].drop_nulls() for value in json.loads(args).values() if _is_free(value)
    }
    written = json.dumps([after for _, after in ends.values()])
    if not any(json.dumps(text)[1:-1] in written for text in free):
        return [{"same_as": "reference"}] if ends else []
    items: list[Item] = []
    for (table, key), (before, after) in ends.items():
        keys = spec.config.records[table].key
        where = " and ".join(f"{name} = {literal(part)}" for name, part in zip(keys, key.split(SEPARATOR), strict=True))
        changed = {k: v for k, v in (after or {}).items() if k not in keys and v != (before or {}).get(k)}
        must = " and ".join(_equalities(changed, free))
        if after is None:
            items.append({"records": table, "where": where, "count": 0})
        elif must:
            items.append({"records": table} | ({"where": where, "must": must} if before else {"where": must}))
    return items


def on_call(spec: Spec, tool: str, args: dict[str, Any], said: str = "") -> Item:
    """That the tool is called on the same records, with any figure that the caller `said`. The rest is left free."""
    fixed = {
        f"args.{name}": value
        for name, value in args.items()
        if _names_a_record(spec, name, value) or (type(value) in (int, float) and says(said, str(value)))
    }
    return {"calls": tool} | ({"where": " and ".join(_equalities(fixed, set()))} if fixed else {})


def is_id(spec: Spec, name: str, value: Any) -> bool:
    """Whether an argument holds the id of something."""
    named = name.endswith(("_id", "Id")) or any(name in records.key for records in spec.config.records.values())
    return named and type(value) in (str, int) and value != ""


def _names_a_record(spec: Spec, name: str, value: Any) -> bool:
    tables = spec.config.records.items()
    return is_id(spec, name, value) and any(name in each.key or key_text(value) in spec.seeds[n] for n, each in tables)


def _is_free(value: object) -> bool:
    return isinstance(value, str) and " " in value.strip()


def _equalities(fields: dict[str, Any], free: set[str]) -> Iterator[str]:
    for name, value in fields.items():
        if value is None:
            yield f"{name} is null"
        elif isinstance(value, list):
            yield f"len({name}) = {len(value)}"
        elif isinstance(value, dict) or value in free:
            yield f"{name} is not null"
        else:
            yield f"{name} = {literal(value) if isinstance(value, str) else json.dumps(value)}"
