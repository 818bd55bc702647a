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


class Usage(msgspec.Struct, array_like=True, gc=False):
    """A row of `usage`."""

    role: str
    model: str
    calls: int = 0
    input_tokens: int | None = 0
    output_tokens: int | None = 0
    cost: float | None = 0.0
    seconds: float = 0.0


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
    usage: list[Usage]
    failure_kind: str | None
    failure: str | None
    replaces: str | None = None
    set_up: bool = True
    setup_seconds: float = 0.0
