"""What a model answered, the same for every provider."""

import re
from dataclasses import dataclass
from typing import Any, NamedTuple

import msgspec

from runthrough.llm.errors import AttemptFailed

Message = dict[str, Any]

# Anthropic, Bedrock, Gemini, DeepSeek and OpenRouter refuse the next request, or reason worse, without these.
_SENT_BACK = (
    *("reasoning_content", "thinking_blocks", "reasoning_items", "reasoning_details"),
    *("provider_specific_fields", "extra_content"),
)
_THINKING = re.compile(r"\s*<(think|thinking)>.*?(</\1>|\Z)", re.DOTALL)
_FENCED = re.compile(r"```(?:json)?(.*)```", re.DOTALL)


class ToolCall(NamedTuple):
    id: str
    name: str
    arguments: str
    """JSON text as the model wrote it, which may not parse."""


@dataclass(slots=True)
class Usage:
    """What calls used. A figure that any one of them lacks is None, never 0."""

    calls: int = 0
    input_tokens: int | None = 0
    output_tokens: int | None = 0
    cost: float | None = 0.0
    seconds: float = 0.0

    def add(self, other: Usage) -> None:
        self.calls += other.calls
        self.seconds += other.seconds
        for name in "input_tokens", "output_tokens", "cost":
            mine, theirs = getattr(self, name), getattr(other, name)
            setattr(self, name, None if mine is None or theirs is None else mine + theirs)


class Unreadable(ValueError):
    """A reply that is not of the type asked for. The text completes "the reply …"."""


@dataclass(slots=True)
class Reply:
    text: str
    """What it said, without its reasoning."""
    calls: list[ToolCall]
    message: Message
    """The reply as the next request must repeat it, reasoning included."""
    finish: str | None
    usage: Usage

    @property
    def cut_off(self) -> str | None:
        """What ended it early, if anything did."""
        return {"length": "the token limit", "content_filter": "the provider's content filter"}.get(self.finish or "")

    def typed[T](self, shape: type[T]) -> T:
        """The reply as a msgspec type."""
        if self.cut_off:
            raise Unreadable(f"was cut short by {self.cut_off}")
        if not self.text:
            raise Unreadable("was empty")
        fenced = _FENCED.fullmatch(self.text)
        try:
            return msgspec.json.decode(fenced[1] if fenced else self.text, type=shape)
        except (msgspec.DecodeError, RecursionError) as error:
            raise Unreadable(f"was not in the form asked for ({error})") from None


def read_reply(completion: Any) -> Reply:
    """An OpenAI-style chat completion as a reply, with no cost or time yet."""
    try:
        choice = completion["choices"][0]
        given = choice["message"]
        content = given.get("content") or given.get("refusal") or ""
        if isinstance(content, list):
            content = "".join(part["text"] for part in content if part.get("type") == "text")
        raw_calls = given.get("tool_calls") or []
        calls = [_call(raw, number) for number, raw in enumerate(raw_calls)]
        thinking = _THINKING.match(content)
        tokens = completion.get("usage") or {}
        usage = Usage(1, _count(tokens.get("prompt_tokens")), _count(tokens.get("completion_tokens")), None)
    except LookupError, TypeError, AttributeError:
        raise AttemptFailed(f"the answer is not a chat completion: {str(completion)[:300]}") from None
    if not usage.input_tokens:  # no request is empty, so 0 stands for "not counted"
        usage.input_tokens = usage.output_tokens = None
    message = {"role": "assistant", "content": content or None} | {k: given[k] for k in _SENT_BACK if given.get(k)}
    if calls:
        message["tool_calls"] = [_sent_back(raw, call) for raw, call in zip(raw_calls, calls, strict=True)]
    text = content[thinking.end() :] if thinking else content
    return Reply(text.strip(), calls, message, choice.get("finish_reason"), usage)


def _count(value: object) -> int | None:
    return value if isinstance(value, int) and value >= 0 else None


def _call(raw: Message, number: int) -> ToolCall:
    arguments = raw["function"].get("arguments") or "{}"
    if not isinstance(arguments, str):
        arguments = msgspec.json.encode(arguments).decode()
    return ToolCall(str(raw.get("id") or f"call_{number}"), str(raw["function"].get("name") or ""), arguments)


def _sent_back(raw: Message, call: ToolCall) -> Message:
    try:
        readable = isinstance(msgspec.json.decode(call.arguments), dict)
    except msgspec.DecodeError, RecursionError:
        readable = False
    # Most providers refuse a history that holds broken arguments, which would blame them for the agent's slip.
    function = {"name": call.name, "arguments": call.arguments if readable else "{}"}
    return {"id": call.id, "type": "function", "function": function} | {k: raw[k] for k in _SENT_BACK if raw.get(k)}
