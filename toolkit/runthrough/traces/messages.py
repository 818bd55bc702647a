"""The one reader of messages, in each shape that providers and frameworks give them."""

import re
from collections.abc import Iterable
from datetime import datetime
from typing import Any, cast

from runthrough.traces.json_values import Json, as_object, as_text, dumps, first, unpacked
from runthrough.traces.times import TIME_KEYS, Clock
from runthrough.traces.trace import NOT_RECORDED, Item, Kind, Unreadable

_SPEAKERS: dict[Kind, str] = {
    "caller": "user human customer caller client visitor guest contact consumer enduser member patient inbound",
    "agent": "assistant ai agent bot model gpt chatbot support operator rep representative virtualagent outbound",
    "system": "system developer",
    "result": "tool function toolresult toolresponse tooloutput functionresponse functionresult observation ipython",
    "tool_call": "toolcall tooluse functioncall action",
    "note": "note internal event reasoning thinking",
}
ROLES: dict[str, Kind] = {name: kind for kind, names in _SPEAKERS.items() for name in names.split()}
ROLE_KEYS = ("role", "speaker", "sender", "from", "author", "participant", "sender_type", "author_type", "type")
_TEXT_KEYS = ("content", "parts", "contents", "text", "value", "message", "utterance", "body", "refusal")
_CALL_ID_KEYS = ("tool_call_id", "call_id", "tool_use_id", "toolUseId", "toolCallId", "callId", "id")
_NAME_KEYS = ("name", "tool_name", "toolName", "tool", "function")
_ARGS_KEYS = ("arguments", "args", "input", "parameters", "action")
_RESULT_KEYS = ("content", "output", "result", "response", "text")
_WRAPPED_CALLS = ("toolUse", "functionCall", "function_call")
_WRAPPED_RESULTS = ("toolResult", "functionResponse", "function_response")
_ACTION_KEYS = frozenset((*_CALL_ID_KEYS[:-1], *_WRAPPED_RESULTS, "function", "response", "result", "output"))
_CALL_TYPE = re.compile(r".*[_-]call|.*tool_use|function")
_RESULT_TYPE = re.compile(r".*(call_output|call_response|tool[_-]result|tool[_-]return|function_result)")
_TEXT_TYPES = (None, "text", "input_text", "output_text", "refusal")
_ATTACHMENT = re.compile("image|audio|video|document|file")
_AGENT_KINDS = ("agent", "tool_call")
_PLAIN_KEYS = frozenset(("role", "content", "tool_calls", "function_call", "tool_call_id", "name"))


class MessageReader:
    """Turns messages into items. `roles` adds the names that a project gives its speakers."""

    def __init__(self, clock: Clock, roles: dict[str, str]) -> None:
        self.clock = clock
        self.roles = dict(ROLES)
        for name, kind in roles.items():
            self.roles[_plain_role(name)] = "result" if kind == "tool" else ROLES[kind]

    def kind(self, role: Any) -> Kind | None:
        return self.roles.get(role) or self.roles.get(_plain_role(role)) if isinstance(role, str) else None

    def is_message(self, value: Any) -> bool:
        if isinstance(value, list):
            return len(value) == 2 and self.kind(value[0]) is not None
        if not isinstance(value, dict):
            return False
        if "role" in value or ("lc" in value and "kwargs" in value) or _is_call(value) or _is_result(value):
            return True
        if value.keys() & _TEXT_KEYS and value.keys() & ROLE_KEYS[:-1]:
            return True
        spoken = self.kind(value.get("type")) and value.keys() & {*_TEXT_KEYS, "data"}
        return bool(spoken) or self.is_message(value.get("message"))

    def read(self, messages: Iterable[Any]) -> list[Item]:
        items: list[Item] = []
        add = items.append
        for message in messages:
            # Nearly all traffic is plain OpenAI messages, which need none of the searching in `_read_any`.
            if type(message) is dict and _PLAIN_KEYS.issuperset(message):
                role = message.get("role")
                content: Any = message.get("content")
                is_text = type(content) is str
                if role == "assistant" and (is_text or content is None):
                    calls = message.get("tool_calls") or []
                    if type(calls) is list and not message.get("function_call"):
                        if together := is_text and content != "" and not content.isspace():
                            add(Item("agent", content))
                        for call in calls:
                            add(_call(call, "tool_call", None, together=together))
                            together = True
                        continue
                elif is_text and role == "tool":
                    add(
                        Item(
                            "result", content, None, as_text(message.get("name")), as_text(message.get("tool_call_id"))
                        )
                    )
                    continue
                elif is_text and len(message) == 2 and (role == "user" or role == "system"):
                    if content and not content.isspace():
                        add(Item("caller" if role == "user" else "system", content))
                    continue
            self._read_any(message, items)
        return items

    def _read_any(self, message: Any, items: list[Item]) -> None:
        message = _opened(message)
        time = self.clock.read(first(message, TIME_KEYS))
        if isinstance(inner := message.get("tool_messages"), list):
            items += self.read(inner)
            return
        if "role" not in message and (_is_call(message) or _is_result(message)):
            # The Responses API lists the parts of one turn side by side.
            _add_part(message, "tool_call", time, items, together=bool(items) and items[-1].kind in _AGENT_KINDS)
            return
        kind = self._speaker(message)
        content = _content(message)
        if kind == "result" and not any(map(_is_action, _listed(content))):
            # LangChain's tracer lists the tools on offer among the messages.
            if not _is_definition(content):
                items.append(_result(message, time, first(message, _RESULT_KEYS) if content is None else content))
        elif kind == "tool_call" and first(message, _NAME_KEYS):
            call = _call(message, kind, time, together=False)
            call.value = call.value if message.keys() & _ARGS_KEYS else content or NOT_RECORDED
            items.append(call)
        elif message.get("type") != "reasoning":
            _add_turn(message, "note" if kind in ("result", "tool_call") else kind, content, time, items)

    def _speaker(self, message: Json) -> Kind:
        named = [role for key in ROLE_KEYS if (role := message.get(key)) is not None]
        for role in named:
            if kind := self.kind(first(role, ("role", "type")) if isinstance(role, dict) else role):
                return kind
        if named == [message.get("type")]:
            return "note"  # the Responses API keeps adding kinds of item that nobody says
        if not named:
            raise Unreadable("a message does not say who speaks (role)")
        raise Unreadable(
            f'the speaker "{named[0]}" is not known. Say who it is in runthrough.yaml, '
            f'as traces.roles: {{"{named[0]}": agent}} (or caller, system, tool, note)'
        )


def _plain_role(role: str) -> str:
    return re.sub(r"[\W_]+", "", role.casefold()).removesuffix("chunk").removesuffix("message")


def _listed(value: Any) -> Any:
    if type(value) is list:
        return value
    return (value,) if isinstance(value, dict) else ()


def _opened(message: Any) -> Json:
    """The message inside a pair, a choice, or one of LangChain's envelopes."""
    message = unpacked(message)
    if isinstance(message, list) and len(message) == 2:
        return {"role": message[0], "content": message[1]}
    if not isinstance(message, dict):
        raise Unreadable(f"a message should be an object with a role, but is {dumps(message)[:60]}")
    if "lc" in message and isinstance(message.get("kwargs"), dict):
        return {"type": message["id"][-1], **message["kwargs"]}
    if isinstance(message.get("tool_call"), dict):
        message = {**message, "tool_calls": message["tool_call"]}
    if "role" not in message:
        for key in ("message", "data"):
            if isinstance(inner := message.get(key), dict) and ("content" in inner or inner.keys() & {"role", "lc"}):
                return {name: value for name, value in message.items() if name != key} | _opened(inner)
    return cast("Json", message)


def _content(message: Json) -> Any:
    content = first(message, _TEXT_KEYS)
    return message.get("content") if content is None else content


def _add_turn(message: Json, kind: Kind, content: Any, time: datetime | None, items: list[Item]) -> None:
    """A speaker's words, with the results that came before them and the calls that came with them."""
    extra = as_object(message.get("additional_kwargs"))
    listed = first(message, ("tool_calls", "toolCalls", "function_call"))
    listed = listed or first(extra, ("tool_calls", "function_call"))
    calls = [*_listed(unpacked(listed)), *_listed(message.get("invalid_tool_calls"))]
    parts = content if isinstance(content, list) else [content]
    # LangChain lists each call of an Anthropic model twice: in the content and beside it.
    actions = [part for part in parts if _is_result(part) or (_is_call(part) and not calls)]
    while actions and _is_result(actions[0]):
        _add_part(actions.pop(0), "tool_call", time, items, together=False)
    text = "\n".join(filter(None, map(_words, parts)))
    if not text and isinstance(content, dict) and not actions and not calls and not content.keys() & _TEXT_KEYS:
        text = "" if "type" in content else dumps(content)
    if together := bool(text.strip()):
        items.append(Item(kind, text, time))
    elif attached := _ATTACHMENT.search(" ".join(str(part.get("type")) for part in parts if isinstance(part, dict))):
        items.append(Item("note", f"[{attached[0]} from the {kind}]", time))
    for action in [*actions, *calls]:
        _add_part(action, "caller_call" if kind == "caller" else "tool_call", time, items, together=together)
        together = items[-1].kind != "result"


def _words(part: Any) -> str | None:
    if not isinstance(part, dict):
        return as_text(part)
    kind = part.get("type")
    if kind in _TEXT_TYPES and not part.get("thought") and not _is_result(part):
        text = first(part, ("text", "content", "refusal", "value", "parts"))
        return "\n".join(filter(None, map(_words, text if isinstance(text, list) else [text])))
    return as_text(part.get("transcript"))


def _is_definition(part: Any) -> bool:
    inner = part.get("function", part) if isinstance(part, dict) else None
    return (
        isinstance(inner, dict)
        and "name" in inner
        and ("input_schema" in inner or ("parameters" in inner and ("description" in inner or inner is not part)))
    )


def _is_action(part: Any) -> bool:
    """Whether this part of a tool's message is a call or a result. A tool's own data may have a `type` too."""
    return (_is_result(part) or _is_call(part)) and bool(part.keys() & _ACTION_KEYS)


def _is_call(part: Any) -> bool:
    if not isinstance(part, dict) or _is_definition(part):
        return False
    if isinstance(kind := part.get("type"), str):
        return _CALL_TYPE.fullmatch(kind) is not None
    return any(part.get(key) for key in _WRAPPED_CALLS) or isinstance(part.get("function"), dict)


def _is_result(part: Any) -> bool:
    if not isinstance(part, dict):
        return False
    if isinstance(kind := part.get("type"), str):
        return _RESULT_TYPE.fullmatch(kind) is not None
    return any(part.get(key) for key in _WRAPPED_RESULTS)


def _add_part(part: Any, kind: Kind, time: datetime | None, items: list[Item], *, together: bool) -> None:
    if _is_result(part):
        inner = first(part, _WRAPPED_RESULTS) or part
        items.append(_result(inner, time, next((inner[key] for key in _RESULT_KEYS if key in inner), None)))
        return
    call = _call(part, kind, time, together=together)
    items.append(call)
    # A tool that the provider runs itself (web search, MCP) has its result in the same item.
    if _provider_tool(part) and "call_id" not in part and part.get("status") != "in_progress":
        items.append(_result(part, time, first(part, ("error", "output", "results", "outputs", "result"))))


def _provider_tool(call: Json) -> str | None:
    kind = str(call.get("type"))
    own = kind.endswith("_call") and not kind.endswith(("tool_call", "function_call"))
    return kind.removesuffix("_call") if own else None


def _call(call: Any, kind: Kind, time: datetime | None, *, together: bool) -> Item:
    if not isinstance(call, dict):
        raise Unreadable(f"a tool call should be an object, but is {dumps(call)[:60]}")
    inner = call.get("function")
    if type(inner) is dict and type(name := inner.get("name")) is str and name and "id" in call:
        return Item(kind, inner.get("arguments"), time, name, as_text(call["id"]), together)
    if not isinstance(inner, dict):
        inner = as_object(first(call, (*_WRAPPED_CALLS, "custom"))) or call
    tool = as_text(first(inner, _NAME_KEYS)) or _provider_tool(call)
    if tool is None:
        raise Unreadable(f"a tool call does not name its tool: {dumps(call)[:60]}")
    call_id = as_text(first(call, _CALL_ID_KEYS) or first(inner, _CALL_ID_KEYS))
    return Item(kind, first(inner, _ARGS_KEYS), time, tool, call_id, together)


def _result(holder: Json, time: datetime | None, content: Any) -> Item:
    error = first(holder, ("is_error", "isError", "error"))
    failed = bool(error) or holder.get("status") in ("error", "failed")
    if failed and not content and not isinstance(error, bool):
        content = error
    tool, call_id = as_text(first(holder, _NAME_KEYS)), as_text(first(holder, _CALL_ID_KEYS))
    return Item("result", result_content(content), time, tool, call_id, failed=failed)


def result_content(content: Any) -> Any:
    """A result without the text or JSON blocks that a provider wraps it in."""
    blocks = content if isinstance(content, list) else [content]
    if not blocks or not all(map(_is_block, blocks)):
        return content
    values = [first(block, ("text", "json", "value", "content")) or "" for block in blocks]
    if len(values) == 1:
        return values[0]
    values = list(map(unpacked, values))
    return values if all(isinstance(value, dict) for value in values) else "\n".join(as_text(v) or "" for v in values)


def _is_block(block: Any) -> bool:
    if not isinstance(block, dict):
        return False
    if "type" in block:
        keys = {"type", "text", "json", "value", "content", "cache_control", "annotations", "citations", "meta", "id"}
        return block["type"] in ("text", "input_text", "output_text", "json") and block.keys() <= keys
    return block.keys() in ({"text"}, {"json"})
