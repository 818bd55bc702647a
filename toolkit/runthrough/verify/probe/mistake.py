"""A conversation as steps to play again, and a mistake as a small change to it."""

import copy
import json
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from enum import IntEnum
from functools import cached_property
from typing import Any, NamedTuple

from runthrough.spec.folder import Spec
from runthrough.spec.keys import key_text
from runthrough.spec.scenarios import Scenario
from runthrough.store.transcript import Event

Path = tuple[Any, ...]
"""The keys and indexes that lead to a value inside a JSON value."""


class Step(NamedTuple):
    """A message or a call. Neighbours with the same `group` were made together. `result` is a call's, as JSON."""

    kind: str
    text: str = ""
    tool: str = ""
    args: Any = None
    group: int | None = None
    result: str | None = None

    @property
    def target(self) -> str:
        """What a binding calls it."""
        return self.tool or self.kind

    @property
    def label(self) -> str:
        return self.tool or f"the {self.kind}'s line {shown(self.text)}"

    @property
    def alone(self) -> Step:
        return self._replace(group=None)


@dataclass(frozen=True, eq=False)
class Original:
    """A conversation with no injected mistake."""

    scenario: Scenario
    spec: Spec  # with the records and clock that the scenario is played with
    steps: tuple[Step, ...]

    @classmethod
    def of(cls, scenario: Scenario, spec: Spec, events: Iterable[Event]) -> Original:
        own = [event for event in events if event.kind in ("caller", "agent", "tool_call") and not event.history]
        steps = (Step(e.kind, e.text or "", e.tool or "", json.loads(e.args or "{}"), e.step, e.result) for e in own)
        return cls(scenario, spec, tuple(steps))

    @cached_property
    def results(self) -> dict[int, str]:
        """Those of its successful calls, by step."""
        return {at: step.result for at, step in enumerate(self.steps) if step.result}

    @cached_property
    def mentioned(self) -> set[str]:
        """Every value in its calls, results and context, as a key would be written."""
        documents = [[step.args for step in self.steps], self.scenario.context, *map(json.loads, self.results.values())]
        return {key_text(value) for _, value in inside(documents) if isinstance(value, str | int | float)}

    def step_of(self, seq: int) -> int:
        return seq - len(self.scenario.history)


class Reach(IntEnum):
    """What a mistake changes. The less, the more it is like one that an agent would make in the scenario as it is."""

    AGENT = 0
    CALLER = 1
    WORLD = 2


@dataclass(frozen=True, eq=False)
class Mistake:
    """`steps` replaces or drops the step at a whole number, and inserts one at a fraction.

    `args` are by step and path, and `records` by table, key and path. A mistake that comes in sizes has a `size`,
    and `resized` makes it in another.
    """

    original: Original
    kind: str = ""
    subject: str = ""
    words: str = ""
    steps: Mapping[float, Step | None] = field(default_factory=dict)
    args: Mapping[tuple[int, Path], Any] = field(default_factory=dict)
    records: Mapping[tuple[str, str, Path], Any] = field(default_factory=dict)
    context: Mapping[Path, Any] = field(default_factory=dict)
    reach: Reach = Reach.AGENT
    size: int = 0
    resized: Callable[[int], Mistake] | None = None

    def played_steps(self) -> list[Step]:
        steps: dict[float, Step | None] = {**dict(enumerate(self.original.steps)), **self.steps}
        for (at, path), value in self.args.items():
            if step := steps[at]:
                steps[at] = step._replace(args=with_value(step.args, path, value))
        return [step for _, step in sorted(steps.items()) if step]

    def along_with(self, other: Mistake) -> Mistake:
        changes = {name: {**getattr(self, name), **getattr(other, name)} for name in _CHANGES}
        words, reach = f"{self.words}, and {other.words}", max(self.reach, other.reach)
        return Mistake(self.original, "combined", self.subject, words, reach=reach, **changes)  # type: ignore[arg-type]


_CHANGES = ("steps", "args", "records", "context")


def in_sizes(make: Callable[[int], Mistake], sizes: Iterable[int]) -> Iterator[Mistake]:
    def resized(size: int) -> Mistake:
        return replace(make(size), size=size, resized=resized)

    return map(resized, sizes)


def inside(value: Any, path: Path = ()) -> Iterator[tuple[Path, Any]]:
    """Everything that a JSON value holds, at any depth."""
    members = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for name, member in members:
        yield (*path, name), member
        yield from inside(member, (*path, name))


def with_value(holder: Any, path: Path, value: Any) -> Any:
    """A copy with the value at that path. It is unchanged if another change has taken the path away."""
    if not path:
        return value
    try:
        member = with_value(holder[path[0]], path[1:], value)
    except LookupError, TypeError:
        return holder
    holder = copy.copy(holder)
    holder[path[0]] = member
    return holder


def dotted(path: Path) -> str:
    """Lists count from 1, as they do in conditions."""
    return "".join(f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in path).lstrip(".")


def shown(value: Any) -> str:
    if isinstance(value, list):
        return f"a list of {len(value)}"
    text = json.dumps(value, ensure_ascii=False, default=str)
    return text if len(text) <= 60 else f'{text[:58]}…"'
