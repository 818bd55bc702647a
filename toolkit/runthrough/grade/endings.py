"""How the records stood when a conversation ended."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any

from runthrough.spec.keys import key_label

ChangeRow = tuple[int, str, str, str | None, str | None]
"""`seq`, `records`, `key`, `before` and `after`."""


@dataclass(frozen=True)
class Touched:
    """A record that the scenario gave or the agent changed: as JSON at the start and the end, None if not there."""

    records: str
    key: str
    start: str | None
    end: str | None
    seq: int
    """The first call that changed it; -1 if none did."""

    @property
    def label(self) -> str:
        return f"{self.records} {key_label(self.key)}"

    def changed_fields(self) -> Iterator[tuple[str, Any, Any]]:
        start, end = parsed(self.start), parsed(self.end)
        return ((name, start.get(name), end.get(name)) for name in start | end if start.get(name) != end.get(name))


def ending(changes: Iterable[ChangeRow]) -> tuple[Touched, ...]:
    """The net effect of a conversation's changes, which come in order."""
    touched: dict[tuple[str, str], Touched] = {}
    for seq, records, key, before, after in changes:
        earlier = touched.get((records, key))
        start = after if seq < 0 else earlier.start if earlier else before
        touched[records, key] = Touched(
            records, key, start, after, earlier.seq if earlier and earlier.seq >= 0 else seq
        )
    return tuple(touched.values())


@lru_cache(maxsize=8192)
def parsed(record: str | None) -> dict[str, Any]:
    """A record's fields. The result is shared, so do not change it."""
    return {} if record is None else dict(json.loads(record))


def show(value: Any) -> str:
    text = json.dumps(int(value) if isinstance(value, float) and value.is_integer() else value, ensure_ascii=False)
    return text if len(text) <= 120 else f"{text[:119]}…"
