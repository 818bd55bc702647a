"""Events as the OpenAI-style messages that agents are shown."""

from collections.abc import Mapping, Sequence
from itertools import groupby
from typing import Any

from runthrough.rehearse.values import from_json, plain
from runthrough.store.transcript import Event

_ROLES = {"caller": "user", "agent": "assistant", "system": "system"}


def result_text(call: Event) -> str:
    """The content of the tool message that answers a call."""
    if call.error is not None:
        return call.error if call.error.startswith("Error") else f"Error: {call.error}"
    result = call.result or "null"
    return str(from_json(result)) if result.startswith('"') else result


def as_messages(events: Sequence[Event], parts: Mapping[int, Sequence[dict[str, Any]]]) -> list[dict[str, Any]]:
    """`parts` holds the files that were handed over, by the seq of the caller's line."""
    messages: list[dict[str, Any]] = []
    for _, same_step in groupby(events, key=lambda event: event.step):
        first, *others = same_step
        calls = [event for event in (first, *others) if event.kind == "tool_call"]
        if first.kind != "tool_call":
            files = plain(parts[first.seq]) if first.seq in parts else []
            content = [{"type": "text", "text": first.text}, *files] if files else first.text
            messages.append({"role": _ROLES[first.kind], "content": content})
        if not calls:
            continue
        if first.kind != "agent":
            messages.append({"role": "assistant", "content": None})
        messages[-1]["tool_calls"] = [
            {"id": f"call_{call.seq}", "type": "function", "function": {"name": call.tool, "arguments": call.args}}
            for call in calls
        ]
        messages += [{"role": "tool", "tool_call_id": f"call_{c.seq}", "content": result_text(c)} for c in calls]
    return messages
