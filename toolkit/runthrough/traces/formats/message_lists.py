"""A conversation as one list of messages, which is also how tau-bench and tau2 keep their results."""

import re
from typing import Any

from runthrough.spec.trace_settings import FormatName
from runthrough.traces.formats.base import SESSION_KEYS, Format, with_own_metadata
from runthrough.traces.json_values import Json, as_list, as_text, at_path, dumps, first, unpacked
from runthrough.traces.payloads import SYSTEM_KEYS, system_items
from runthrough.traces.tables import TableRow
from runthrough.traces.times import TIME_KEYS
from runthrough.traces.trace import Piece, Trace, Unreadable

_LIST_KEYS = ("messages", "traj", "history")
_ID_KEYS = ("id", *SESSION_KEYS, "convo_id", "chat_id", "dialogue_id", "ticket_id")
_START_KEYS = ("started_at", "start_time", *TIME_KEYS)
_SIGNS: dict[FormatName, re.Pattern[str]] = {
    "bedrock": re.compile(r'"toolUse":|"content":\[\{"text":"(\\.|[^"\\])*"\}'),
    "anthropic": re.compile(r'"type":"tool_use"|"stop_reason":|"anthropic_version":'),
    "openai_responses": re.compile(r'"type":"(function_call|input_text|output_text)|"object":"response"'),
}


def provider(value: object) -> FormatName:
    """Whose shape of message this holds. It is only shown to the user: one reader takes them all."""
    text = dumps(value)
    return next((name for name, sign in _SIGNS.items() if sign.search(text)), "openai_chat")


class MessageLists(Format):
    names = ("openai_chat", "openai_responses", "anthropic", "bedrock", "tau1", "tau2", "chat_log")
    looks_for = "a list of messages, bare or under messages, traj or history"

    def recognises(self, record: Json) -> bool:
        return self._key(record) is not None

    def name(self, record: Json) -> FormatName:
        if _is_simulation(record):
            return "tau1" if "traj" in record else "tau2"
        messages = self._messages(record, self._key(record) or "")
        return provider(messages) if any("role" in message for message in messages) else "chat_log"

    def read(self, record: Json) -> list[Piece]:
        key = self._key(record) or ""
        items = self.messages.read(self._messages(record, key))
        if not items:
            raise Unreadable("it holds no messages")
        fields = dict(record)
        fields.pop(key, None)
        if isinstance(record, TableRow):
            fields = {name: unpacked(value) for name, value in fields.items() if value is not None}
        if not fields.keys().isdisjoint(SYSTEM_KEYS):
            items = system_items(fields, self.messages) + items
        external_id = self._id(fields)
        fields.pop("id", None)
        # A simulation's own time is when the benchmark ran, not the day that its agent lived in.
        time = None if _is_simulation(record) else self.clock.read(first(record, _START_KEYS))
        return [Trace(items, external_id, with_own_metadata(fields), time)]

    def _id(self, fields: Json) -> str | None:
        if self.settings.group_by:
            return self.session(with_own_metadata(fields)) or as_text(fields.get("id"))
        if mapped := self.settings.columns.conversation_id:
            return as_text(at_path(fields, mapped))
        return as_text(first(fields, _ID_KEYS))

    def _messages(self, record: Json, key: str) -> list[Any]:
        return as_list(record[key] if key in record else at_path(record, key))

    def _key(self, record: Json) -> str | None:
        """Where the messages are: under a usual key, else under the only key that holds any."""
        if mapped := self.settings.columns.messages:
            return mapped if self._messages(record, mapped) else None
        for key in _LIST_KEYS:
            if key in record and as_list(record[key]):
                return key
        others = [
            key
            for key, value in record.items()
            if key not in ("tool_calls", "content", "parts", "tools")
            and (values := as_list(value))
            and all(map(self.messages.is_message, values[:3]))
        ]
        if len(others) == 1 and not self.messages.is_message(record):
            return others[0]
        return next((key for key in _LIST_KEYS if record.get(key) == []), None)


def _is_simulation(record: Json) -> bool:
    return "task_id" in record and ("traj" in record or "termination_reason" in record)
