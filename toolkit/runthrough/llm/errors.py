"""How a call to a model can fail."""

from runthrough.errors import InputError


class ModelRefused(InputError):
    """The key or the model's name is wrong, so no call can work. Stop the whole run."""


class CallFailed(Exception):
    """One call failed, through no fault of the agent. `failure_kind` is what its conversation records."""

    failure_kind = "provider_error"


class BudgetSpent(CallFailed):
    failure_kind = "budget"


class AttemptFailed(Exception):
    """What a route tells the door about one request. `status` is None where no answer came."""

    def __init__(self, message: str, status: int | None = None, retry_after: float | None = None) -> None:
        super().__init__(message)
        self.status, self.retry_after = status, retry_after
