"""A cluster on this machine that lasts for one command. It listens on loopback only, and serves no pages."""

import logging
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from tempfile import TemporaryDirectory

import dask
from dask.system import CPU_COUNT
from distributed import LocalCluster
from distributed.system import MEMORY_LIMIT

_HOST = "127.0.0.1"
_BYTES_FOR_A_WORKER = 2 * 2**30
_SECONDS_TO_EXIT = 10

WORKERS = max(1, min(CPU_COUNT, MEMORY_LIMIT // _BYTES_FOR_A_WORKER))


@contextmanager
def local_cluster(workers: int = WORKERS) -> Iterator[str]:
    """The scheduler's address. The workers have this process's environment, and may still be starting."""
    with ExitStack() as stack:
        scratch = stack.enter_context(TemporaryDirectory(ignore_cleanup_errors=True))
        with dask.config.set({"distributed.scheduler.http.routes": [], "temporary-directory": scratch}):
            cluster = LocalCluster(
                n_workers=0,
                host=_HOST,
                protocol="tcp",
                dashboard_address=f"{_HOST}:0",
                scheduler_kwargs={"dashboard": False},
                silence_logs=logging.CRITICAL,
            )
        processes: list[subprocess.Popen[bytes]] = []
        stack.callback(_wait_for, processes)
        stack.enter_context(cluster)
        processes += (_start_worker(cluster.scheduler_address, scratch, workers) for _ in range(workers))
        yield cluster.scheduler_address


def _start_worker(scheduler: str, scratch: str, of: int) -> subprocess.Popen[bytes]:
    # Not LocalCluster's own workers: they would run the user's script again, and die of the terminal's Ctrl-C.
    command = [sys.executable, "-P", "-m", "dask", "worker", scheduler, "--host", _HOST, "--nthreads", "1"]
    command += ["--no-dashboard", "--dashboard-address", f"{_HOST}:0", "--memory-limit", "0"]
    command += ["--local-directory", scratch, "--death-timeout", "60"]
    settings = {
        "DASK_LOGGING__DISTRIBUTED": "critical",
        "DASK_DISTRIBUTED__WORKER__HTTP__ROUTES": "[]",
        "DASK_DISTRIBUTED__WORKER__DAEMON": "False",  # users' code may start processes
        "PYTHONPATH": os.pathsep.join(each or os.curdir for each in sys.path),
        "POLARS_MAX_THREADS": str(max(1, CPU_COUNT // of)),
    }
    return subprocess.Popen(
        command, env=os.environ | settings, stdin=subprocess.DEVNULL, stdout=2, start_new_session=True
    )


def _wait_for(processes: list[subprocess.Popen[bytes]]) -> None:
    for process in processes:
        process.terminate()
    for process in processes:
        try:
            process.wait(_SECONDS_TO_EXIT)
        except subprocess.TimeoutExpired:
            process.kill()
