"""The `rehearsal` section of `runthrough.yaml`."""

from pydantic import Field

from runthrough.spec.model import Model, OneOrMore


class RehearsalSettings(Model):
    """The limits of a rehearsal. `timeout` is in seconds for one reply; `max_calls` is for one reply too.

    `access` has, for each agent, what it has been given beyond the project's tools and records.
    """

    concurrency: int = Field(default=8, ge=1, le=1000)
    max_turns: int = Field(default=30, ge=1)
    max_calls: int = Field(default=100, ge=1)
    timeout: float | None = Field(default=None, gt=0, allow_inf_nan=False)
    access: dict[str, OneOrMore[str]] = {}
    agent_token_env: str | None = None
    tools_host: str = "127.0.0.1"
    tools_port: int = Field(default=0, ge=0, le=65535)
    tools_url: str | None = Field(default=None, pattern=r"^https?://")
