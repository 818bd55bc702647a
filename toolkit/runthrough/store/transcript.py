"""One conversation's events as they are gathered, from a rehearsal or a trace alike."""

from collections.abc import Sequence
from datetime import datetime

import msgspec
import polars as pl

from runthrough.store.run_tables import EVENTS


class Event(msgspec.Struct, array_like=True, gc=False):
    """A row of `events`. `args` and `result` are JSON text."""

    seq: int
    step: int
    kind: str
    time: datetime | None = None
    text: str | None = None
    tool: str | None = None
    args: str | None = None
    result: str | None = None
    error: str | None = None
    answered_at: int | None = None
    history: bool | None = None


class Transcript:
    """Numbers events and steps, and notes from when the agent had each result."""

    def __init__(self) -> None:
        self.events: list[Event] = []
        self.step = 0

    def say(self, kind: str, text: str, time: datetime | None = None) -> Event:
        """A message. It starts a step, which calls made along with it share."""
        self.step += 1
        event = Event(len(self.events), self.step, kind, time, text)
        self.events.append(event)
        return event

    def call(self, tool: str | None, args: str | None, time: datetime | None = None, *, together: bool) -> Event:
        """A call with no result yet. `together` puts it in the step of the event before it."""
        self.step += not together
        event = Event(len(self.events), self.step, "tool_call", time, None, tool, args)
        self.events.append(event)
        return event

    def answer(self, call: Event, *, result: str | None = None, error: str | None = None) -> None:
        """The call's result or error reaches the agent: only events added after this could use it."""
        call.result, call.error, call.answered_at = result, error, len(self.events)


def events_frame(conversations: Sequence[tuple[str, Sequence[Event]]]) -> pl.DataFrame:
    """The `events` rows of these conversations, each given as its id and its events."""
    events = [event for _, own in conversations for event in own]
    columns = {name: [getattr(event, name) for event in events] for name in Event.__struct_fields__}
    ids = [conversation_id for conversation_id, own in conversations for _ in own]
    return pl.DataFrame({"conversation_id": ids, **columns}, schema_overrides=EVENTS.dtypes)
