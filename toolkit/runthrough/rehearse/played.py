"""A conversation as it was recorded."""

import msgspec

from runthrough.store.transcript import Event


class Change(msgspec.Struct, array_like=True, gc=False):
    """A row of `changes`. `before` and `after` are JSON text."""

    seq: int
    records: str
    key: str
    before: str | None
    after: str | None


class UsageRow(msgspec.Struct, array_like=True, gc=False):
    """A row of `usage`."""

    role: str
    model: str
    calls: int
    input_tokens: int | None
    output_tokens: int | None
    cost: float | None
    seconds: float


class Played(msgspec.Struct, array_like=True, gc=False):
    """One finished or cut-off conversation. `replaces` is the earlier attempt that a resumed run played again."""

    conversation_id: str
    scenario_id: str
    trial: int
    metadata: str
    started: float
    seconds: float
    events: list[Event]
    changes: list[Change]
    usage: list[UsageRow]
    failure_kind: str | None
    failure: str | None
    replaces: str | None = None
    set_up: bool = True
    setup_seconds: float = 0.0
