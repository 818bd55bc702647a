"""`traces import` of airline conversations, grading included, beside `json.loads` of each line.

    uv run python benchmarks/import_traces.py [CONVERSATIONS]

Both are whole processes, start-up included, in CPU seconds, five times by turns. The file takes 19 KB a conversation.
"""

import json
import shutil
import sys
from pathlib import Path

from airline_copies import AIRLINE, airline_project, checks_in
from timing import RUNTHROUGH, Timing, by_turns, print_rounds, timed

LOADS = "import json, sys\nfor line in open(sys.argv[1], encoding='utf-8'): json.loads(line)"


def first_import(project: Path, traces: Path) -> Timing:
    shutil.rmtree(project / "data", ignore_errors=True)
    return timed([*RUNTHROUGH, "traces", "import", traces], project)


def main(n: int) -> None:
    with airline_project(n) as (project, traces):
        loads = [sys.executable, "-c", LOADS, traces]
        rounds = by_turns(lambda: first_import(project, traces), lambda: timed(loads, project))
        counts = checks_in(project)
    checks = json.loads((AIRLINE / "expected.json").read_text(encoding="utf-8"))["checks"]
    expected = {(rule, verdict): k * n // 100 for rule, own in checks.items() for verdict, k in own.items() if k}
    if counts != expected:
        sys.exit(f"The verdicts are not those of the originals:\n{counts}")
    print_rounds(("import", "json.loads"), rounds, n)


if __name__ == "__main__":
    main(round(int(sys.argv[1]), -2) if len(sys.argv) > 1 else 100_000)
