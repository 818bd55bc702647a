"""Which format a record is in, looking inside the wrappers that exports and log services add."""

from collections.abc import Iterator
from typing import Any

from runthrough.traces.columns import ColumnNames
from runthrough.traces.formats import FORMATS, Format
from runthrough.traces.json_values import Json, unpacked
from runthrough.traces.messages import MessageReader

_MAX_DEPTH = 4
_SHOWN_KEYS = 12

Found = tuple[Format | None, Any]


class Recogniser:
    def __init__(self, messages: MessageReader, columns: ColumnNames) -> None:
        self.messages, self.forced = messages, columns.settings.format
        self.formats = [kind(messages, columns) for kind in FORMATS if self.forced in (None, *kind.names)]

    def format_of(self, record: Any) -> Format | None:
        if isinstance(record, dict):
            for format in self.formats:
                if format.recognises(record):
                    return format
        return None

    def inside(self, value: Any, depth: int = 0) -> Iterator[Found]:
        """The records in a value, each with its format, or with None where it stands among records and is not one."""
        value = unpacked(value)
        if isinstance(value, list) and value and self._is_bare_list(value):
            value = {"messages": value}
        if format := self.format_of(value):
            yield format, value
        elif depth < _MAX_DEPTH and isinstance(value, list):
            found = [list(self.inside(each, depth + 1)) or [(None, each)] for each in value]
            if any(format for each in found for format, _ in each):
                yield from (record for each in found for record in each)
        elif depth < _MAX_DEPTH and isinstance(value, dict):
            yield from self._unwrapped(value, depth)

    def _unwrapped(self, wrapper: Json, depth: int) -> Iterator[Found]:
        # tau2 keeps its tasks beside its simulations, and a task can hold messages too.
        keys = ["simulations"] if "simulations" in wrapper else list(wrapper)
        found = {key: records for key in keys if (records := list(self.inside(wrapper[key], depth + 1)))}
        for key, records in found.items():
            format, record = records[0]
            if len(records) == 1 and isinstance(record, dict) and "messages" in record and key != "simulations":
                # The wrapper is about this one conversation, or else its keys are the conversations' ids.
                about = {name: value for name, value in wrapper.items() if name != key}
                records = [(format, (about if len(found) == 1 else {"id": key}) | record)]
            yield from records

    def _is_bare_list(self, values: list[Any]) -> bool:
        opening = values[0]
        names_conversation = isinstance(opening, dict) and "conversation_id" in self.formats[0].columns.find(
            tuple(opening)
        )
        return self.messages.is_message(opening) and not names_conversation

    def refusal(self, record: Any) -> str:
        """Why nothing in a file was recognised, and what to do."""
        has = f" Its records have: {', '.join(list(record)[:_SHOWN_KEYS])}." if isinstance(record, dict) else ""
        what = f"it is not {self.forced}, which traces.format says" if self.forced else "its format was not recognised"
        return "\n".join(
            [
                f"{what}.{has} Looked for:",
                *(f"  - {format.looks_for}" for format in self.formats),
                "For a chat log with other names, map its columns in runthrough.yaml:",
                "  traces:",
                "    columns: {conversation_id: COLUMN, role: COLUMN, text: COLUMN}",
            ]
        )
