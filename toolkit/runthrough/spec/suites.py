"""`suites.yaml` and `schedules.yaml`."""

from datetime import datetime
from typing import Any, Self
from zoneinfo import available_timezones

from pydantic import Field, field_validator, model_validator
lazy from cronsim import CronSim, CronSimError

from runthrough.errors import did_you_mean
from runthrough.spec.model import Model, OneOrMore, invalid


def _renamed(value: Any, **keys: str) -> Any:
    """Other usual names for a key. One that is given under both is left to be refused."""
    if not isinstance(value, dict):
        return value
    return {key if keys.get(key, key) in value else keys[key]: each for key, each in value.items()}


class Member(Model):
    """A scenario in a suite. Without a `version` it follows the latest published one."""

    id: str
    enabled: bool = True
    weight: float = Field(1, gt=0, le=1e9)
    version: int | None = Field(None, ge=1)

    @classmethod
    def from_shorthand(cls, value: Any) -> Any:
        return _renamed(value, scenario="id", scenario_id="id") if isinstance(value, dict) else {"id": value}


class Suite(Model):
    """A named group of scenarios for one agent."""

    name: str = Field(min_length=1)
    agent: str | None = None
    description: str | None = None
    scenarios: OneOrMore[Member] = []

    @classmethod
    def from_shorthand(cls, value: Any) -> Any:
        return _renamed(value, id="name", members="scenarios")

    @model_validator(mode="after")
    def _each_once(self) -> Self:
        seen = set()
        for member in self.scenarios:
            if member.id in seen:
                raise invalid(f'"{member.id}" is in this suite twice. Keep one, and give it a weight.', key="scenarios")
            seen.add(member.id)
        return self


class Schedule(Model):
    """When to rehearse, and what. Nothing before `since` is due. `timezone` is by default the project's."""

    name: str = Field(pattern=r"^\w[\w-]{0,59}$")
    cron: str
    timezone: str | None = None
    suite: str | None = None
    agent: str | None = None
    k: int = Field(1, ge=1)
    budget: float | None = Field(None, ge=0, allow_inf_nan=False)
    enabled: bool = True
    since: datetime | None = None

    @field_validator("cron")
    @classmethod
    def _comes_round(cls, cron: str) -> str:
        try:
            if len(cron.split()) != 5:
                raise CronSimError("It needs five fields")
            next(CronSim(cron, datetime(2000, 1, 1)))
        except (CronSimError, StopIteration) as error:
            raise invalid(
                f'"{cron}" is not a cron expression. {str(error) or "It never comes round"}. '
                'Give minute, hour, day, month and weekday, such as "0 2 * * 1-5".'
            ) from None
        return cron

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        if name not in (zones := available_timezones() - {"localtime"}):
            raise invalid(f'no time zone "{name}".{did_you_mean(name, zones)}')
        return name
