"""Runs a command in a process of its own, where it can be killed, or denied disk, memory or time. POSIX only."""

import io
import multiprocessing
import os
import signal
import sys
import traceback
from contextlib import redirect_stderr, redirect_stdout
from typing import NamedTuple

import pytest

resource = pytest.importorskip("resource")

_PROCESSES = multiprocessing.get_context("forkserver")
_LOADED_ONCE = "cli project rehearse.runner traces.importer grade.runs verify.lint author.bundle_import shape.edits"
_PROCESSES.set_forkserver_preload(["pytest", *(f"runthrough.{name}" for name in _LOADED_ONCE.split())])
_CHANGES_THE_DISK = ("os.rename", "os.mkdir", "os.remove", "os.rmdir")


class Ended(NamedTuple):
    """`steps` counts its changes to the disk. `code` is negative where a signal ended it."""

    code: int
    said: str = ""
    steps: int = 0
    seconds: float = 0
    mb: int = 0


def command(root, *arguments):
    from runthrough.cli import main

    sys.argv = ["runthrough", "--project", str(root), *map(str, arguments)]
    main()


def apply(root, edits):
    import runthrough as rt

    rt.open(root).apply(edits)


def start(action, root, *arguments, kill_at=None, file_bytes=None, memory_mb=2048, seconds=30):
    """Starts `action(root, *arguments)`, and gives a function that waits for its end.

    `kill_at` is the change to the disk before which it gets SIGKILL. `file_bytes` is the largest file it may write.
    """
    ours, theirs = _PROCESSES.Pipe(duplex=False)
    caps = {resource.RLIMIT_DATA: memory_mb * 2**20, resource.RLIMIT_CPU: seconds, resource.RLIMIT_FSIZE: file_bytes}
    process = _PROCESSES.Process(target=_suffer, args=(theirs, action, root, arguments, kill_at, caps))
    process.start()
    theirs.close()

    def wait():
        try:
            if not ours.poll(seconds * 10):
                process.kill()
            return ours.recv()
        except EOFError:
            process.join()
            return Ended(process.exitcode)
        finally:
            process.join()

    return wait


def run(action, root, *arguments, **hardship):
    return start(action, root, *arguments, **hardship)()


def _suffer(pipe, action, root, arguments, kill_at, caps):
    for cap, value in caps.items():
        if value is not None:
            resource.setrlimit(cap, (value, value))
    steps, code, said = 0, 0, io.StringIO()

    def count(event, details):
        nonlocal steps
        writes = event in _CHANGES_THE_DISK or (event == "open" and details[2] & (os.O_WRONLY | os.O_RDWR))
        if writes and str(details[0]).startswith(str(root)):
            steps += 1
            if steps == kill_at:
                os.kill(os.getpid(), signal.SIGKILL)

    sys.addaudithook(count)
    try:
        with redirect_stdout(said), redirect_stderr(said):
            action(root, *arguments)
    except SystemExit as ended:
        code = ended.code or 0
    except BaseException:
        code = 70
        said.write(traceback.format_exc())
    used = resource.getrusage(resource.RUSAGE_SELF)
    pipe.send(Ended(code, said.getvalue(), steps, used.ru_utime + used.ru_stime, used.ru_maxrss // 1024))
