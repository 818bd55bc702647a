"""Doors to models on a cluster. Each worker has its own, with its own keys, and all keep the hub's limits."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import asdict

from distributed import Worker

from runthrough.cluster.hub import HubAddress
from runthrough.cluster.job import Job
from runthrough.cluster.workers import Workers
from runthrough.errors import InputError
from runthrough.llm.door import Door
from runthrough.llm.errors import BudgetSpent
from runthrough.llm.limits import Ticket
from runthrough.spec.folder import Spec


class HubLimits:
    """`cost` is that of the whole cluster, as last heard."""

    def __init__(self, hub: HubAddress, budget: float | None) -> None:
        self._hub, self.budget = hub, budget
        self.cost: float | None = 0.0

    @asynccontextmanager
    async def ticket(self, model: str) -> AsyncIterator[Ticket]:
        async with self._hub.ask("ticket", model=model) as comm:
            if refusal := await comm.read():
                raise BudgetSpent(refusal)
            ticket = Ticket()
            try:
                yield ticket
            finally:
                await comm.write(asdict(ticket))
                settled, self.cost = await comm.read()
                ticket.pauses = settled["pauses"]


def worker_door(job: Job, spec: Spec) -> Door:
    return Door(spec.config.models, limits=HubLimits(job.hub, job.budget))


class ClusterDoor(Door):
    """The door of the machine that gives the command. It calls no model, so it needs no key."""

    def __init__(self, spec: Spec, workers: Workers) -> None:
        self.limits = HubLimits(workers.hub, workers.job.budget)
        super().__init__(spec.config.models, limits=self.limits)
        self._workers, self._checked = workers, set[str]()

    def preflight(self, *models: str | None) -> None:
        for model in (model for model in models if model and model not in self._checked):
            self._workers.client.run(_preflight, self._workers.job, model)
            self._checked.add(model)


async def _preflight(job: Job, model: str, dask_worker: Worker) -> None:
    try:
        await asyncio.to_thread(Door(job.spec.config.models, job.budget).preflight, model)
    except InputError as error:
        raise type(error)(f"on the worker {dask_worker.address}: {error}") from None
