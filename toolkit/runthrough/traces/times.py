"""Times as traces write them."""

import re
from contextlib import suppress
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any

from dateutil import parser

from runthrough.spec.config import Config
from runthrough.traces.trace import Unreadable

TIME_KEYS = ("timestamp", "time", "created_at", "createdAt", "created", "sent_at", "ts", "datetime", "date")
SAY_THE_ORDER = "Set traces.dates in runthrough.yaml to day_first or month_first."

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NUMBER = re.compile(r"\d{9,}(\.\d+)?")
_WHOLE_DATE = re.compile(r"\d+[-/.]\d+[-/.]\d+|[A-Za-z]{3}.*\b\d{4}\b")
_YEAR_FIRST = re.compile(r"\d{4}")


class Clock:
    """Reads times. One with no offset is in the project's time zone."""

    def __init__(self, config: Config) -> None:
        self.config = config

    def read(self, value: Any, *, in_utc: bool = False) -> datetime | None:
        """A date and time, or seconds to nanoseconds since 1970, in UTC. None for anything else.

        `in_utc` is for formats which define their times as UTC and leave the offset off.
        """
        if value is None:
            return None
        try:
            if isinstance(value, str):
                text = value.strip()
                value = Decimal(text) if _NUMBER.fullmatch(text) else self._parse(text)
            if isinstance(value, datetime):
                value = value.replace(tzinfo=UTC) if in_utc and not value.tzinfo else value
                return (value if value.tzinfo else self.config.in_zone(value)).astimezone(UTC)
            # A small number is an offset into the conversation, not a day in 1970.
            if isinstance(value, int | float | Decimal) and value >= 10**8:
                per_second = next(unit for unit in (1, 10**3, 10**6, 10**9, 10**30) if value < unit * 10**11)
                return _EPOCH + timedelta(microseconds=int(value * 10**6 // per_second))
        except ValueError, OverflowError, StopIteration:
            pass
        return None

    def _parse(self, text: str) -> datetime | None:
        with suppress(ValueError):
            return datetime.fromisoformat(text)
        if not _WHOLE_DATE.search(text):
            return None
        order = "month_first" if _YEAR_FIRST.match(text) else self.config.traces.dates
        # Left alone, dateutil would take the name of the machine's own zone as that zone.
        times = {
            parser.parse(text, dayfirst=day_first, tzinfos=lambda _, offset: offset)
            for day_first in ((order == "day_first",) if order else (True, False))
        }
        if len(times) > 1:
            raise Unreadable(f'the time "{text}" could be day first or month first. {SAY_THE_ORDER}')
        return times.pop()
