"""A scenario's `recorded`: how tools that have no mock answered in production."""

from typing import Any

from runthrough.spec.model import Model


class RecordedCall(Model):
    args: dict[str, Any] = {}
    result: Any = None
    error: str | None = None


class RecordedTool(Model):
    """`takes` is the shape of its arguments, with a JSON type for each value. `otherwise` answers any other call."""

    takes: dict[str, Any] = {}
    calls: list[RecordedCall] = []
    otherwise: Any = None
