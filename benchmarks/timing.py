"""Timing a whole process, children included."""

import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

RUNTHROUGH = (sys.executable, "-m", "runthrough")

# Modules are compiled once and kept, as in any installation, wherever this shell would have Python skip that.
_ENVIRONMENT = {name: value for name, value in os.environ.items() if name != "PYTHONDONTWRITEBYTECODE"}


class Timing(NamedTuple):
    cpu: float
    wall: float
    megabytes: float
    output: str

    def __str__(self) -> str:
        return f"{self.cpu:6.2f} s CPU  {self.wall:6.2f} s wall  {self.megabytes:5.0f} MB"


def timed(command: list, folder: Path, exits: tuple[int, ...] = (0,)) -> Timing:
    started = time.perf_counter()
    with subprocess.Popen(command, cwd=folder, env=_ENVIRONMENT, stdout=subprocess.PIPE, text=True) as process:
        output = process.stdout.read()
        _, status, used = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(status) not in exits:
        sys.exit(f"{command} failed:\n{output}")
    return Timing(used.ru_utime + used.ru_stime, time.perf_counter() - started, used.ru_maxrss / 1024, output)


def by_turns(first: Callable[[], Timing], second: Callable[[], Timing], rounds: int = 5) -> list[tuple[Timing, Timing]]:
    """Each round's two timings, in order of their ratio. Taking turns puts a machine's slow minutes on both."""
    return sorted(((first(), second()) for _ in range(rounds)), key=lambda pair: pair[0].cpu / pair[1].cpu)


def print_rounds(names: tuple[str, str], rounds: list[tuple[Timing, Timing]], n: int) -> None:
    """The round with the median ratio, and every round's ratio."""
    median = rounds[len(rounds) // 2]
    for name, timing in zip(names, median, strict=True):
        print(f"{name:<11}{timing}  {n / timing.cpu:>8,.0f} conversations a CPU-second")
    each = ", ".join(f"{first.cpu / second.cpu:.2f}" for first, second in rounds)
    print(f"{names[0]} takes {median[0].cpu / median[1].cpu:.1f}x as long as {names[1]} (each round: {each})")


def best(command: list, folder: Path, times: int = 2) -> Timing:
    return min(timed(command, folder) for _ in range(times))
