"""`{same_as: reference}`: the records end as the reference leaves them, in whatever order that was done."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from textwrap import shorten
from typing import Any

from runthrough.grade.endings import Touched, parsed
from runthrough.grade.secret_values import leaves
from runthrough.spec.config import Config
from runthrough.spec.keys import key_text

Effects = Counter[str]


def effects(touched: Sequence[Touched], arguments: Mapping[int, str | None], config: Config) -> Effects:
    """Each net change in words. `arguments` are those of each call, by `seq`.

    A key that a tool made up depends on the order of the calls, so such a record is known by its other fields.
    """
    made_up = {
        (record.records, record.key): {
            name: value for name, value in parsed(record.end).items() if name not in config.records[record.records].key
        }
        for record in touched
        if record.start is None and record.end is not None and not _asked_for(record.key, arguments.get(record.seq))
    }
    stand_ins = {
        key: f"the new {table} {_text(rest, {})}" for (table, key), rest in made_up.items() if not key.isdigit()
    }
    found: Effects = Counter()
    for record in touched:
        if (record.records, record.key) in made_up:
            found[f"a new record in {record.records}: {_text(made_up[record.records, record.key], stand_ins)}"] += 1
        elif (record.start is None) != (record.end is None):
            new = f"created as {_text(parsed(record.end), stand_ins)}"
            found[f"{record.label} {'deleted' if record.end is None else new}"] += 1
        else:
            for field, start, end in record.changed_fields():
                if isinstance(end, list) and isinstance(start or [], list) and end[: len(start or [])] == (start or []):
                    found.update(
                        f"{record.label}: {field} gains {_text(new, stand_ins)}" for new in end[len(start or []) :]
                    )
                else:
                    found[f"{record.label}: {field} becomes {_text(end, stand_ins)}"] += 1
    return found


def differences(actual: Effects, wanted: Effects) -> str | None:
    sides = ("the reference has", wanted - actual), ("only the agent has", actual - wanted)
    return (
        "; ".join(f"{side} {shorten(next(iter(only)), 200, placeholder='…')}" for side, only in sides if only) or None
    )


def _asked_for(key: str, arguments: str | None) -> bool:
    given = (key_text(value) for _, value, _ in leaves(arguments or "{}"))
    return any(value == key or (len(value) > 2 and value in key) for value in given)


def _text(value: Any, stand_ins: dict[str, str]) -> str:
    def plain(value: Any) -> Any:
        if isinstance(value, dict):
            return {stand_ins.get(name, name): plain(member) for name, member in value.items()}
        if isinstance(value, list):
            return [plain(item) for item in value]
        if isinstance(value, float) and value.is_integer():
            return int(value)
        return stand_ins.get(value, value) if isinstance(value, str) else value

    return json.dumps(plain(value), sort_keys=True, ensure_ascii=False)
