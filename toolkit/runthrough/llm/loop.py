"""Running a coroutine from ordinary code, in a script or a notebook alike."""

import asyncio
import contextvars
from collections.abc import Coroutine
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from typing import Any


def run_sync[T](coroutine: Coroutine[Any, Any, T]) -> T:
    """Run it to its end on a loop of its own.

    On Ctrl-C it is cancelled, its `finally` blocks finish, and only then is KeyboardInterrupt raised.
    """
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        return _in_a_thread(coroutine)  # Jupyter's loop is running in this one
    return asyncio.run(coroutine)


def _in_a_thread[T](coroutine: Coroutine[Any, Any, T]) -> T:
    loop = asyncio.new_event_loop()
    task = loop.create_task(coroutine)

    async def outcome() -> T:
        return await task

    def run() -> T:
        with asyncio.Runner(loop_factory=lambda: loop) as runner:
            return runner.run(outcome())

    with ThreadPoolExecutor(1, "runthrough") as thread:
        # The context tells the kernel which cell the thread's output belongs to.
        future = thread.submit(contextvars.copy_context().run, run)
        try:
            while not future.done():
                wait([future], timeout=0.2)  # Windows cannot interrupt an endless wait
        except BaseException:
            with suppress(RuntimeError):  # it has just finished
                loop.call_soon_threadsafe(task.cancel)
            raise
        return future.result()
