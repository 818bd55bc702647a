"""`runthrough.yaml`."""

from datetime import datetime
from typing import Any, Literal
from zoneinfo import ZoneInfo, available_timezones

from pydantic import Field, field_validator

from runthrough.errors import did_you_mean
from runthrough.spec.model import Model, OneOrMore, invalid
from runthrough.spec.model_settings import ModelSettings
from runthrough.spec.rehearsal_settings import RehearsalSettings
from runthrough.spec.trace_settings import TraceSettings


class ShownBy(Model):
    """A tool whose result holds records: one or a list, at the top or at a dotted `path`."""

    tool: str
    path: str = ""

    @classmethod
    def from_shorthand(cls, value: Any) -> Any:
        return {"tool": value} if isinstance(value, str) else value

    @property
    def steps(self) -> list[str]:
        return [step for step in self.path.removeprefix("$").replace("[*]", "").split(".") if step]


class Records(Model):
    """One table of the mock world."""

    key: OneOrMore[str] = Field(min_length=1)
    file: str | None = None
    shown_by: OneOrMore[ShownBy] = []
    sheet: str | None = None
    dates: Literal["day_first", "month_first"] | None = None
    decimal: Literal["point", "comma"] | None = None
    text: OneOrMore[str] = []


class ScanSettings(Model):
    """`ignore` is what `scan` should leave out: names of components, and patterns of files as in `.gitignore`."""

    ignore: OneOrMore[str] = []


class Config(Model):
    """A project's settings. Only `name` is required."""

    name: str
    customer: str | None = None
    procedure: OneOrMore[str] = []
    knowledge: OneOrMore[str] = []
    now: datetime | None = None
    timezone: str = "UTC"
    records: dict[str, Records] = {}
    traces: TraceSettings = Field(default_factory=TraceSettings)
    rehearsal: RehearsalSettings = Field(default_factory=RehearsalSettings)
    scan: ScanSettings = Field(default_factory=ScanSettings)
    models: dict[str, ModelSettings] = {}
    careless: OneOrMore[str] = []
    agent: str | None = None
    caller: str | None = None
    judge: str | None = None
    model: str | None = None

    @field_validator("timezone")
    @classmethod
    def _known_zone(cls, name: str) -> str:
        if name != "UTC" and name not in (zones := available_timezones() - {"localtime"}):
            raise invalid(f'no time zone "{name}".{did_you_mean(name, zones)}')
        return name

    def in_zone(self, time: datetime) -> datetime:
        """The time in the project's zone. One with no offset is taken to be there already."""
        zone = ZoneInfo(self.timezone)
        return time.astimezone(zone) if time.tzinfo else time.replace(tzinfo=zone)
