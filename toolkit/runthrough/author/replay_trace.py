"""A production conversation, masked and cut where a replay takes it over."""

import json
from dataclasses import dataclass
from typing import Any

import polars as pl

from runthrough.traces.privacy import Masker

Step = dict[str, Any]


@dataclass(frozen=True)
class Happening:
    """A message, or a call with its arguments and result as plain values."""

    seq: int
    step: int
    kind: str
    text: str
    tool: str
    args: dict[str, Any]
    result: Any
    error: str | None
    answered: bool

    @property
    def worked(self) -> bool:
        return bool(self.tool) and self.answered and self.error is None

    @property
    def outcome(self) -> Step:
        return {"result": self.result} if self.error is None else {"error": self.error}


@dataclass(frozen=True)
class Trace:
    """`before` is the history. `replayed` starts with the caller's opening, and `after` is the rest."""

    before: list[Happening]
    replayed: list[Happening]
    after: list[Happening]
    metadata: dict[str, Any]

    @property
    def caller_lines(self) -> list[str]:
        return [each.text for each in self.replayed if each.kind == "caller"]

    @property
    def calls(self) -> list[Happening]:
        return [each for each in self.replayed if each.tool]

    def history(self) -> list[Step]:
        steps: list[Step] = []
        for earlier, each in zip([None, *self.before], self.before, strict=False):
            together = {"together": True} if earlier and earlier.step == each.step else {}
            steps.append(
                {"tool": each.tool, "args": each.args, **each.outcome, **together}
                if each.tool
                else {each.kind: each.text}
            )
        return steps

    def mistake(self) -> list[Step]:
        """What the agent did, as a `reference`. There only words that no call goes with end a turn."""
        steps: list[Step] = []
        for earlier, each in zip(self.replayed, self.replayed[1:], strict=False):
            if each.tool:
                steps.append(
                    {
                        "tool": each.tool,
                        "args": each.args,
                        "together": earlier.kind == "agent" or (earlier.step == each.step and bool(earlier.tool)),
                    }
                )
            elif each.kind == earlier.kind == "agent":
                steps[-1]["say"] += f"\n{each.text}"
            else:
                steps.append({"caller" if each.kind == "caller" else "say": each.text})
        return steps


def cut(events: pl.DataFrame, metadata: str, masker: Masker, *, start: int | None, end: int | None) -> Trace | None:
    """Replay from the turn that holds `start` through the one that holds `end`; None is the conversation's own.

    There is none if the caller had not spoken by `start`. The agent's own instructions are left out.
    """
    masker.learn_events(events, metadata)
    spoken = events.filter(
        pl.col("kind").is_in(["caller", "agent"]) | (pl.col("kind").eq("tool_call") & pl.col("tool").is_not_null())
    )
    all = [_happening(row) for row in masker.events(spoken).iter_rows(named=True)]
    turns = [index for index, each in enumerate(all) if each.kind == "caller"]
    first = min(turns, default=None) if start is None else max((i for i in turns if all[i].seq <= start), default=None)
    if first is None:
        return None
    last = min((i for i in turns if end is not None and all[i].seq > end), default=len(all))
    return Trace(all[:first], all[first:last], all[last:], json.loads(masker.json(metadata)))


def _happening(row: dict[str, Any]) -> Happening:
    args = json.loads(row["args"] or "{}")
    return Happening(
        *(row["seq"], row["step"], row["kind"], row["text"] or "", row["tool"] or ""),
        args=args if isinstance(args, dict) else {},
        result=json.loads(row["result"] or "null"),
        error=row["error"],
        answered=row["answered_at"] is not None,
    )
