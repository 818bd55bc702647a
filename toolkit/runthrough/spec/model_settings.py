"""The `models` section of `runthrough.yaml`."""

from typing import Any

from pydantic import Field, field_validator

from runthrough.spec.model import Model, invalid

_SET_BY_THE_DOOR = {"model", "messages", "tools", "response_format", "stream", "n", "caching", "cache"}


class Price(Model):
    """US dollars for a million tokens."""

    input: float = Field(ge=0, allow_inf_nan=False)
    output: float = Field(ge=0, allow_inf_nan=False)
    cached_input: float | None = Field(None, ge=0, allow_inf_nan=False)


class ModelSettings(Model):
    """How to reach and price one model. `params` go to the provider with every request."""

    api_base: str | None = None
    api_key_env: str | None = None
    price: Price | None = None
    params: dict[str, Any] = {}
    timeout: float = Field(default=300, gt=0)
    retries: int = Field(default=4, ge=0, le=20)

    @field_validator("params")
    @classmethod
    def _only_tuning(cls, params: dict[str, Any]) -> dict[str, Any]:
        for key in params:
            if key in _SET_BY_THE_DOOR:
                raise invalid(f"runthrough sets {key} itself. Remove it from params.", key=key)
            if key == "api_key":
                raise invalid("a key does not belong in this file. Name its variable: api_key_env: NAME.", key=key)
        return params
