"""A conversation as a model writes one, and as a scenario's `reference` and `given`."""

from collections.abc import Sequence
from typing import Any, Literal

import msgspec

from runthrough.author.proposing import Refused, json_object

MAX_STEPS = 60


class Step(msgspec.Struct):
    """`text` is what the caller or the agent says, or the JSON arguments of a call."""

    kind: Literal["caller", "agent", "call"]
    text: str
    tool: str = ""


class Record(msgspec.Struct):
    table: str
    json: str


def given_of(records: Sequence[Record]) -> dict[str, list[dict[str, Any]]]:
    given: dict[str, list[dict[str, Any]]] = {}
    for record in records:
        given.setdefault(record.table, []).append(json_object(record.json, f"a record of {record.table}"))
    return given


def reference_of(steps: Sequence[Step]) -> list[dict[str, Any]]:
    """The steps, the caller's lines among them. Words that a call follows are said along with it."""
    if len(steps) > MAX_STEPS:
        raise Refused(f"a conversation can have {MAX_STEPS} steps at most.")
    reference: list[dict[str, Any]] = []
    for step in steps:
        key, last = {"agent": "say"}.get(step.kind, step.kind), reference[-1] if reference else {}
        if step.kind == "call":
            args = json_object(step.text, f"the text of a call of {step.tool}")
            reference.append({"tool": step.tool, "args": args} | ({"together": True} if "say" in last else {}))
        elif not step.text.strip():
            raise Refused(f"a step of the {step.kind} has no text.")
        elif key in last:
            last[key] += f" {step.text.strip()}"
        else:
            reference.append({key: step.text.strip()})
    return reference


def as_lines(steps: Sequence[Step], records: Sequence[Record] = ()) -> list[str]:
    """The conversation for a person to read."""
    said = (f"{step.tool} {step.text}" if step.kind == "call" else f"{step.kind}: {step.text}" for step in steps)
    return [*(f"given {record.table} {record.json}" for record in records), *said]
