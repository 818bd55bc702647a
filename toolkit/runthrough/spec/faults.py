"""A scenario's `faults`."""

import re
from typing import Annotated, Any, Literal

from pydantic import Field

from runthrough.spec.model import Model, OneOrMore

_KEYS = {"nth": "call", "calls": "call", "on_call": "call", "fault": "kind", "type": "kind"}
_KINDS = {"time_out": "timeout", "rate_limited": "rate_limit", "error": "fail", "error_after": "fail_after"}
_TIMED_OUT = "504 Gateway Timeout: the request timed out."
_MESSAGES = {
    "timeout": _TIMED_OUT,
    "rate_limit": "429 Too Many Requests: rate limit reached. Try again shortly.",
    "fail": "500 Internal Server Error: the request failed.",
    "fail_after": _TIMED_OUT,  # the agent must not be able to tell whether the change was made
}
_STATUSES = {"timeout": 504, "rate_limit": 429, "fail": 500, "fail_after": 504}


class Fault(Model):
    """Makes the nth call of a tool go wrong. `fail_after` makes the change first."""

    tool: str
    kind: Literal["timeout", "rate_limit", "fail", "fail_after"] = "fail"
    call: Literal["every"] | OneOrMore[Annotated[int, Field(ge=1)]] = [1]
    message: str | None = None

    @classmethod
    def from_shorthand(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        value = {_KEYS.get(key, key): each for key, each in value.items()}
        if isinstance(value.get("kind"), str):
            kind = re.sub(r"[- ]", "_", value["kind"].lower())
            value["kind"] = _KINDS.get(kind, kind)
        return value

    def strikes(self, tool: str, nth: int) -> bool:
        return tool == self.tool and (isinstance(self.call, str) or nth in self.call)

    @property
    def error(self) -> str:
        return self.message or _MESSAGES[self.kind]

    @property
    def status(self) -> int:
        return _STATUSES[self.kind]
