"""Playing and grading scenarios to test the suite itself, with no model and nothing stored."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from runthrough.grade.runs import grade_run
from runthrough.rehearse.options import RunOptions
from runthrough.rehearse.runner import play_run
from runthrough.spec.folder import Spec
from runthrough.store.folders import Store
from runthrough.store.views import query


@contextmanager
def trial(spec: Spec, agent: str, scenarios: Sequence[str] | None = None) -> Iterator[Store]:
    """A store that holds one graded run of the agent against scripted callers, until the block ends."""
    with TemporaryDirectory() as folder:
        store = Store(Path(folder))
        grade_run(spec, store, play_run(spec, store, RunOptions(agent=agent, caller="scripted", scenarios=scenarios)))
        yield store


def noop_outcomes(spec: Spec, scenarios: Sequence[str] | None = None) -> dict[str, str]:
    """The outcome of each scenario for an agent that does nothing. One that it passes tests nothing."""
    with trial(spec, "noop", scenarios) as store:
        return dict(query(store, "select scenario_id, outcome from results").iter_rows())
