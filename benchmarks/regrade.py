"""`regrade` of airline conversations by all 11 rules, results written, beside a plain Python loop.

    uv run python benchmarks/regrade.py [CONVERSATIONS]

Both are whole processes, start-up included, timed in CPU seconds. Their verdicts must agree.
"""

import json
import sys
from pathlib import Path

from airline_copies import airline_project, checks_in
from timing import RUNTHROUGH, best, timed


def main(n: int) -> None:
    with airline_project(n) as (project, traces):
        timed([*RUNTHROUGH, "traces", "import", traces], project)
        loop = best([sys.executable, Path(__file__).with_name("plain_loop.py"), traces], project)
        regrade = best([*RUNTHROUGH, "regrade"], project)
        counts = checks_in(project)
    if {" ".join(key): count for key, count in counts.items()} != json.loads(loop.output):
        sys.exit(f"The verdicts differ:\n{counts}\n{loop.output}")
    for name, timing in ("plain loop", loop), ("regrade", regrade):
        print(f"{name:<11}{timing}  {n / timing.cpu:>8,.0f} conversations a CPU-second")
    print(f"regrade is {loop.cpu / regrade.cpu:.1f}x the loop, on {n:,} conversations, with the same verdicts")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)
