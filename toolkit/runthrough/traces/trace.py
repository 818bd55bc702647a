"""What every format is read into."""

from datetime import datetime
from typing import Any, Literal

import msgspec

from runthrough.traces.json_values import Json

Kind = Literal["caller", "agent", "system", "note", "tool_call", "caller_call", "result"]


class Unreadable(Exception):
    """A record that cannot be read. The import goes on, and lists it with this reason."""


class Item(msgspec.Struct, gc=False):
    """A message, a call or a result, in the order of the conversation.

    `value` is a message's words, a call's arguments or a result's content, as the source gave them.
    """

    kind: Kind
    value: Any
    time: datetime | None = None
    tool: str | None = None
    call_id: str | None = None
    together: bool = False
    failed: bool = False


class Trace(msgspec.Struct, gc=False):
    """One copy of a conversation. `time` stands in for the time of items that have none.

    `id_names` says what `external_id` stands for: this conversation, a session that a later export may go on
    with, or a single trace, which another may continue under a new id.
    """

    items: list[Item]
    external_id: str | None = None
    metadata: Json = {}
    time: datetime | None = None
    lost_start: bool = False
    lost_end: bool = False
    id_names: Literal["conversation", "session", "trace"] = "conversation"


class Row(msgspec.Struct, gc=False):
    """A row of a chat log, to be joined with the others of its conversation. No items: it could not be read."""

    external_id: str | None
    items: list[Item] | None
    metadata: Json
    time: datetime | None = None
    seq: float | None = None


class Span(msgspec.Struct, gc=False, kw_only=True):
    """A span as its format gave it, or a piece of one: a later patch, or a log record that belongs to it.

    `after` is the trace that this one goes on from, where a server kept the history.
    """

    trace_id: str
    span_id: str
    parent_id: str | None = None
    kind: Literal["model", "tool"] | None = None
    name: str | None = None
    start: datetime | None = None
    end: datetime | None = None
    input: Any = None
    output: Any = None
    error: str | None = None
    attributes: Json = {}
    events: list[tuple[str, Json]] = []
    logs: list[tuple[int, str, Json]] = []
    session: str | None = None
    after: str | None = None
    metadata: Json = {}
    lost_content: bool = False


Piece = Trace | Row | Span | Unreadable

# The arguments of a call that the source does not record. As text they make a check unknown, where {} might pass it.
NOT_RECORDED = "not recorded"


class Origin(msgspec.Struct, frozen=True, gc=False):
    """Where a record stands. `item` counts from 1 where one line holds many records."""

    file: str
    line: int
    item: int | None = None

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" + (f" (item {self.item})" if self.item else "")
