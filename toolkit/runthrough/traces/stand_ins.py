"""Made-up values of the same kind as real ones. One salt and one value always give the same stand-in."""

import hmac
import secrets
import unicodedata
from collections.abc import Iterator
from datetime import date, timedelta
from itertools import count
from pathlib import Path

from filelock import FileLock

_VOWELS, _CONSONANTS = "aeiou", "bdfghjklmnprstvz"


def project_salt(data: Path) -> bytes:
    """The project's secret, made on first use. Without it nobody can test a guess against a stand-in."""
    file = data / "private" / "salt"
    if not file.is_file():
        file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(file.with_suffix(".lock")):
            if not file.is_file():
                (file.parent / ".gitignore").write_text("*\n", encoding="utf-8")
                file.with_suffix(".new").write_text(secrets.token_hex(32), encoding="ascii")
                file.with_suffix(".new").replace(file)
    return file.read_bytes()


def plain(text: str) -> str:
    """Letters and digits alone, in lower case and without accents: one for each in the text."""
    if text.isascii() and text.isalnum():
        return text.lower()
    return "".join(
        unicodedata.normalize("NFD", char.lower())[0] if char < "\u2000" else char for char in text if char.isalnum()
    )


def in_place(written: str, stand_in: str) -> str:
    """The stand-in's letters and digits, with the separators and capitals of what was written."""
    chars = iter(stand_in)
    return "".join(
        (next(chars).upper() if char.isupper() else next(chars)) if char.isalnum() else char for char in written
    )


def passes_luhn(digits: str) -> bool:
    return sum(sum(divmod(int(digit) * (1 + place % 2), 10)) for place, digit in enumerate(digits[::-1])) % 10 == 0


class StandIns:
    def __init__(self, salt: bytes) -> None:
        self._salt = salt
        self._years: dict[int, list[int]] = {}

    def name(self, written: str) -> str:
        """One word of a name, in the same letter case."""
        dice = self._dice("name", plain(written))
        syllables = (_CONSONANTS[next(dice) % 16] + _VOWELS[next(dice) % 5] for _ in range(3))
        word = "".join(syllables) + ("", "n", "l", "r", "s")[next(dice) % 5]
        return word if written.islower() else word.upper() if written.isupper() else word.title()

    def shaped(self, written: str) -> str:
        """Any value, with a digit for each digit and a letter for each letter."""
        value = made = plain(written)
        dice = self._dice("shape", value)
        while value and made == value:
            made = "".join(_like(char, next(dice), first=not place) for place, char in enumerate(value))
        return in_place(written, made)

    def email(self, written: str, *, keep_domain: bool) -> str:
        domain = written.rpartition("@")[2]
        made = domain if keep_domain else f"{self.name(domain.lower())}.example"
        dice = self._dice("email", written.casefold())
        return f"{self.name(written.lower())}{next(dice):03}{next(dice) % 10}@{made}"

    def phone(self, written: str) -> str:
        """Only the last seven digits change, so that a number is the same with or without its dialling codes."""
        digits = plain(written)
        return in_place(written, digits[:-7] + self.shaped(digits[-7:]))

    def card(self, written: str) -> str:
        """It keeps its network's digit, and passes the checksum if the real one does."""
        digits = plain(written)
        body = digits[0] + self.shaped(digits)[1:-1]
        last = next(last for last in "0123456789" if passes_luhn(body + last) == passes_luhn(digits))
        return in_place(written, body + last)

    def birth_date(self, day: date) -> date:
        """Another day of the same year, so that ages hold. No two days share one."""
        first = date(day.year, 1, 1)
        if day.year not in self._years:
            days = range(date(day.year, 12, 31).timetuple().tm_yday)
            self._years[day.year] = sorted(days, key=lambda n: self._hash("day", f"{day.year}-{n}"))
        order = self._years[day.year]
        return first + timedelta(order[order.index((day - first).days) - 1])

    def _hash(self, kind: str, value: str) -> bytes:
        return hmac.digest(self._salt, f"{kind}:{value}".encode(errors="replace"), "sha256")

    def _dice(self, kind: str, value: str) -> Iterator[int]:
        seed = self._hash(kind, value).hex()
        for block in count():
            yield from self._hash(seed, str(block))


def _like(char: str, roll: int, *, first: bool) -> str:
    if char.isdigit():  # a number must not gain a leading zero
        return str(roll % 9 + 1 if first and char != "0" else roll % 10)
    return _VOWELS[roll % 5] if char in _VOWELS else _CONSONANTS[roll % 16]
