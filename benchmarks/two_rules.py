"""`regrade` of stored airline conversations by two rules, beside invariant-ai 0.3.5.

    uv venv PEER && uv pip install --python PEER invariant-ai==0.3.5
    uv run python benchmarks/two_rules.py PEER/bin/python [CONVERSATIONS]

`regrade` is timed as a whole process. invariant-ai is timed on its analysis alone, of the first thousand, with
start-up and reading left out. They must find the same share of broken checks.
"""

import json
import sys
from pathlib import Path

import yaml
from airline_copies import airline_project, checks_in
from timing import RUNTHROUGH, best, timed

RULES = ("lookup-before-cancel", "confirm-before-write")
PEER_CONVERSATIONS = 1000


def main(peer_python: Path, n: int) -> None:
    with airline_project(n) as (project, traces):
        file = project / "rules.yaml"
        rules = [rule for rule in yaml.safe_load(file.read_text(encoding="utf-8"))["rules"] if rule["id"] in RULES]
        file.write_text(yaml.safe_dump({"rules": rules}), encoding="utf-8")
        timed([*RUNTHROUGH, "traces", "import", traces], project)
        command = [peer_python, Path(__file__).with_name("invariant_peer.py"), traces, str(PEER_CONVERSATIONS)]
        peer = json.loads(timed(command, project).output)
        regrade, checks = best([*RUNTHROUGH, "regrade"], project), checks_in(project)
    if any(checks[rule, "broken"] * PEER_CONVERSATIONS != peer["broken"][rule] * n for rule in RULES):
        sys.exit(f"The verdicts differ:\n{checks}\n{peer}")
    ours, theirs = n / regrade.cpu, PEER_CONVERSATIONS / peer["cpu"]
    print(f"invariant-ai {theirs:>8,.0f} conversations a CPU-second")
    print(f"regrade      {ours:>8,.0f} conversations a CPU-second  {regrade}")
    print(f"regrade is {ours / theirs:.0f}x invariant-ai, on {n:,} conversations, with the same broken checks")


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute(), round(int(sys.argv[2]), -3) if len(sys.argv) > 2 else 100_000)
