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
    """One copy of a conversation. `time` stands in for the time of items that have none."""

    items: list[Item]
    external_id: str | None = None
    metadata: Json = {}
    time: datetime | None = None
    lost_start: bool = False
    lost_end: bool = False


class Origin(msgspec.Struct, frozen=True, gc=False):
    """Where a record stands. `item` counts from 1 where one line holds many records."""

    file: str
    line: int
    item: int | None = None

    def __str__(self) -> str:
        return f"{self.file}:{self.line}" + (f" (item {self.item})" if self.item else "")
