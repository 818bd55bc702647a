"""`regrade` of airline conversations by all 11 rules, results written, beside a plain Python loop.

    uv run python benchmarks/regrade.py [CONVERSATIONS]

Both are whole processes, start-up included, timed in CPU seconds. Their verdicts must agree.
"""

import json
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from airline_copies import AIRLINE, write_copies
from timing import RUNTHROUGH, timed

COUNTS = "select rule_id || ' ' || verdict as verdict, count(*) as n from checks group by all"


def main(n: int) -> None:
    with TemporaryDirectory() as folder:
        project, traces = Path(folder), Path(folder, "conversations.jsonl")
        for name in "runthrough.yaml", "rules.yaml", "policy.md":
            shutil.copyfile(AIRLINE / name, project / name)
        write_copies(traces, n)
        timed([*RUNTHROUGH, "traces", "import", traces], project)
        loop = min(
            timed([sys.executable, Path(__file__).with_name("plain_loop.py"), traces], project) for _ in range(2)
        )
        regrade = min(timed([*RUNTHROUGH, "regrade"], project) for _ in range(2))
        counts = json.loads(timed([*RUNTHROUGH, "sql", COUNTS, "--format", "json"], project).output)
    if {row["verdict"]: row["n"] for row in counts} != json.loads(loop.output):
        sys.exit(f"The verdicts differ:\n{counts}\n{loop.output}")
    for name, timing in ("plain loop", loop), ("regrade", regrade):
        print(f"{name:<11}{timing}  {n / timing.cpu:>8,.0f} conversations a CPU-second")
    print(f"regrade is {loop.cpu / regrade.cpu:.1f}x the loop, on {n:,} conversations, with the same verdicts")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)
