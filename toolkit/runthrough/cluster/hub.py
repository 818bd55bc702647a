"""What one command's workers share, kept on the scheduler: the limits, and the conversations still to play.

Whatever a worker borrows, it holds through a connection of its own. A worker that dies drops its connections, and
that alone gives everything back.
"""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import asdict
from typing import Any, NamedTuple

from distributed import Scheduler, SchedulerPlugin
from distributed.comm.core import Comm, CommClosedError, connect
from distributed.security import Security

from runthrough.llm.errors import BudgetSpent
from runthrough.llm.limits import OwnLimits


class HubAddress(NamedTuple):
    """How this process reaches a hub."""

    scheduler: str
    name: str
    connection_args: dict[str, Any]

    @classmethod
    def of(cls, scheduler: str, name: str, security: Security, role: str) -> HubAddress:
        return cls(scheduler, name, security.get_connection_args(role))

    @asynccontextmanager
    async def ask(self, what: str, **details: object) -> AsyncIterator[Comm]:
        """A connection to the hub's method of that name."""
        comm = await connect(self.scheduler, **self.connection_args)
        try:
            await comm.write({"op": self.name, "reply": False, "what": what, **details})
            yield comm
        finally:
            await comm.close()


class Hub(SchedulerPlugin):
    """It lasts as long as the `client` that made it is connected."""

    def __init__(self, name: str, client: str, budget: float | None) -> None:
        self.name, self._client, self._limits = name, client, OwnLimits(budget)

    async def start(self, scheduler: Scheduler) -> None:
        self._left: asyncio.Queue[tuple[Any, int] | None] = asyncio.Queue()
        self._played: list[bytes] = []
        self._unplayed = self._under_way = 0
        self._news, self._over = asyncio.Event(), asyncio.Event()
        scheduler.handlers[self.name] = self._answer

    def remove_client(self, scheduler: Scheduler, client: str) -> None:
        if client == self._client:
            self._end()
            scheduler.handlers[self.name] = _hang_up  # without a handler, a late worker would wait for ever
            scheduler.remove_plugin(self.name)

    async def _answer(self, comm: Comm, what: str, **details: Any) -> None:
        with suppress(CommClosedError):
            await getattr(self, what)(comm, **details)
        await comm.close()

    async def ticket(self, comm: Comm, model: str) -> None:
        """Lend a ticket for one request, and hear how it ended."""
        try:
            async with self._limits.ticket(model) as ticket:
                await comm.write(None)
                ticket.end = "lost"
                vars(ticket).update(await comm.read())
        except BudgetSpent as spent:
            await comm.write(str(spent))
        else:
            await comm.write((asdict(ticket), self._limits.cost))

    async def deal(self, comm: Comm) -> None:
        """Hand out one conversation after another. One that does not come back is dealt again."""
        while (dealt := await self._left.get()) and not self._over.is_set():
            self._under_way += 1
            try:
                await comm.write(dealt)
                played = await comm.read()  # meanwhile `collect` may swap the list
                self._played.append(played)
                self._unplayed -= 1
            except CommClosedError:
                self._left.put_nowait((dealt[0], dealt[1] + 1))
                raise
            finally:
                self._under_way -= 1
                self._news.set()
            if not self._unplayed:
                self._end()
        self._left.put_nowait(None)  # for the next that waits
        await comm.write(None)

    async def collect(self, comm: Comm, conversations: list[Any]) -> None:
        """Have these played, and pass each on as it ends, with the cost so far. None follows the last."""
        self._unplayed = len(conversations)
        for conversation in conversations:
            self._left.put_nowait((conversation, 1))
        while self._played or self._under_way or not self._over.is_set():
            await self._news.wait()
            self._news.clear()
            played, self._played = self._played, []
            await comm.write((played, self._limits.cost))
        await comm.write(None)

    async def stop(self, comm: Comm) -> None:
        self._end()

    async def until_over(self, comm: Comm) -> None:
        await self._over.wait()
        await comm.write(None)

    def _end(self) -> None:
        self._over.set()
        self._news.set()
        self._left.put_nowait(None)


async def _hang_up(comm: Comm, **_: object) -> None:
    await comm.close()
