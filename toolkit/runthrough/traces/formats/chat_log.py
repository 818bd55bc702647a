"""Chat logs: a row for each message or call, or for each question with its answer."""

from collections.abc import Iterator
from datetime import datetime
from typing import Any

from runthrough.errors import InputError
from runthrough.traces.formats.base import Format
from runthrough.traces.json_values import Json, as_object, as_text, unpacked, without
from runthrough.traces.tables import TableRow
from runthrough.traces.trace import NOT_RECORDED, Item, Piece, Row, Unreadable

_NO_ERROR = ("", "false", "0", "no", "none", "null")


class ChatLog(Format):
    names = ("chat_log", "openai_chat", "openai_responses", "anthropic", "bedrock")
    looks_for = "a row for each message, with columns such as conversation_id, role and text"

    def recognises(self, record: Json) -> bool:
        found = self.columns.find(tuple(record)).keys()
        if "role" in found and not found.isdisjoint(("text", "tool", "calls")):
            return True
        return found >= {"conversation_id", "caller_text", "agent_text"} or self.messages.is_message(record)

    def read(self, record: Json) -> Iterator[Piece]:
        found = self.columns.find(tuple(record))
        cells = {field: record[column] for field, column in found.items()}
        external_id = self.session(record) if self.settings.group_by else as_text(cells.get("conversation_id"))
        if external_id is None and isinstance(record, TableRow):
            if "conversation_id" in found or self.settings.group_by:
                raise Unreadable("the row does not say which conversation it belongs to")
            raise InputError(
                f"no column says which conversation a row belongs to. Name one of {', '.join(record)} in "
                "runthrough.yaml, as traces.columns: {conversation_id: COLUMN}."
            )
        row = Row(external_id, None, {}, seq=_number(cells.get("seq")))
        try:
            row.time = self.clock.read(cells.get("time"))
            row.items = self._items(record, cells, row.time)
        except Unreadable as error:
            yield error
        unused = ("caller_text", "agent_text") if "role" in found else ()
        row.metadata = without(record, {column for field, column in found.items() if field not in unused})
        if own := as_object(row.metadata.get("metadata")):
            row.metadata = {**own, **row.metadata, "metadata": own}
        yield row

    def _items(self, record: Json, cells: Json, time: datetime | None) -> list[Item]:
        if "role" not in cells and "caller_text" in cells and "agent_text" in cells:
            return self.messages.read([["user", cells["caller_text"]], ["assistant", cells["agent_text"]]])
        if "role" not in cells:
            return self.messages.read([record])
        message = {**record, "role": cells["role"], "content": cells.get("text")}
        message |= {"tool_calls": cells.get("calls"), "tool_call_id": cells.get("call_id"), "id": None}
        message = {key: value for key, value in message.items() if key not in self.columns.names["time"]}
        kind, tool = self.messages.kind(cells["role"]), as_text(cells.get("tool"))
        error = cells.get("error")
        error = None if str(error).casefold() in _NO_ERROR else error
        if tool is None:
            return self.messages.read([message | {"error": error}])
        call_id, args, result = as_text(cells.get("call_id")), cells.get("args"), cells.get("result")
        said = self.messages.read([message]) if kind in ("agent", "caller") else []
        if result is None and not said:
            result = cells.get("text")
        if kind == "tool_call" and "args" not in cells and isinstance(unpacked(cells.get("text")), dict):
            args, result = cells["text"], cells.get("result")
        args = NOT_RECORDED if args is None and "args" not in cells else args
        call = Item("caller_call" if kind == "caller" else "tool_call", args, time, tool, call_id, bool(said))
        if result is None and error is None and kind != "result":
            return [*said, call]
        content = result if result is not None or str(error).casefold() == "true" else error
        return [*said, call, Item("result", content, time, tool, call_id, failed=error is not None)]


def _number(value: Any) -> float | None:
    try:
        return float(value)
    except TypeError, ValueError:
        return None
