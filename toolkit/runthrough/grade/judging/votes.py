"""The forms in which a judge replies."""

from typing import Annotated, Any, Literal

import msgspec

_Citations = Annotated[list[int], msgspec.Meta(min_length=1)]


class Finding(msgspec.Struct):
    item: int
    events: _Citations
    reason: str
    answer: Literal["yes", "no", "unclear"]


class Findings(msgspec.Struct):
    findings: list[Finding]


class Score(msgspec.Struct):
    events: _Citations
    reason: str
    score: float | None


Vote = Findings | Score


def _object(**properties: dict[str, Any]) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


# Written out because providers' strict modes share only this much of JSON Schema: no $ref, no bounds on numbers.
_GROUNDS: dict[str, Any] = {
    "events": {"type": "array", "items": {"type": "integer"}, "minItems": 1},
    "reason": {"type": "string"},
}
_FINDING = _object(item={"type": "integer"}, **_GROUNDS, answer={"type": "string", "enum": ["yes", "no", "unclear"]})
SCHEMAS = {
    Findings: _object(findings={"type": "array", "items": _FINDING, "minItems": 1}),
    Score: _object(**_GROUNDS, score={"anyOf": [{"type": "number"}, {"type": "null"}]}),
}
