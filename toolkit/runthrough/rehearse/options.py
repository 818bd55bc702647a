"""What a rehearsal is asked to do, and the hashes of what it plays."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from runthrough.errors import InputError
from runthrough.rehearse.tools import load_tools
from runthrough.spec.config import Config
from runthrough.spec.folder import Spec
from runthrough.spec.hashes import digest

_MOST = {"k": 1_000_000, "concurrency": 1000, "max_turns": 1_000_000, "max_calls": 1_000_000}


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    """An option left as None takes its value from `runthrough.yaml`. `scenarios` are ids; None is all of them."""

    agent: str | None = None
    k: int = 1
    name: str | None = None
    careless: bool = False
    without_policy: bool = False
    without_rule: str | None = None
    caller: str | None = None
    judge: str | None = None
    concurrency: int | None = None
    budget: float | None = None
    agent_version: str | None = None
    scenarios: Sequence[str] | None = None
    max_turns: int | None = None
    max_calls: int | None = None
    timeout: float | None = None
    live: bool = True
    """False blocks a conversation that reaches a live tool, for plays that the user did not ask for one by one."""

    def __post_init__(self) -> None:
        for name, most in _MOST.items():
            value = getattr(self, name)
            if value is not None and not (isinstance(value, int) and 1 <= value <= most):
                raise InputError(f"{name} cannot be {value!r}. Give a whole number from 1 to {most:,}.")
        if self.without_policy and self.without_rule is not None:
            raise InputError("--without-policy already leaves out every rule. Give it or --without-rule, not both.")
        if self.timeout is not None and not 0 < self.timeout < math.inf:
            raise InputError(f"the timeout cannot be {self.timeout}. Give it in seconds, such as 60.")

    def with_defaults(self, config: Config) -> RunOptions:
        limits = config.rehearsal
        caller = self.caller or config.caller
        return replace(
            self,
            agent=self.agent or config.agent,
            caller=None if caller == "scripted" else caller,
            judge=self.judge or config.judge,
            concurrency=self.concurrency or limits.concurrency,
            max_turns=self.max_turns or limits.max_turns,
            max_calls=self.max_calls or limits.max_calls,
            timeout=self.timeout or limits.timeout,
        )


def current_hashes(spec: Spec) -> dict[str, str]:
    """Today's hashes of the tools, records and procedure, as a run's `hashes` has them."""
    return {"tools": load_tools(spec).hash, "records": digest(spec.seeds), "procedure": digest(spec.procedure)}
