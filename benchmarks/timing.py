"""Timing a whole process, children included."""

import os
import subprocess
import sys
import time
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


def best(command: list, folder: Path, times: int = 2) -> Timing:
    return min(timed(command, folder) for _ in range(times))
