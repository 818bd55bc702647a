"""The `traces` section of `runthrough.yaml`."""

import re
from datetime import datetime
from typing import Any, Literal

from pydantic import Field, field_validator

from runthrough.spec.model import Model, OneOrMore, invalid

FormatName = Literal[
    "openai_chat",
    "openai_responses",
    "anthropic",
    "bedrock",
    "tau1",
    "tau2",
    "langsmith",
    "langfuse",
    "otel",
    "openinference",
    "chat_log",
]


class Errors(Model):
    """Which results are failures, beside those that the format itself marks."""

    starts_with: OneOrMore[str] = ["Error", "ERROR", "error:"]
    fields: OneOrMore[str] = ["error"]
    matches: str | None = None

    @classmethod
    def from_shorthand(cls, value: Any) -> Any:
        return {"starts_with": value} if isinstance(value, str | list) else value

    @field_validator("matches")
    @classmethod
    def _compiles(cls, pattern: str) -> str:
        try:
            re.compile(pattern)
        except re.error as error:
            raise invalid(f"matches is not a regular expression: {error}.") from None
        return pattern


class Columns(Model):
    """What a chat log calls its columns, where that is not one of the usual names."""

    conversation_id: str | None = None
    messages: str | None = None
    role: str | None = None
    text: str | None = None
    time: str | None = None
    seq: str | None = None
    tool: str | None = None
    args: str | None = None
    result: str | None = None
    error: str | None = None
    call_id: str | None = None


class TraceSettings(Model):
    """How production traces are read and graded."""

    now: datetime | None = None
    judge: str | None = None
    private: OneOrMore[str] = []
    format: FormatName | None = None
    group_by: OneOrMore[str] = []
    tool_names: dict[str, str] = {}
    errors: Errors = Field(default_factory=Errors)
    columns: Columns = Field(default_factory=Columns)
    dates: Literal["day_first", "month_first"] | None = None
    roles: dict[str, Literal["caller", "agent", "system", "tool", "note"]] = {}
