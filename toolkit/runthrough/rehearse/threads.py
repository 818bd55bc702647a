"""Running users' code where it cannot hold up the run or the process's exit: on daemon threads."""

import asyncio
import contextvars
import ctypes
import threading
from collections.abc import Awaitable, Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from queue import SimpleQueue
from typing import Any

_SECONDS_TO_PROVE_ALIVE = 1


class Escaped(Exception):
    """Carries what would otherwise stop an event loop or pass for a cancellation, such as `sys.exit()`."""


def _catchable(error: BaseException) -> Exception:
    if isinstance(error, Exception) and not isinstance(error, StopIteration):
        return error
    escaped = Escaped()
    escaped.__cause__ = error
    return escaped


class _Worker(threading.Thread):
    def __init__(self) -> None:
        super().__init__(name="runthrough-worker", daemon=True)
        self.jobs: SimpleQueue[tuple[Callable[[], Any], asyncio.Future[Any]] | None] = SimpleQueue()
        self.start()

    def run(self) -> None:
        while job := self.jobs.get():
            self._do(*job)
            del job

    @staticmethod
    def _do(function: Callable[[], Any], future: asyncio.Future[Any]) -> None:
        try:
            outcome = future.set_result, contextvars.Context().run(function)
        except BaseException as error:
            outcome = future.set_exception, _catchable(error)
        with suppress(RuntimeError):  # the run is over, and its loop closed
            future.get_loop().call_soon_threadsafe(lambda: future.done() or outcome[0](outcome[1]))

    def abandon(self) -> None:
        """A thread cannot be killed, but one that is running Python can be made to raise, and so stop spinning."""
        ctypes.pythonapi.PyThreadState_SetAsyncExc(ctypes.c_ulong(self.ident or 0), ctypes.py_object(SystemExit))
        self.jobs.put(None)


_idle: list[_Worker] = []


async def in_thread[T](function: Callable[[], T]) -> T:
    """What the function returns. If the wait is cancelled, its thread is left behind."""
    try:
        worker = _idle.pop()
    except IndexError:
        worker = _Worker()
    future: asyncio.Future[T] = asyncio.get_running_loop().create_future()
    worker.jobs.put((function, future))
    try:
        return await future
    finally:
        if future.cancelled():
            worker.abandon()
        else:
            _idle.append(worker)


class DaemonExecutor(ThreadPoolExecutor):
    """A thread for each job. The standard executor's threads are waited for at exit, even if they hang."""

    def submit[T](self, fn: Callable[..., T], /, *args: Any, **kwargs: Any) -> Future[T]:
        future: Future[T] = Future()
        future.set_running_or_notify_cancel()

        def run() -> None:
            try:
                future.set_result(fn(*args, **kwargs))
            except BaseException as error:
                future.set_exception(error)

        threading.Thread(target=run, name="runthrough-job", daemon=True).start()
        return future


class AgentLoop:
    """The event loop of users' async code.

    There is one for the process, because async clients made at import belong to the loop that first used them.
    It is not the run's own, so code that blocks it can still be timed out; it is then replaced.
    """

    def __init__(self) -> None:
        self._loop: asyncio.AbstractEventLoop | None = None
        self._lock = threading.Lock()

    async def run[T](self, awaitable: Awaitable[T]) -> T:
        async def guarded() -> T:
            try:
                return await awaitable
            except BaseException as error:
                if isinstance(error, asyncio.CancelledError) and waited_for.cancelled():
                    raise
                raise _catchable(error)  # noqa: B904

        loop = self._current()
        waited_for: asyncio.Future[T] = asyncio.get_running_loop().create_future()
        waited_for = asyncio.wrap_future(asyncio.run_coroutine_threadsafe(guarded(), loop))
        try:
            return await waited_for
        except asyncio.CancelledError:
            await self._replace_if_blocked(loop)
            raise

    def _current(self) -> asyncio.AbstractEventLoop:
        with self._lock:
            if self._loop is None:
                self._loop = asyncio.new_event_loop()
                self._loop.set_default_executor(DaemonExecutor())
                threading.Thread(target=self._loop.run_forever, name="runthrough-agents", daemon=True).start()
            return self._loop

    async def _replace_if_blocked(self, loop: asyncio.AbstractEventLoop) -> None:
        ping = asyncio.wrap_future(asyncio.run_coroutine_threadsafe(asyncio.sleep(0), loop))
        answered, _ = await asyncio.wait([ping], timeout=_SECONDS_TO_PROVE_ALIVE)
        if not answered and self._loop is loop:
            self._loop = None


agent_loop = AgentLoop()
