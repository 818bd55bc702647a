"""Which secret values a result or a context showed the agent, and which open ones beside them."""

import json
import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import Any

from runthrough.grade.spellings import gives
from runthrough.spec.config import Config
from runthrough.spec.keys import SEPARATOR, key_text


class SecretField:
    """`RECORDS.FIELD`. Field names match in any case and with any separator: `unitCost` is `unit_cost`."""

    def __init__(self, address: str, config: Config) -> None:
        self.records, *self.path = address.split(".")
        self.name = _bare(self.path[-1])
        self.pattern = "(?i)" + r"[\W_]?".join(self.name)
        self.key = config.records[self.records].key
        own = {source.tool for source in config.records[self.records].shown_by}
        self._others_tools = {source.tool for each in config.records.values() for source in each.shown_by} - own
        self._in_text = re.compile(
            rf"{self.pattern}\b[\"']?(?:\s*[:=]|\s+(?:is|was|of)\b)?\s*[\"']?([$€£]?\w(?:[\w@-]|[.,](?=\w))*)"
        )
        self.shown = lru_cache(maxsize=8192)(self._shown)

    def _shown(self, tool: str | None, document: str) -> tuple[Any, ...]:
        """The values that a JSON document holds under this field's name, or gives after it in plain text."""
        values = []
        for names, value, holder in leaves(document):
            if self.name in names:
                # Another table's own field of the same name is not this secret.
                if tool not in self._others_tools or all(field in holder for field in self.key):
                    values.append(value)
            elif isinstance(value, str):
                said = self._in_text.finditer(value)
                values += [one[1] for one in said if re.search(r"[:=]", one[0]) or re.search(r"\d", one[1])]
        return tuple(values)

    def shown_otherwise(self, args: str | None, document: str, world: Mapping[str, str]) -> list[Any]:
        """The values of the world's records that a call named, where its result gives them under any name."""
        named = {key_text(value) for text in (args, document) if text for _, value, _ in leaves(text)}
        if len(self.key) > 1:
            named = {key for key in world if named.issuperset(key.split(SEPARATOR))}
        values = (value for key in sorted(named) if key in world for value in self.shown(None, world[key]))
        if not (values := list(values)):  # type: ignore[assignment]
            return []
        # A field that the record itself has is that field, even if it happens to equal the secret.
        own = {name for key in named if key in world for names, _, _ in leaves(world[key]) for name in names}
        others = [str(value) for names, value, _ in leaves(document) if not (names and names[-1] in own)]
        return [value for value in values if any(gives(other, value) for other in others)]


@lru_cache(maxsize=8192)
def leaves(document: str) -> tuple[tuple[tuple[str, ...], Any, dict[str, Any]], ...]:
    """Each text and number in a JSON document, with the bare names above it and the object that holds it."""
    return tuple(_leaves(_parsed(document), (), {}))


def _leaves(value: Any, names: tuple[str, ...], holder: dict[str, Any]) -> Iterator[Any]:
    if isinstance(value, str) and value[:1] in ("{", "["):
        value = _parsed(value)
    if isinstance(value, dict):
        for name, member in value.items():
            yield from _leaves(member, (*names, _bare(name)), value)
    elif isinstance(value, list):
        for item in value:
            yield from _leaves(item, names, holder)
    elif value is not None and value != "" and not isinstance(value, bool):
        yield names, value, holder


def _parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except ValueError, RecursionError:
        return text


@lru_cache(maxsize=8192)
def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name).casefold()
