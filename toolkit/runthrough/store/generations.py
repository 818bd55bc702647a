"""Putting a redone run in the place of the old one, which is kept.

data/runs/.next/RUN         a whole new generation, about to take its place
data/runs/.earlier/RUN/N    the run as it was before its Nth redo; no view shows it
"""

from collections.abc import Iterator
from contextlib import contextmanager

lazy from filelock import FileLock

from runthrough.store.folders import RunFolder, Store, publish, staging
from runthrough.store.table import Table, required

GRADED_BY = Table(
    "graded_by",
    "what a grading held one scenario to",
    scenario_id=required("text", "the scenario"),
    truth_hash=required("text", "a hash of its expectations, and of whatever else it is graded by"),
)


@contextmanager
def new_generation(store: Store, run_id: str) -> Iterator[RunFolder]:
    """A folder to build it in. If the block ends without an error, `take_places` then makes it the run."""
    with staging(store.path / "runs" / ".next") as path:
        yield RunFolder(path)
        publish(path, path.with_name(run_id))


def take_places(store: Store) -> None:
    """Whoever comes next finishes this, should the process be killed between the two renames."""
    runs = store.path / "runs"
    if not any(runs.glob(".next/[!.]*")):
        return
    with FileLock(store.path / "generations.lock"):
        for new in list(runs.glob(".next/[!.]*")):
            if (run := runs / new.name).exists():
                (earlier := runs / ".earlier" / new.name).mkdir(parents=True, exist_ok=True)
                run.rename(earlier / str(len(list(earlier.iterdir())) + 1))
            new.rename(run)
