"""Where a command's work is done: in this process, or on the workers of a dask cluster."""

from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from importlib.util import find_spec
from typing import TYPE_CHECKING, NamedTuple

from runthrough.errors import InputError
from runthrough.llm.door import Door
from runthrough.spec.folder import Spec
from runthrough.store.folders import Store
lazy from runthrough.cluster.doors import ClusterDoor
lazy from runthrough.cluster.grading import WorkerGraders
lazy from runthrough.cluster.importing import read_on
lazy from runthrough.cluster.rehearsing import WorkerPlayers
lazy from runthrough.cluster.workers import workers_at
lazy from runthrough.traces.shares import read_in_shares

if TYPE_CHECKING:  # a NamedTuple reads its annotations, which would load lazy imports
    from runthrough.grade.runs import Graders
    from runthrough.rehearse.rehearsal import Players
    from runthrough.traces.reading import Elsewhere


class Machines(NamedTuple):
    """The door to models, and whoever does each kind of work in this process's place."""

    door: Door
    players: Players | None = None
    graders: Graders | None = None
    readers: Elsewhere | None = None


@contextmanager
def machines(cluster: str | None, spec: Spec, store: Store, budget: float | None) -> Iterator[Machines]:
    """`cluster` is a scheduler's address, or `local`. With None, dask is not even imported."""
    if cluster is None:
        yield Machines(Door(spec.config.models, budget))
        return
    if find_spec("distributed") is None:
        raise InputError("--cluster needs dask. Install it from runthrough's clone: pip install '.[cluster]'")
    with workers_at(cluster, spec, store, budget) as workers:
        readers = partial(read_in_shares, partial(read_on, workers))
        yield Machines(ClusterDoor(spec, workers), WorkerPlayers(spec, workers), WorkerGraders(workers), readers)
