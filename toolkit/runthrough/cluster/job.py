"""A worker's view of one command."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

from distributed import Worker, get_worker

from runthrough.cluster.hub import HubAddress
from runthrough.errors import InputError
from runthrough.spec.folder import Spec
from runthrough.store.folders import Store

_one_at_a_time = threading.Lock()
"""A project's modules and its open turns belong to the whole process, however many threads the worker has."""


@dataclass(frozen=True)
class Job:
    """All that a worker is told. It reads the project from the shared storage, and keys from its own environment."""

    name: str
    root: Path
    data: Path
    budget: float | None
    version: str

    @property
    def mark(self) -> Path:
        """A file that is there only during the command, so that a copy of the project cannot pass for the project."""
        return self.data / f".{self.name}"

    @property
    def spec(self) -> Spec:
        return Spec(self.root)

    @property
    def store(self) -> Store:
        return Store(self.data)

    @property
    def hub(self) -> HubAddress:
        worker = get_worker()
        return HubAddress.of(worker.scheduler.address, self.name, worker.security, "worker")

    def check(self, dask_worker: Worker) -> None:
        """Refuse a worker that would not give this machine's results."""
        if (own := version("runthrough")) != self.version:
            raise InputError(
                f"the worker {dask_worker.address} has runthrough {own}, and this machine has {self.version}. "
                "Install the same version on both."
            )
        if not self.mark.exists():
            raise InputError(
                f"the worker {dask_worker.address} does not share {self.root} with this machine. "
                "Mount the project's folder at that path on every worker."
            )

    def do[T](self, task: Callable[..., T], *arguments: object) -> T:
        self.check(get_worker())  # it may have joined since the command began
        with _one_at_a_time:
            return task(self, *arguments)
