"""How many requests may be out at once."""

import asyncio
import math
import random
import time
from collections.abc import Callable
from email.utils import parsedate_to_datetime
from typing import Protocol


class Gate:
    """Counts the requests that are out, and holds the others back. Unlike asyncio's locks it outlives a loop."""

    def __init__(self) -> None:
        self.out = 0
        self._waiting: list[asyncio.Future[None]] = []

    async def wait_until(self, has_room: Callable[[], bool]) -> None:
        while not has_room():
            self._waiting.append(turn := asyncio.get_running_loop().create_future())
            await turn

    def leave(self) -> None:
        self.out -= 1
        waiting, self._waiting = self._waiting, []
        for turn in waiting:
            if not turn.done():
                turn.set_result(None)


class Pace(Gate):
    """One model's requests. A rate limit pauses them all and halves their number; answers widen it again."""

    def __init__(self) -> None:
        super().__init__()
        self.pauses = 0
        """Pauses since the last answer."""
        self._width = math.inf
        self._resume_at = 0.0

    async def enter(self) -> None:
        while True:
            await self.wait_until(lambda: self.out + 1 <= self._width)
            if (pause := self._resume_at - time.monotonic()) <= 0:
                break
            await asyncio.sleep(pause)
        self.out += 1

    def answered(self) -> None:
        self.pauses = 0
        self._width += 1 / self._width

    def slow_down(self, seconds: float | None) -> None:
        """Pause for as long as the provider asked, or else for longer each time."""
        if seconds is None:
            seconds = min(2 ** (self.pauses + 1), 30) * random.uniform(0.75, 1)
        now = time.monotonic()
        if now >= self._resume_at:  # requests that were out together are refused together, and count once
            self.pauses += 1
            self._width = max(1, min(self._width, self.out + 1) / 2)
        self._resume_at = max(self._resume_at, now + seconds)


class _Headers(Protocol):
    def get(self, name: str, /) -> str | None: ...


def retry_after(headers: _Headers) -> float | None:
    """The seconds that a response asks us to wait, given as milliseconds, seconds or a date."""
    for name, seconds_in in (
        ("retry-after-ms", lambda text: float(text) / 1000),
        ("retry-after", float),
        ("retry-after", lambda text: parsedate_to_datetime(text).timestamp() - time.time()),
    ):
        try:
            return max(0.0, seconds_in(headers.get(name) or ""))
        except ValueError:
            continue
    return None
