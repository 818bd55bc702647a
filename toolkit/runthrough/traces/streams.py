"""A streamed reply, put back together from its logged chunks."""

from typing import Any

from runthrough.traces.json_values import Json, as_list, as_object, first

_ANTHROPIC_EVENTS = ("message_start", "content_block_start", "content_block_delta")


def joined_stream(value: list[Any] | str) -> Json | None:
    """The reply that these chunks or server-sent events add up to; None if they are something else."""
    if isinstance(value, str):
        lines = value.splitlines() if value.startswith(("data:", "event:")) else []
        value = [line.removeprefix("data:") for line in lines if line.startswith("data:")]
    chunks = list(map(as_object, value))
    if any(chunk.get("type") in _ANTHROPIC_EVENTS for chunk in chunks):
        return _from_blocks(chunks)
    if any("contentBlockDelta" in chunk for chunk in chunks):
        return _from_blocks(list(map(_as_anthropic_event, chunks)))
    if finished := [chunk for chunk in chunks if chunk.get("type") in ("response.completed", "response.incomplete")]:
        return as_object(finished[-1].get("response"))
    choices = [as_object(choice) for chunk in chunks for choice in as_list(chunk.get("choices"))]
    deltas = [as_object(choice["delta"]) for choice in choices if "delta" in choice and not choice.get("index")]
    return _from_deltas(deltas) if deltas else None


def _as_anthropic_event(chunk: Json) -> Json:
    """Bedrock's Converse stream has the same events under other names."""
    if start := chunk.get("contentBlockStart"):
        block = {"type": "tool_use", **as_object(start["start"].get("toolUse"))}
        return {"type": "content_block_start", "index": start.get("contentBlockIndex"), "content_block": block}
    if more := chunk.get("contentBlockDelta"):
        delta = {
            "text": more["delta"].get("text"),
            "partial_json": as_object(more["delta"].get("toolUse")).get("input"),
        }
        return {"type": "content_block_delta", "index": more.get("contentBlockIndex"), "delta": delta}
    return {}


def _from_blocks(chunks: list[Json]) -> Json:
    blocks: dict[Any, Json] = {}
    for chunk in chunks:
        if chunk.get("type") == "content_block_start":
            blocks[chunk.get("index")] = dict(as_object(chunk.get("content_block")))
        elif chunk.get("type") == "content_block_delta":
            block, delta = blocks.setdefault(chunk.get("index"), {}), as_object(chunk.get("delta"))
            for key, more in ("text", delta.get("text")), ("input", delta.get("partial_json")):
                if more:
                    block[key] = (block.get(key) or "") + more
    return {"role": "assistant", "content": list(blocks.values())}


def _from_deltas(deltas: list[Json]) -> Json:
    calls: dict[Any, Json] = {}
    for piece in (piece for delta in deltas for piece in as_list(delta.get("tool_calls"))):
        call = calls.setdefault(first(piece, ("index", "id")), {"id": piece.get("id"), "name": "", "arguments": ""})
        for key in ("name", "arguments"):
            call[key] += as_object(piece.get("function")).get(key) or ""
    text = "".join(delta.get("content") or "" for delta in deltas)
    return {"role": "assistant", "content": text, "tool_calls": list(calls.values())}
