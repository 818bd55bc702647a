"""Every command that needs no model, on made-up projects of the usual size and of ten times that.

    uv run python benchmarks/large_project.py [SHAPE ...]

Each command is one whole process. One that takes much more than ten times as long on the large project grows too fast.
"""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from airline_copies import airline_project
from large_inputs import add_daily_runs, write_shop
from timing import RUNTHROUGH, timed

READING = (
    *("coverage", "status", "fixes", "scorecard", "sql from results"),
    *("report --audience customer", "report", "report --audience customer -o report.pdf"),
)
REHEARSING = ("lint", "run", "run --agent scripted:naive --careless", "regrade", "probe", *READING)
Commands = tuple[str, ...]


def suite(folder: Path, scale: int) -> Commands:
    """200 rules, 2,000 scenarios and 100,000 records."""
    write_shop(folder, rules=20 * scale, scenarios=200 * scale, records=10_000 * scale)
    return (*REHEARSING, "audit", "bundle export all.zip", "signoff --name Ada --role Operations")


def conversation(folder: Path, scale: int) -> Commands:
    """One conversation of 5,000 steps."""
    write_shop(folder, rules=20, scenarios=10, records=2_000, steps=500 * scale)
    return REHEARSING


def year(folder: Path, scale: int) -> Commands:
    """370 daily runs."""
    write_shop(folder, rules=20, scenarios=50, records=1_000)
    add_daily_runs(folder, 37 * scale)
    return ("run", *READING, "compare day-1 day-0")


def files(folder: Path, scale: int) -> Commands:
    """10,000 files of one airline conversation each."""
    with airline_project(1_000 * scale) as (project, traces):
        (project / "calls").mkdir()
        with traces.open("rb") as lines:
            for number, line in enumerate(lines):
                (project / "calls" / f"{number}.json").write_bytes(line)
        shutil.copytree(project, folder)
    return ("traces import calls", "traces failures", "report --audience customer", "report")


def main(shapes: list[str]) -> None:
    for shape in (each for each in (suite, conversation, year, files) if each.__name__ in shapes or not shapes):
        print(f"\n{shape.__name__}: a tenth of, and all of, {shape.__doc__}")
        with TemporaryDirectory() as scratch:
            shape(usual := Path(scratch, "usual"), 1)
            for command in shape(large := Path(scratch, "large"), 10):
                arguments = command.split(" ", 1 if command.startswith("sql") else -1)
                # 1 is a run whose agent broke a critical rule, as the careless one does.
                small, big = (timed([*RUNTHROUGH, *arguments], each, exits=(0, 1)) for each in (usual, large))
                print(f"{command:<42}{small.cpu:6.1f} s, then {big}  {big.cpu / small.cpu:4.1f}x", flush=True)


if __name__ == "__main__":
    main(sys.argv[1:])
