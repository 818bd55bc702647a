"""Start-up: `--help`, and `sql` and `coverage` on a small project, beside `import litellm`.

    uv run python benchmarks/start_up.py

Each is the best of five whole processes, in CPU seconds.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import RUNTHROUGH, best, timed

# Left to itself, litellm fetches its prices from the network as it is imported.
LITELLM = "import os; os.environ['LITELLM_LOCAL_MODEL_COST_MAP'] = 'True'; import litellm"
GOALS = {("--help",): 1 / 10, ("sql", "select * from rule_coverage"): 1 / 3, ("coverage",): 1 / 3}


def main() -> None:
    with TemporaryDirectory() as folder:
        project = Path(folder, "starter")
        timed([*RUNTHROUGH, "init", project], project.parent)
        timed([*RUNTHROUGH, "run"], project)
        litellm = best([sys.executable, "-c", LITELLM], project, 5)
        print(f"{'import litellm':<15}{litellm}")
        for arguments, goal in GOALS.items():
            timing = best([*RUNTHROUGH, *arguments], project, 5)
            print(f"{arguments[0]:<15}{timing}  {timing.cpu / litellm.cpu:.2f} of that; the goal is {goal:.2f}")


if __name__ == "__main__":
    main()
