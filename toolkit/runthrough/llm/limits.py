"""The budget and each model's pace: what a request has to wait for."""

from collections import defaultdict
from collections.abc import AsyncIterator
from contextlib import AbstractAsyncContextManager, asynccontextmanager
from dataclasses import dataclass
from typing import Literal, Protocol

from runthrough.llm.budget import Budget
from runthrough.llm.pace import Pace


@dataclass
class Ticket:
    """Leave to send one request. Its holder notes how that ended, and then reads the model's `pauses` from it."""

    end: Literal["failed", "answered", "limited", "lost"] = "failed"
    cost: float | None = None
    retry_after: float | None = None
    pauses: int = 0


class Limits(Protocol):
    budget: float | None

    @property
    def cost(self) -> float | None: ...
    def ticket(self, model: str) -> AbstractAsyncContextManager[Ticket]: ...


class OwnLimits:
    """Limits that this process keeps."""

    def __init__(self, budget: float | None) -> None:
        self.budget, self._budget = budget, Budget(budget)
        self._paces: dict[str, Pace] = defaultdict(Pace)

    @property
    def cost(self) -> float | None:
        return None if self._budget.uncounted else self._budget.spent

    @asynccontextmanager
    async def ticket(self, model: str) -> AsyncIterator[Ticket]:
        """Waits for room. Raises BudgetSpent if there will be none."""
        pace, ticket = self._paces[model], Ticket()
        await self._budget.enter(model)
        try:
            await pace.enter()
            try:
                yield ticket
            finally:
                pace.leave()
                self._settle(model, pace, ticket)
        finally:
            self._budget.leave()

    def _settle(self, model: str, pace: Pace, ticket: Ticket) -> None:
        match ticket.end:
            case "answered":
                pace.answered()
                self._budget.charge(model, ticket.cost)
            case "limited":
                pace.slow_down(ticket.retry_after)
            case "lost":
                self._budget.charge_unseen()
        ticket.pauses = pace.pauses
