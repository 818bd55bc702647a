"""`traces import` of airline conversations, grading included, beside `json.loads` of each line.

    uv run python benchmarks/import_traces.py [CONVERSATIONS]

Both are whole processes, start-up included, timed in CPU seconds. The file takes 19 KB for each conversation.
"""

import json
import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from airline_copies import AIRLINE, write_copies
from timing import RUNTHROUGH, timed

LOADS = "import json, sys\nfor line in open(sys.argv[1], encoding='utf-8'): json.loads(line)"
COUNTS = "select rule_id, verdict, count(*) as n from checks group by all"


def main(n: int) -> None:
    with TemporaryDirectory() as folder:
        project, traces = Path(folder), Path(folder, "conversations.jsonl")
        for name in "runthrough.yaml", "rules.yaml", "policy.md":
            shutil.copyfile(AIRLINE / name, project / name)
        write_copies(traces, n)
        loads = timed([sys.executable, "-c", LOADS, traces], project)
        imported = timed([*RUNTHROUGH, "traces", "import", traces], project)
        counts = json.loads(timed([*RUNTHROUGH, "sql", COUNTS, "--format", "json"], project).output)
    for name, timing in ("json.loads", loads), ("import", imported):
        print(f"{name:<11}{timing}  {n / timing.cpu:>8,.0f} conversations a CPU-second")
    checks = json.loads((AIRLINE / "expected.json").read_text(encoding="utf-8"))["checks"]
    expected = {(rule, verdict): k * n // 100 for rule, own in checks.items() for verdict, k in own.items() if k}
    if {(row["rule_id"], row["verdict"]): row["n"] for row in counts} != expected:
        sys.exit(f"The verdicts are not those of the originals:\n{counts}")
    print(f"import takes {imported.cpu / loads.cpu:.1f}x json.loads, on {n:,} conversations, with the right verdicts")


if __name__ == "__main__":
    main(round(int(sys.argv[1]), -2) if len(sys.argv) > 1 else 100_000)
