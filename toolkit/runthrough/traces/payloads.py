"""The messages in what was sent to a model and in what came back, whichever API or framework it was."""

from typing import Any

from runthrough.traces.json_values import Json, as_list, as_object, as_text, first, unpacked
from runthrough.traces.messages import MessageReader
from runthrough.traces.streams import joined_stream
from runthrough.traces.trace import Item

SYSTEM_KEYS = ("system", "instructions", "system_instruction", "systemInstruction", "system_prompt")

_BLOCK_TYPES = ("text", "input_text", "output_text", "tool_use", "tool_result", "thinking", "image", "image_url")
_REQUEST_KEYS = (
    *("messages", "contents", "input", "prompt", "question", "query", "task", "message", "user_input"),
    *("user_message", "new_message", "prompts", "kwargs", "args", "request", "inputs", "text"),
)
_REPLY_KEYS = (
    *("choices", "generations", "candidates", "output", "message", "messages", "completion", "content", "answer"),
    *("response", "result", "final_output", "output_text", "text", "outputs"),
)


def request_items(payload: Any, reader: MessageReader) -> list[Item]:
    value = unpacked(payload)
    if isinstance(value, dict) and not reader.is_message(value):
        history = [
            message for message in as_list(first(value, ("chat_history", "history"))) if reader.is_message(message)
        ]
        asked = request_items(first(value, _REQUEST_KEYS), reader)
        return [*system_items(value, reader), *reader.read(history), *asked]
    if isinstance(value, list) and len(value) == 1 and not reader.is_message(value[0]):
        return request_items(value[0], reader)
    return _items(value, "user", reader)


def system_items(request: Json, reader: MessageReader) -> list[Item]:
    system = unpacked(first(request, SYSTEM_KEYS))
    return reader.read([{"role": "system", "content": as_object(system).get("parts", system)}]) if system else []


def reply_items(payload: Any, reader: MessageReader) -> list[Item]:
    value = unpacked(payload)
    if isinstance(value, list | str) and (whole := joined_stream(value)):
        value = whole
    if isinstance(value, dict) and (value.get("choices") or not reader.is_message(value)):
        if first(value, ("tool_calls", "toolCalls")) or isinstance(value.get("content"), list):
            return reader.read([{**value, "role": "assistant"}])
        key = next((key for key in _REPLY_KEYS if value.get(key)), None)
        inner = value[key] if key else None
        # Of several choices, only the first went on.
        one_of_several = key in _REPLY_KEYS[:3] and isinstance(inner, list)
        return reply_items(inner[0] if one_of_several and inner else inner, reader)
    if isinstance(value, list) and len(value) == 1 and not reader.is_message(value[0]):
        return reply_items(value[0], reader)
    if isinstance(value, dict) and isinstance(value.get("message"), dict):
        value = {"role": "assistant", **value["message"]} if "lc" not in value["message"] else value["message"]
    return _items(value, "assistant", reader)


def _with_blocks(message: Any) -> Any:
    """A span's attribute can only be text, so a message's list of blocks may be spelled as JSON."""
    content = message.get("content") if isinstance(message, dict) else None
    blocks = as_list(content) if isinstance(content, str) and message.get("role") != "tool" else []
    return {**message, "content": blocks} if blocks and all(map(_is_block, blocks)) else message


def _is_block(block: Any) -> bool:
    if not isinstance(block, dict):
        return False
    return block.get("type") in _BLOCK_TYPES or (len(block) == 1 and block.keys() <= {"text", "toolUse", "toolResult"})


def _items(value: Any, role: str, reader: MessageReader) -> list[Item]:
    if isinstance(value, dict):
        return reader.read([_with_blocks(value)])
    if isinstance(value, list):
        value = list(map(unpacked, value))
        if any(map(reader.is_message, value)) and not any(as_object(part).get("type") == "text" for part in value):
            return reader.read(_with_blocks(part) if isinstance(part, dict | list) else [role, part] for part in value)
        if not all(isinstance(part, dict) for part in value):
            return []
        return reader.read([{"role": role, "content": value}])
    return reader.read([{"role": role, "content": as_text(value)}])
