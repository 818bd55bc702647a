"""What an import did."""

from collections.abc import Mapping
from dataclasses import dataclass

MAX_LISTED = 1_000
_SHOWN = 10
_KIND_NAMES = {"caller": "caller message", "agent": "agent message", "tool_call": "tool call"}


@dataclass(frozen=True)
class LeftOut:
    """A line or a file that was not imported."""

    file: str
    line: int | None
    reason: str

    def __str__(self) -> str:
        return f"{self.file}{f':{self.line}' if self.line else ''}: {self.reason}"


@dataclass(frozen=True)
class Imported:
    """`read` conversations were either `added` or `already_there`.

    `replaced` of those added took the place of a shorter copy from an earlier import. `merged` counts further
    copies within this import, such as growing snapshots. `partial` and `events` are of those added. Where none
    was added there is no new run, and `run_id` is the latest that already holds them. `left_out` lists the first
    thousand of `left_out_count`.
    """

    run_id: str
    read: int
    added: int
    already_there: int
    replaced: int
    merged: int
    partial: int
    events: Mapping[str, int]
    formats: tuple[str, ...]
    left_out: tuple[LeftOut, ...]
    left_out_count: int

    def summary(self) -> str:
        lines = [f"Read {_count(self.read, 'conversation')} ({', '.join(self.formats)})."]
        if self.merged:
            lines.append(f"Snapshots and repeated copies merged into them: {self.merged:,}.")
        if self.added:
            held = ", ".join(_count(self.events.get(kind, 0), name) for kind, name in _KIND_NAMES.items())
            lines.append(f'Added {self.added:,} as the run "{self.run_id}": {held}.')
        else:
            lines.append(f'Nothing was new, so no run was made. The run "{self.run_id}" already holds them.')
        if self.added and self.already_there:
            lines.append(f"Already there: {self.already_there:,}.")
        if self.replaced:
            lines.append(f"Shorter copies from earlier imports replaced: {self.replaced:,}.")
        if self.partial:
            lines.append(f"Partial: {self.partial:,}. A verdict that the lost start or end could change is unknown.")
        if self.left_out_count:
            lines.append(f"Left out {_count(self.left_out_count, 'record')}, so not checked:")
            lines += [f"  {entry}" for entry in self.left_out[:_SHOWN]]
        if self.left_out_count > _SHOWN:
            lines.append(f"  and {self.left_out_count - _SHOWN:,} more")
        return "\n".join(lines)


def _count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
