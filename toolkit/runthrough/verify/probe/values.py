"""Other values to put in the place of one, from the rule, the records and the conversations."""

import re
from collections import defaultdict
from collections.abc import Callable, Collection, Iterator, Sequence
from datetime import date, timedelta
from itertools import chain, islice
from typing import Any

from runthrough.rehearse.tools import Toolbox
from runthrough.spec.folder import Spec
from runthrough.spec.keys import key_text
from runthrough.verify.probe.clues import Clues
from runthrough.verify.probe.mistake import Mistake, Original, Path, Step, in_sizes, inside

SIZES = [4**power for power in range(14)]
_RECORDS_SEEN, _MOST_RECORDS, _MOST_OTHERS = 1000, 24, 4
_DAY = re.compile(r"(19|20)\d\d-(0[1-9]|1[0-2])-(0[1-9]|[12]\d|3[01])")
_OF_TYPE = {"number": 1, "integer": 1, "boolean": True, "array": [], "object": {}}


class Stock:
    """What the project offers to make mistakes from."""

    def __init__(self, spec: Spec, toolbox: Toolbox, originals: Sequence[Original]) -> None:
        self.spec, self.toolbox = spec, toolbox
        self._calls = {step.tool: step for original in originals for step in original.steps if step.tool}
        self._seen: dict[Any, dict[str, None]] = defaultdict(dict)
        records = (record for table in spec.seeds.values() for record in islice(table.values(), _RECORDS_SEEN))
        for path, value in chain(*map(inside, [*(step.args for each in originals for step in each.steps), *records])):
            if isinstance(value, str):
                self._seen[path[-1]][value] = None

    def records(self, table: str, original: Original) -> dict[str, dict[str, Any]]:
        """The table as that conversation starts with it."""
        seeds, fields = original.spec.seeds.get(table, {}), original.spec.config.records[table].key
        given = {key_text([each[name] for name in fields]): each for each in original.scenario.given.get(table, ())}
        return seeds | {key: seeds.get(key, {}) | record for key, record in given.items()} if given else seeds

    def other_keys(self, name: Any, value: Any, original: Original, fields: Collection[str] = ()) -> list[Any]:
        """If the value is a key: those of other records, which differ in these fields and include their extremes."""
        keys: list[str] = []
        own = key_text(value)
        for table, about in self.spec.config.records.items():
            records = self.records(table, original)
            # Any small number is some record's key, so a number needs the key's name too.
            if own not in records or not (isinstance(value, str) or str(name).endswith(about.key[0])):
                continue
            others = {key: records[key] for key in islice((key for key in records if key != own), _RECORDS_SEEN)}
            keys += islice(others, 1)
            for field in (field for field in records[own] if field in fields):
                by_value = {str(record.get(field)): key for key, record in others.items()}
                ordered = sorted(by_value.values(), key=lambda key: _in_order(others[key].get(field)))
                keys += ordered if len(ordered) <= 6 else [*ordered[:3], *ordered[-3:]]
        chosen = list(dict.fromkeys(keys))[:_MOST_RECORDS]
        return [int(key) if isinstance(value, int) and key.isdigit() else key for key in chosen]

    def others(self, name: Any, value: Any, tool: str = "") -> list[Any]:
        """A few values of the same kind, the nearest first."""
        if isinstance(value, bool):
            return [not value]
        if moved := shifter(value):
            return [moved(1)]
        if not isinstance(value, str | None):
            return []
        allowed = self._parameters(tool).get(name, {}).get("enum")
        known = islice((other for other in allowed or self._seen[name] if other != value), _MOST_OTHERS)
        return [*known, *([] if allowed else [f"other-{value or 'value'}"])]

    def call(self, tool: str, original: Original) -> Step:
        """A call of the tool that would suit this conversation, with its arguments wherever the names agree."""
        own = {
            name: value for step in original.steps if isinstance(step.args, dict) for name, value in step.args.items()
        }
        known = self._calls[tool].args if tool in self._calls else {}
        args = {
            name: next(iter(about.get("enum") or self._seen[name]), "other")
            if about.get("type") not in _OF_TYPE
            else _OF_TYPE[about["type"]]
            for name, about in self._parameters(tool).items()
            if "default" not in about
        } | (known if isinstance(known, dict) else {})
        return Step("tool_call", tool=tool, args={name: own.get(name, value) for name, value in args.items()})

    def _parameters(self, tool: str) -> dict[str, Any]:
        return self.toolbox[tool].parameters["properties"] if tool in self.toolbox else {}


def changed_values(
    stock: Stock, clues: Clues, path: Path, value: Any, make: Callable[[Any], Mistake], tool: str = ""
) -> Iterator[Mistake]:
    """The mistakes of putting in the rule's own constants, other known values, and ever further ones."""
    if moved := shifter(value):
        reach = 3 if isinstance(value, list) else 8 if _DAY.match(str(value)) else len(SIZES)
        yield from in_sizes(lambda size: make(moved(size)), [*SIZES[:reach], *(-size for size in SIZES[:reach])])
    others = [] if moved else stock.others(path[-1], value, tool)
    if isinstance(value, str | None):
        others = [*clues.texts, *others, *([""] if value else [])]
    elif not isinstance(value, bool | list | dict):
        others += clues.numbers
    yield from (make(other) for other in others if other != value)


def shifter(value: Any) -> Callable[[int], Any] | None:
    """Moves a number by units or hundredths, a date by days and a list's length by items."""
    if isinstance(value, bool):
        return None
    if isinstance(value, int | float):
        return lambda size: value + size if value == int(value) else round(value + size / 100, 10)
    if isinstance(value, list) and value:
        return lambda size: value[:size] if size < 0 else value + value[-1:] * size
    if not isinstance(value, str):
        return None
    if re.fullmatch(r"-?(0|[1-9]\d{0,8})(\.\d+)?", value) and (number := shifter(float(value))):
        return lambda size: key_text(number(size))
    try:
        day = date.fromisoformat(value[:10]) if _DAY.match(value) else None
    except ValueError:
        return None
    return (lambda size: f"{day + timedelta(size)}{value[10:]}") if day else None


def _in_order(value: Any) -> tuple[bool, Any]:
    return (True, value) if isinstance(value, int | float) else (False, str(value))
