"""Rehearsing on workers. The hub deals the conversations, and the machine that gave the command keeps the journal."""

import asyncio
from collections.abc import Callable, Iterable
from contextlib import suppress
from functools import partial

import msgspec
from distributed import Future
from distributed.comm.core import CommClosedError

from runthrough.cluster.doors import ClusterDoor, worker_door
from runthrough.cluster.hub import HubAddress
from runthrough.cluster.job import Job
from runthrough.cluster.live import LiveOnce, claim_of
from runthrough.cluster.workers import Workers
from runthrough.errors import InputError
from runthrough.llm.errors import ModelRefused
from runthrough.rehearse.addresses import is_address
from runthrough.rehearse.code_agent import CodeAgent
from runthrough.rehearse.played import Played
from runthrough.rehearse.rehearsal import Rehearsal
from runthrough.rehearse.resume import Slot
from runthrough.rehearse.runner import as_planned
from runthrough.rehearse.wrap import rehearsing
from runthrough.spec.folder import Spec
from runthrough.store.folders import RunFolder

_SECONDS_TO_STOP = 15


class WorkerPlayers:
    def __init__(self, spec: Spec, workers: Workers) -> None:
        self._settings, self._workers = spec.config.rehearsal, workers
        self._left: dict[tuple[str, int], tuple[str, Slot]] = {}
        self._finished = 0

    def check(self, rehearsal: Rehearsal) -> None:
        if not is_address(rehearsal.name):
            return
        if "…" in rehearsal.name:
            raise InputError(
                f"{rehearsal.name} may hold credentials, and those are never sent to workers. Take them out of the "
                "address, and name a variable that each worker has as rehearsal.agent_token_env in runthrough.yaml."
            )
        if self._settings.tools_url or self._settings.tools_port:
            raise InputError(
                "each worker serves its own conversations' tools, so they cannot share rehearsal.tools_url or "
                "tools_port. Remove those from runthrough.yaml, or leave out --cluster."
            )

    async def play(
        self, rehearsal: Rehearsal, run: RunFolder, queue: Iterable[tuple[str, Slot]], keep: Callable[[Played], None]
    ) -> None:
        self._left = {(slot.scenario_id, slot.trial): (conversation_id, slot) for conversation_id, slot in queue}
        conversations = [(conversation_id, *slot) for conversation_id, slot in self._left.values()]
        at_once = min(rehearsal.concurrency, len(conversations))
        addresses = self._workers.wait_for(1)[:at_once]
        options = run.run_id, rehearsal.concurrency, rehearsal.stage.timeout
        futures = [
            self._workers.submit(_play, *options, len(range(index, at_once, len(addresses))), on=address)
            for index, address in enumerate(addresses)
        ]
        assert isinstance(rehearsal.door, ClusterDoor)
        collecting = asyncio.create_task(self._collect(conversations, keep, rehearsal.door))
        try:
            await self._watch(collecting, futures)
        except InputError as error:
            # A refused key removes the run, which is wrong once other workers' keys have been taken.
            if isinstance(error, ModelRefused) and not self._finished:
                raise
            resume = f'Finished conversations are kept. Play the rest with: runthrough run --resume "{run.run_id}"'
            raise InputError(f"{error}\n{resume}") from None
        finally:
            if not collecting.done():
                await self._stop(collecting)
            await self._keep_claimed(rehearsal, run, keep)

    async def _collect(self, conversations: object, keep: Callable[[Played], None], door: ClusterDoor) -> None:
        decode = msgspec.msgpack.Decoder(Played).decode
        async with self._workers.hub.ask("collect", conversations=conversations) as comm:
            while news := await comm.read():
                ended, door.limits.cost = news
                for played in map(decode, ended):
                    keep(played)
                    del self._left[played.scenario_id, played.trial]
                    self._finished += played.failure_kind != "cancelled"

    async def _watch(self, collecting: asyncio.Task[None], futures: list[Future[None]]) -> None:
        while not (await asyncio.wait([collecting], timeout=0.25))[0]:
            if self._workers.addresses:
                for future in (future for future in futures if future.done()):
                    self._workers.result(future)
        try:
            collecting.result()
        except CommClosedError:
            raise self._workers.lost() from None

    async def _stop(self, collecting: asyncio.Task[None]) -> None:
        """Have the conversations under way cut off and handed in, as Ctrl-C does on one machine."""
        with suppress(OSError):
            async with asyncio.timeout(_SECONDS_TO_STOP), self._workers.hub.ask("stop"):
                await collecting

    async def _keep_claimed(self, rehearsal: Rehearsal, run: RunFolder, keep: Callable[[Played], None]) -> None:
        """Keep as blocked what called a live tool and never came back, or a resumed run would call it again."""
        for conversation_id, slot in self._left.values():
            if (claim := claim_of(run, slot)).exists():
                await rehearsal.play_one(conversation_id, slot, keep, partial(LiveOnce, claim=claim, wraps=False))


def _play(job: Job, run_id: str, concurrency: int, timeout: float, at_once: int) -> None:
    spec, run = job.spec, job.store.run(run_id)
    rehearsal = as_planned(spec, run, worker_door(job, spec), concurrency=concurrency, timeout=timeout)
    with rehearsing():
        asyncio.run(_play_until_over(rehearsal, run, job.hub, at_once))


async def _play_until_over(rehearsal: Rehearsal, run: RunFolder, hub: HubAddress, at_once: int) -> None:
    async with hub.ask("until_over") as comm:
        playing = asyncio.create_task(rehearsal.together(partial(_play_dealt, rehearsal, run, hub), at_once))
        over = asyncio.create_task(comm.read())
        await asyncio.wait([playing, over], return_when=asyncio.FIRST_COMPLETED)
        for task in playing, over:
            task.cancel()
        await asyncio.gather(playing, over, return_exceptions=True)
    for task in playing, over:
        if not task.cancelled():
            task.result()


async def _play_dealt(rehearsal: Rehearsal, run: RunFolder, hub: HubAddress) -> None:
    wraps = isinstance(rehearsal.agent, CodeAgent)
    async with hub.ask("deal") as comm:
        while dealt := await comm.read():
            (conversation_id, *slot), attempt = dealt
            conversation_id += f"-{attempt}" * (attempt > 1)  # an agent's server never meets an id twice
            new = partial(LiveOnce, claim=claim_of(run, Slot(*slot)), wraps=wraps)
            ended: list[Played] = []
            try:
                await rehearsal.play_one(conversation_id, Slot(*slot), ended.append, new)
            finally:
                for played in ended:
                    await comm.write(msgspec.msgpack.encode(played))
