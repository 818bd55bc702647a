"""Dates as people write them, and another date written the same way."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from datetime import date

MONTHS = "january february march april may june july august september october november december"
_NAMES = MONTHS.split()
_NAME = rf"(?P<m>{'|'.join(_NAMES)}|sept|{'|'.join(name[:3] for name in _NAMES)})"
_DAY, _MONTH = r"(?P<d>\d\d?(?:st|nd|rd|th)?)", r"(?P<m>\d\d?)"
_YEAR, _ANY_YEAR = r"(?P<y>\d{4})", r"(?P<y>\d{4}|\d\d)"
_SPELLINGS = [
    re.compile(rf"(?<![^\W_]){spelling}(?!\d)", re.IGNORECASE)
    for spelling in (
        rf"{_YEAR}[-/.]{_MONTH}[-/.]{_DAY}",
        rf"{_MONTH}[-/.]{_DAY}[-/.]{_ANY_YEAR}",
        rf"{_DAY}[-/.]{_MONTH}[-/.]{_ANY_YEAR}",
        rf"{_NAME}\.? (?:the )?{_DAY},? {_YEAR}",
        rf"{_DAY}\.?[ -]?(?:of )?{_NAME}\.?,?[ -]?{_YEAR}",
        r"(?P<y>(?:19|20)\d\d)(?P<m>\d\d)(?P<d>\d\d)",
    )
]


@dataclass(frozen=True)
class WrittenDate:
    """One reading of a date in a text. 04/05/1990 has two."""

    match: re.Match[str]
    day: date

    def rewritten(self, other: date) -> str:
        """Another day of the same year in this spelling."""
        text, start = self.match[0], self.match.start()
        month, day = self.match["m"], self.match["d"]
        padded = month.isdigit() and len(month) == len(day) == 2
        suffix = "th" if other.day in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(other.day % 10, "th")
        name = _NAMES[other.month - 1][: None if month.lower() in _NAMES else 3].title()
        parts = {
            "m": f"{other.month:0{1 + padded}}" if month.isdigit() else name,
            "d": f"{other.day:0{1 + padded}}" if day.isdigit() else f"{other.day}{suffix}",
        }
        for part in sorted(parts, key=self.match.start, reverse=True):
            text = text[: self.match.start(part) - start] + parts[part] + text[self.match.end(part) - start :]
        return text


def written_dates(text: str) -> Iterator[WrittenDate]:
    for match in (match for spelling in _SPELLINGS for match in spelling.finditer(text)):
        month = (
            int(match["m"]) if match["m"].isdigit() else 1 + [n[:3] for n in _NAMES].index(match["m"][:3].casefold())
        )
        for century in (0,) if len(match["y"]) == 4 else (1900, 2000):
            with suppress(ValueError):
                yield WrittenDate(match, date(century + int(match["y"]), month, int(re.sub(r"\D", "", match["d"]))))
