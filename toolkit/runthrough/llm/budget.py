"""What has been spent, and whether more may be."""

import math

from runthrough.errors import InputError
from runthrough.llm.errors import BudgetSpent
from runthrough.llm.pace import Gate


class Budget(Gate):
    """Counts each request that is out at the dearest price so far, so that many at once do not overshoot together."""

    def __init__(self, limit: float | None) -> None:
        super().__init__()
        if limit is not None and not 0 <= limit < math.inf:
            raise InputError(f"the budget cannot be {limit}. Give it in US dollars, such as 5.")
        self.limit = limit
        self.spent = 0.0
        self.uncounted: str | None = None
        """A model whose cost is unknown, and so is not in `spent`."""
        self._dearest: dict[str, float] = {}

    async def enter(self, model: str) -> None:
        if (limit := self.limit) is not None:
            await self.wait_until(lambda: not self.out or self._has_room(model, limit))
            if self.uncounted:
                raise BudgetSpent(f"{self.uncounted} did not say how many tokens it used, so no budget can be kept")
            if self.spent >= limit:
                raise BudgetSpent(f"the budget of ${limit:g} is spent")
        self.out += 1

    def charge(self, model: str, cost: float | None) -> None:
        if cost is None:
            self.uncounted = model
        else:
            self.spent += cost
            self._dearest[model] = max(cost, self._dearest.get(model, 0))

    def charge_unseen(self) -> None:
        """For a request whose sender died: the provider may have answered it all the same."""
        self.spent += max(self._dearest.values(), default=0)

    def _has_room(self, model: str, limit: float) -> bool:
        return model in self._dearest and self.spent + (self.out + 1) * max(self._dearest.values()) <= limit
