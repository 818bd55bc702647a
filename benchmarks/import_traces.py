"""`traces import` of airline conversations, grading included, beside `json.loads` of each line.

    uv run python benchmarks/import_traces.py [CONVERSATIONS]

Both are whole processes, start-up included, the best of two in CPU seconds. The file takes 19 KB a conversation.
"""

import json
import shutil
import sys
from pathlib import Path

from airline_copies import AIRLINE, airline_project, checks_in
from timing import RUNTHROUGH, Timing, best, timed

LOADS = "import json, sys\nfor line in open(sys.argv[1], encoding='utf-8'): json.loads(line)"


def first_import(project: Path, traces: Path) -> Timing:
    shutil.rmtree(project / "data", ignore_errors=True)
    return timed([*RUNTHROUGH, "traces", "import", traces], project)


def main(n: int) -> None:
    with airline_project(n) as (project, traces):
        loads = best([sys.executable, "-c", LOADS, traces], project)
        imported = min(first_import(project, traces) for _ in range(2))
        counts = checks_in(project)
    for name, timing in ("json.loads", loads), ("import", imported):
        print(f"{name:<11}{timing}  {n / timing.cpu:>8,.0f} conversations a CPU-second")
    checks = json.loads((AIRLINE / "expected.json").read_text(encoding="utf-8"))["checks"]
    expected = {(rule, verdict): k * n // 100 for rule, own in checks.items() for verdict, k in own.items() if k}
    if counts != expected:
        sys.exit(f"The verdicts are not those of the originals:\n{counts}")
    print(f"import takes {imported.cpu / loads.cpu:.1f}x json.loads, on {n:,} conversations, with the right verdicts")


if __name__ == "__main__":
    main(round(int(sys.argv[1]), -2) if len(sys.argv) > 1 else 100_000)
