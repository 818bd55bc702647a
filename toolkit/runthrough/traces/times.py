"""Times as traces write them."""

import re
from datetime import UTC, datetime, timedelta
from decimal import Decimal
from typing import Any

from runthrough.spec.config import Config

TIME_KEYS = ("timestamp", "time", "created_at", "createdAt", "created", "sent_at", "ts", "datetime", "date")

_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_NUMBER = re.compile(r"\d{9,}(\.\d+)?")


class Clock:
    """Reads times. One with no offset is in the project's time zone."""

    def __init__(self, config: Config) -> None:
        self.config = config

    def read(self, value: Any) -> datetime | None:
        """ISO text, or seconds to nanoseconds since 1970, in UTC. None for anything else."""
        if value is None:
            return None
        try:
            if isinstance(value, str):
                text = value.strip()
                value = Decimal(text) if _NUMBER.fullmatch(text) else datetime.fromisoformat(text)
            if isinstance(value, datetime):
                return (value if value.tzinfo else self.config.in_zone(value)).astimezone(UTC)
            # A small number is an offset into the conversation, not a day in 1970.
            if isinstance(value, int | float | Decimal) and value >= 10**8:
                per_second = next(unit for unit in (1, 10**3, 10**6, 10**9, 10**30) if value < unit * 10**11)
                return _EPOCH + timedelta(microseconds=int(value * 10**6 // per_second))
        except (ValueError, OverflowError, StopIteration):
            pass
        return None
