"""What the spans of one trace did: its model calls and tool runs, each once, and who they were speaking to."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import UTC, datetime
from itertools import takewhile
from typing import Any

from runthrough.traces.json_values import as_list, as_object, as_text, dumps, first, unpacked
from runthrough.traces.messages import MessageReader, result_content
from runthrough.traces.payloads import reply_items, request_items
from runthrough.traces.spans import conventions
from runthrough.traces.trace import NOT_RECORDED, Item, Span, Unreadable

_MCP_RESULT = frozenset(("content", "isError", "is_error", "structuredContent", "_meta", "meta"))
_EMPTY_REPLY = ("error", "role", "choices", "generations", "candidates", "output", "content", "usage")
_NEVER = datetime.min.replace(tzinfo=UTC)


@dataclass
class ModelCall:
    """`aside` marks one that was not speaking to the caller: a sub-agent, a router, a guardrail."""

    span: Span
    sent: list[Item]
    replied: list[Item]
    aside: bool = False

    def said(self, kind: str) -> list[str]:
        return [item.value.strip() for item in self.sent if item.kind == kind]


@dataclass
class ToolRun:
    """`call.tool` is None where the span has only the id of its call."""

    span: Span
    call: Item
    result: Item | None


@dataclass
class TraceSteps:
    """`asked` and `answered` are the words that the outermost span took from the caller and gave back."""

    steps: list[ModelCall | ToolRun] = field(default_factory=list)
    asked: str | None = None
    answered: Item | None = None
    lost_start: bool = False
    lost_end: bool = False


def began(span: Span) -> datetime:
    return span.start or span.end or _NEVER


def trace_steps(spans: list[Span], reader: MessageReader) -> TraceSteps:
    return _Tree(spans, reader).steps()


class _Tree:
    def __init__(self, spans: list[Span], reader: MessageReader) -> None:
        self.reader = reader
        self.spans = sorted(spans, key=lambda span: (began(span), span.end or began(span)))
        self.by_id = {span.span_id: span for span in spans}
        self.kinds = {span.span_id: conventions.kind_of(span) for span in spans}

    def steps(self) -> TraceSteps:
        found = TraceSteps()
        found.lost_start = any(span.parent_id and span.parent_id not in self.by_id for span in self.spans)
        runs = self._tool_runs()
        calls = self._model_calls(found)
        whole = self._whole()
        for call in calls:
            call.aside = self._inside_a_tool(call.span)
        if whole:
            found.asked = next(reversed(whole.said("caller")), None)
            found.answered = next((item for item in whole.replied[-1:] if item.kind == "agent"), None)
        direct = [call for call in calls if not call.aside]
        if whole and not any(call.said("caller") for call in direct):
            # No model call kept its prompt, so the outermost span is all that there is to go by.
            whole.replied = [] if calls or runs else whole.replied
            calls.insert(0, whole)
        else:
            found.asked = _set_asides(direct, found.asked)
        if whole and found.asked in whole.said("caller"):
            for call in direct:
                _demote_instructions(call, whole.said("caller"))
        order = {span.span_id: place for place, span in enumerate(self.spans)}
        steps: list[ModelCall | ToolRun] = [*calls, *runs]
        found.steps = sorted(steps, key=lambda step: -1 if step is whole else order[step.span.span_id])
        return found

    def _above(self, span: Span) -> Iterator[Span]:
        seen = {span.span_id}
        while (parent := self.by_id.get(span.parent_id or "")) and parent.span_id not in seen:
            seen.add(parent.span_id)
            yield parent
            span = parent

    def _inside_a_tool(self, span: Span) -> bool:
        return any(self.kinds[above.span_id] == "tool" for above in self._above(span))

    def _model_calls(self, found: TraceSteps) -> list[ModelCall]:
        """The innermost that have content: a framework and the client under it may both record one call."""
        calls = {span.span_id: self._call(span) for span in self.spans if self.kinds[span.span_id] == "model"}
        repeats = set()
        for span_id, call in calls.items():
            for above in self._above(call.span):
                if self.kinds[above.span_id] == "tool":
                    break
                if outer := calls.get(above.span_id):
                    repeats.add(above.span_id if call.replied or not outer.replied else span_id)
        kept = [call for span_id, call in calls.items() if span_id not in repeats]
        for call in kept:
            if call.span.lost_content or not (call.sent or call.replied or call.span.error):
                found.lost_start = True
        if kept and (kept[-1].span.lost_content or not kept[-1].replied):
            found.lost_end = True
        return kept

    def _call(self, span: Span) -> ModelCall:
        sent, replied = conventions.sent(span), conventions.returned(span)
        call = ModelCall(span, request_items(sent, self.reader), reply_items(replied, self.reader))
        reply = as_object(replied)
        if self.kinds[span.span_id] and reply and not call.replied and reply.keys().isdisjoint(_EMPTY_REPLY):
            call.replied = [Item("agent", dumps(reply))]  # a structured answer
        return call

    def _whole(self) -> ModelCall | None:
        """The outermost span that was given a caller's words."""
        outer = [span for span in self.spans if not self.kinds[span.span_id] and not self._inside_a_tool(span)]
        for span in sorted(outer, key=lambda span: len(list(self._above(span)))):
            try:
                call = self._call(span)
            except Unreadable:
                continue  # such a span may hold any of the program's own data
            if call.said("caller"):
                return call
        return None

    def _tool_runs(self) -> list[ToolRun]:
        runs = {span.span_id: _tool_run(span) for span in self.spans if self.kinds[span.span_id] == "tool"}
        return [
            run
            for run in runs.values()
            if not any(
                above.span_id in runs and runs[above.span_id].call.tool == run.call.tool
                for above in self._above(run.span)
            )
        ]


def _set_asides(calls: list[ModelCall], asked: str | None) -> str | None:
    """Mark the calls whose prompt the program wrote. Returns the caller's words, if any call had them."""
    prompts = [said[-1] for call in calls if (said := call.said("caller"))]
    if not prompts:
        return None
    if asked is None or not any(asked in said for call in calls for said in call.said("caller")):
        # A template that quotes the caller is longer than the caller's own words.
        asked = min((prompt for prompt in prompts if prompt in prompts[0]), key=len)
    exact = any(asked in call.said("caller") for call in calls)
    instructions: set[str] = set()
    replies: set[str] = set()
    for call in calls:
        said = call.said("caller")
        quotes = asked in said if exact else any(asked in words for words in said)
        goes_on = not instructions.isdisjoint(call.said("system")) or not replies.isdisjoint(call.said("agent"))
        call.aside = bool(said) and not quotes and not goes_on
        if not call.aside:
            instructions.update(call.said("system"))
            replies.update(item.value.strip() for item in call.replied if item.kind == "agent")
    return asked


def _demote_instructions(call: ModelCall, given: list[str]) -> None:
    """Words in the caller's role that open a prompt, ahead of what the trace was given, are the program's own."""
    opening = list(takewhile(lambda item: item.kind in ("system", "caller"), call.sent))
    start = next((place for place, item in enumerate(opening) if item.value.strip() in given), 0)
    for item in opening[:start]:
        item.kind = "system"


def _tool_run(span: Span) -> ToolRun:
    named = as_text(first(span.attributes, conventions.TOOL_NAMES))
    # A handoff has a tool span, but the call that the model made is the `transfer_to_…` beside it.
    if named is None and span.name and not span.name.startswith("handoff"):
        named = span.name.removeprefix("execute_tool ")
    call_id = first(span.attributes, conventions.CALL_IDS) or conventions.logged_call_id(span)
    given, returned = _arguments(conventions.sent(span)), conventions.returned(span)
    failed = span.error is not None or span.attributes.get("gen_ai.tool.status") == "error"
    content = unpacked(returned)
    if isinstance(content, dict) and content.keys() == {"output"}:
        content = unpacked(content["output"])
    message = as_object(as_object(content).get("kwargs") or as_object(content).get("data") or content)
    # LangChain wraps a result in a ToolMessage, and MCP in a list of blocks.
    if "tool_call_id" in message or (as_list(message.get("content")) and message.keys() <= _MCP_RESULT):
        content, call_id = message.get("content"), call_id or message.get("tool_call_id")
        failed = failed or message.get("status") == "error" or bool(first(message, ("isError", "is_error")))
    call_id = as_text(unpacked(call_id))
    call = Item("tool_call", NOT_RECORDED if given is None else given, span.start, named, call_id)
    if returned is None and not failed:
        return ToolRun(span, call, None)
    content = span.error if returned is None else result_content(content)
    return ToolRun(span, call, Item("result", content, span.end, named, call_id, failed=failed))


def _arguments(given: Any) -> Any:
    """A tool's arguments without the wrapper that a tracer records them in."""
    given = unpacked(given)
    if not isinstance(given, dict):
        return given
    if given.keys() == {"input"} and isinstance(inner := unpacked(given["input"]), dict):
        return inner
    if isinstance(given.get("kwargs"), dict) and given.keys() <= {"args", "kwargs", "sanitize_inputs_outputs"}:
        return given["kwargs"] | ({"args": given["args"]} if given.get("args") else {})
    return given
