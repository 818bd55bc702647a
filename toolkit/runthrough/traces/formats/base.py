"""What a format's reader is, and what all of them share."""

from abc import ABC, abstractmethod
from collections.abc import Iterable
from typing import ClassVar

from runthrough.spec.trace_settings import FormatName
from runthrough.traces.columns import ColumnNames
from runthrough.traces.json_values import Json, as_text, at_path
from runthrough.traces.messages import MessageReader
from runthrough.traces.trace import Piece

SESSION_KEYS = ("conversation_id", "conversationId", "session_id", "sessionId", "thread_id", "threadId")


class Format(ABC):
    """`names` are the values of `traces.format` that it reads; `looks_for` is shown when nothing is recognised."""

    names: ClassVar[tuple[FormatName, ...]]
    looks_for: ClassVar[str]

    def __init__(self, messages: MessageReader, columns: ColumnNames) -> None:
        self.messages, self.columns = messages, columns
        self.clock, self.settings = messages.clock, columns.settings

    @abstractmethod
    def recognises(self, record: Json) -> bool: ...

    @abstractmethod
    def read(self, record: Json) -> Iterable[Piece]:
        """What the record holds. Raises `Unreadable`, or yields it for a part of the record."""

    def name(self, record: Json) -> FormatName:
        return self.names[0]

    def session(self, *holders: Json, usual: Iterable[str] = SESSION_KEYS) -> str | None:
        """The conversation that a record belongs to: by `traces.group_by`, else by the first of the usual keys."""
        if not self.settings.group_by:
            return next((text for key in usual for holder in holders if (text := as_text(holder.get(key)))), None)
        values = [
            next((text for holder in holders if (text := as_text(at_path(holder, path)))), None)
            for path in self.settings.group_by
        ]
        return "/".join(value or "" for value in values) if any(values) else None


def with_own_metadata(fields: Json) -> Json:
    """The fields, and beside them those of their own `metadata` object where the name is free."""
    own = fields.get("metadata")
    return {**own, **fields} if isinstance(own, dict) else fields
