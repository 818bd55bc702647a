"""`regrade` of airline conversations by all 11 rules, results written, beside a plain Python loop.

    uv run python benchmarks/regrade.py [CONVERSATIONS]

Both are whole processes, start-up included, in CPU seconds, nine times by turns. Their verdicts must agree.
"""

import json
import sys
from pathlib import Path

from airline_copies import airline_project, checks_in
from timing import RUNTHROUGH, by_turns, print_rounds, timed


def main(n: int) -> None:
    with airline_project(n) as (project, traces):
        timed([*RUNTHROUGH, "traces", "import", traces], project)
        loop = [sys.executable, Path(__file__).with_name("plain_loop.py"), traces]
        rounds = by_turns(lambda: timed(loop, project), lambda: timed([*RUNTHROUGH, "regrade"], project), rounds=9)
        counts, looped = checks_in(project), rounds[0][0].output
    if {" ".join(key): count for key, count in counts.items()} != json.loads(looped):
        sys.exit(f"The verdicts differ:\n{counts}\n{looped}")
    print_rounds(("plain loop", "regrade"), rounds, n)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 100_000)
