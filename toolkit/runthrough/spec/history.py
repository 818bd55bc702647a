"""A scenario's `history`: the conversation that it continues."""

import json
from contextlib import suppress
from typing import Annotated, Any, Self

from pydantic import BeforeValidator, model_validator

from runthrough.spec.model import Model, invalid

_SPEAKERS = {"user": "caller", "assistant": "agent", "say": "agent", "developer": "system"}


def reports_error(result: Any) -> bool:
    """Whether a tool's result says that its call failed, as it would in a trace."""
    return (
        result.startswith("Error")
        if isinstance(result, str)
        else isinstance(result, dict) and bool(result.get("error"))
    )


class HistoryStep(Model):
    """A message, or a call with what it returned. `together` puts a call in the step before it."""

    caller: str | None = None
    agent: str | None = None
    system: str | None = None
    tool: str | None = None
    args: dict[str, Any] = {}
    result: Any = None
    error: str | None = None
    together: bool = False

    @classmethod
    def from_shorthand(cls, value: Any) -> Any:
        if not isinstance(value, dict):
            return value
        value = {_SPEAKERS.get(key, key): each for key, each in value.items()}
        others = [key for key in value if key not in cls.model_fields]
        if len(others) == 1 and isinstance(value[others[0]], dict) and "tool" not in value:
            args = value.pop(others[0])
            return {"tool": others[0], "args": args, **value}
        return value

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        self.exactly_one("caller", "agent", "system", "tool", what="a step of the history")
        return self


def message_text(message: dict[str, Any]) -> str:
    """The words of an OpenAI-style message, its text parts joined."""
    content = message.get("content") or ""
    if isinstance(content, list) and all(isinstance(part, dict) and "type" in part for part in content):
        return "\n".join(str(part["text"]) for part in content if part.get("text"))
    return content if isinstance(content, str) else json.dumps(content, default=str)


def steps_of(messages: list[Any]) -> list[Any]:
    """OpenAI-style messages as steps; other items pass through. An unanswered call has no `result` or `error`."""
    steps: list[Any] = []
    waiting: list[tuple[Any, dict[str, Any]]] = []
    for message in messages:
        if not isinstance(message, dict) or "role" not in message:
            steps.append(message)
            continue
        role, text = str(message["role"]), message_text(message)
        if role == "tool":
            found = [index for index, (id_, _) in enumerate(waiting) if message.get("tool_call_id") in (id_, None)]
            if not found:
                raise invalid("a tool message answers no earlier call.")
            step, result = waiting.pop(found[0])[1], _parsed(text)
            step.update({"error": text} if reports_error(result) else {"result": result})
            continue
        if text.strip():
            steps.append({_SPEAKERS.get(role, role): text})
        for index, call in enumerate(message.get("tool_calls") or []):
            function = call.get("function", call) if isinstance(call, dict) else None
            if not isinstance(function, dict) or not isinstance(function.get("name"), str):
                raise invalid("a tool call has no name.")
            args = _parsed(function.get("arguments") or function.get("args") or {})
            steps.append({"tool": function["name"], "args": args, "together": bool(index or text.strip())})
            waiting.append((call.get("id"), steps[-1]))
    return steps


def _parsed(value: Any) -> Any:
    with suppress(ValueError, TypeError, RecursionError):
        return json.loads(value)
    return value


History = Annotated[list[HistoryStep], BeforeValidator(lambda value: steps_of(value) if type(value) is list else value)]
