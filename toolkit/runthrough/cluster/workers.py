"""The connection to a cluster, and giving its workers tasks."""

import logging
import time
import uuid
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import CancelledError
from contextlib import ExitStack, contextmanager, suppress
from importlib.metadata import version
from typing import Any

from distributed import Client, Future, KilledWorker
from distributed.utils import silence_logging_cmgr

from runthrough.cluster import local
from runthrough.cluster.hub import Hub, HubAddress
from runthrough.cluster.job import Job
from runthrough.errors import InputError
from runthrough.llm.budget import Budget
from runthrough.spec.folder import Spec
from runthrough.store.folders import Store

SECONDS_TO_CONNECT = 10
SECONDS_WITHOUT_WORKERS = 60
_SAME_EVERYWHERE = "Install the same runthrough, with its cluster extra, on the scheduler and on every worker."


@contextmanager
def workers_at(address: str, spec: Spec, store: Store, budget: float | None) -> Iterator[Workers]:
    job = Job(f"runthrough-{uuid.uuid4().hex}", spec.root, store.path, Budget(budget).limit, version("runthrough"))
    with ExitStack() as stack:
        stack.enter_context(silence_logging_cmgr(logging.CRITICAL))  # or a lost scheduler prints tracebacks
        expected = local.WORKERS if address == "local" else 1
        client = stack.enter_context(
            _connect(stack.enter_context(local.local_cluster()) if address == "local" else address)
        )
        store.path.mkdir(exist_ok=True)
        job.mark.touch()
        stack.callback(job.mark.unlink, missing_ok=True)
        workers = Workers(client, job)
        workers.wait_for(expected)
        try:
            client.register_plugin(Hub(job.name, client.id, budget))
            client.run(job.check)
        except (ImportError, AttributeError) as error:
            raise InputError(f"the cluster at {address} cannot run this: {error}. {_SAME_EVERYWHERE}") from None
        yield workers


def _connect(address: str) -> Client:
    try:
        if not address.strip():  # dask would start a cluster of its own
            raise ValueError("it is empty")
        return Client(address, timeout=SECONDS_TO_CONNECT, set_as_default=False)
    except (OSError, ValueError) as error:
        raise InputError(
            f'cannot reach a dask scheduler at "{address}": {str(error).rstrip(".")}. '
            "Give its address as tcp://HOST:PORT, or give local."
        ) from None


class Workers:
    """A task is a function of the `Job`. It may be run twice, so it changes nothing that others read."""

    def __init__(self, client: Client, job: Job) -> None:
        self.client, self.job = client, job
        assert client.scheduler and client.scheduler.address
        self.scheduler: str = client.scheduler.address
        self.hub = HubAddress.of(self.scheduler, job.name, client.security, "client")
        self._last_seen = time.monotonic()

    @property
    def addresses(self) -> list[str]:
        """Refuses to go on without the scheduler, or for long without a worker."""
        try:
            addresses = list(self.client.nthreads()) if self.client.status == "running" else None
        except OSError:
            addresses = None
        if addresses is None:
            raise self.lost()
        if addresses:
            self._last_seen = time.monotonic()
        elif time.monotonic() - self._last_seen > SECONDS_WITHOUT_WORKERS:
            raise InputError(
                f"the cluster has had no worker for {SECONDS_WITHOUT_WORKERS} seconds. "
                f"Start one: dask worker {self.scheduler} --nthreads 1"
            )
        return addresses

    def lost(self) -> InputError:
        return InputError(f"the connection to the scheduler at {self.scheduler} was lost. Check that it is running.")

    def wait_for(self, count: int) -> list[str]:
        """That many workers, or those that came in time."""
        deadline = time.monotonic() + SECONDS_WITHOUT_WORKERS
        while len(addresses := self.addresses) < (count if time.monotonic() < deadline else 1):
            time.sleep(0.05)
        return addresses

    def submit[T](self, task: Callable[..., T], *arguments: object, on: str | None = None) -> Future[T]:
        where: dict[str, Any] = {"workers": [on], "allow_other_workers": True} if on else {}
        key = f"{task.__name__.strip('_')}-{uuid.uuid4().hex}"
        # In a closure, so that dask does not search the arguments for tasks and keys.
        job = self.job
        future: Future[T] = self.client.submit(lambda: job.do(task, *arguments), key=key, **where)
        return future

    def result[T](self, future: Future[T]) -> T:
        try:
            while not future.done():
                with suppress(TimeoutError):
                    return future.result(timeout=1)
                self.wait_for(1)
            return future.result()
        except KilledWorker:
            raise InputError(
                "one piece of the work was tried on several workers, and each of them died. Look in their logs: "
                "they may lack memory, or the project's code may end its process."
            ) from None
        except CancelledError:
            raise self.lost() from None

    def map[T](
        self, task: Callable[..., T], each: Iterable[tuple[object, ...]], *, in_turn: bool = False
    ) -> Iterator[T]:
        """The results in order. Only a few tasks are ahead of the reader, so that results do not pile up."""
        ahead = 1 if in_turn else 2 * len(self.wait_for(1))
        futures: deque[Future[T]] = deque()
        for arguments in each:
            futures.append(self.submit(task, *arguments))
            if len(futures) == ahead:
                yield self.result(futures.popleft())
        while futures:
            yield self.result(futures.popleft())
