"""Finding values that are known to be personal in any text, whatever their case, accents and separators."""

import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import pairwise

from runthrough.traces.personal_fields import NOBODYS_HOME
from runthrough.traces.personal_patterns import EVERYDAY_WORDS, STREET_KINDS, TO_TOWN, UNSPACED
from runthrough.traces.stand_ins import StandIns, in_place, plain

Span = tuple[int, int, str]
"""Where a value starts and ends in a text, and its stand-in."""

_WORD = re.compile(rf"[^\W_{UNSPACED}]+|[^\W_]")
_LETTERS = re.compile(r"(?<![^\W_])([^\W\d_]+)(\d*)(?![^\W_])")
_NUMBER = re.compile(r"(?<![\w.,])(?<!\w-)(?:[1-9]\d{0,2}(?:,\d{3})+|[1-9]\d*)(?:\.\d+)?(?!\w|[-.,:/]\d)")
_UNSPACED = re.compile(f"[{UNSPACED}]")
_ADDRESS_WORDS = re.compile(rf"\b(?:{STREET_KINDS}|suite|apt|apartment|unit|floor|box)\b", re.IGNORECASE)
_HEAD = 12
_TO_TOWN, _TO_POSTCODE = re.compile(TO_TOWN), re.compile(r"[\s,]+(?:[A-Z]{2,3}[\s,]+){0,2}")
_SAID_HOME = re.compile(
    r"(?:(?:city|town|village|suburb|locality)(?: is|\W)\W{0,6}|\b(?:lives?|living|moved) (?:in|to) )$"
)
_MAILBOX = re.compile(r"[^\W_](?:[\w.+-]*[^\W_])?")


class KnownNames:
    """People's names, word by word, so that "Mia", "Ms Li" and `mia_li_3668` stay one person."""

    def __init__(self, made: StandIns) -> None:
        self._made = made
        self._words: set[str] = set()
        self._unspaced: set[str] = set()

    def add(self, name: str) -> None:
        for word in re.findall(r"[^\W\d_]+", name):
            if len(word) > 1 and word.lower() not in ("mr", "mrs", "ms", "dr", "jr"):
                (self._unspaced if _UNSPACED.search(word) else self._words).add(plain(word))

    def has_rare(self, word: str) -> bool:
        return word in self._words and word not in EVERYDAY_WORDS

    def spans(self, text: str, *, is_name: bool) -> Iterator[Span]:
        for name in sorted(self._unspaced, key=lambda name: (-len(name), name)):
            yield from ((*found.span(), self._made.name(name)) for found in re.finditer(name, text))
        if not self._words:
            return
        known = []
        for word in _LETTERS.finditer(text):
            if plain(word[1]) in self._words:
                known.append(word)
            elif cut := self._joint(plain(word[1])):
                yield *word.span(1), self._made.name(word[1][:cut]) + self._made.name(word[1][cut:])
        pairs = [pair for pair in pairwise(known) if text[pair[0].end(1) : pair[1].start()] in (" ", "_", ".", "-")]
        in_full_name = {word.start() for pair in pairs for word in pair}
        for word in known:
            if is_name or word.start() in in_full_name or _stands_as_name(word, text):
                yield *word.span(1), self._made.name(word[1])

    def _joint(self, word: str) -> int | None:
        """Where two names meet in a word such as `mialopez`."""
        cuts = range(2, len(word) - 1) if 4 < len(word) < 40 else ()
        return next((cut for cut in cuts if self.has_rare(word[:cut]) and word[cut:] in self._words), None)


def _stands_as_name(word: re.Match[str], text: str) -> bool:
    """Whether a word that is someone's name is one here: not in "May 20", "I will" or the airport code MIA."""
    letters, before, after = word[1], text[max(word.start() - 12, 0) : word.start()], text[word.end() : word.end() + 3]
    if letters.isupper() and (len(letters) <= 3 or word[2]):
        return False
    if plain(letters) not in EVERYDAY_WORDS:
        return True
    in_date = re.match(r",? \d", after) or re.search(r"(?:\d(?:st|nd|rd|th)?(?: of)?|\b(?:in|of|until)) $", before)
    starts_sentence = re.search(r"(?:^|(?<!Mr)(?<!Ms)(?<!Mrs)(?<!Dr)[.!?]\s+|\n)$", before) and after[:1] == " "
    return letters.istitle() and not in_date and not starts_sentence


class KnownMailboxes:
    """What stands before the @ of an e-mail address, which a rule's reason may show by itself."""

    def __init__(self) -> None:
        self._stand_ins: dict[str, str] = {}

    def add(self, address: str, stand_in: str) -> None:
        if len(mailbox := address.rpartition("@")[0].casefold()) > 2 and not mailbox.isdigit():
            self._stand_ins.setdefault(mailbox, stand_in.rpartition("@")[0])

    def spans(self, text: str) -> Iterator[Span]:
        for word in _MAILBOX.finditer(text) if self._stand_ins else ():
            # One such as `orders` is also a word, so it counts only as a quoted value.
            quoted = re.fullmatch(r"(['\"])\w+\1[^:]?", text[max(word.start() - 1, 0) : word.end() + 2])
            if (made := self._stand_ins.get(word[0].casefold())) and (quoted or not word[0].isalpha()):
                yield *word.span(), made


class KnownValues:
    """Addresses, phone and card numbers, and private values. A town counts only where it is part of an address."""

    def __init__(self, made: StandIns) -> None:
        self._made = made
        self._kinds: dict[str, str] = {}
        self._heads: set[str] = set()
        self._longest = 0
        self._numbers: set[Decimal] = set()
        self._towns: set[str] = set()

    def add(self, value: str, kind: str) -> None:
        key = plain(value)
        if kind == "town":
            self._towns |= {value.strip().lower()} if len(key) > 1 else set()
            return
        if len(key) < 3 or key in EVERYDAY_WORDS or (kind in ("phone", "card") and sum(map(str.isdigit, key)) < 7):
            return
        if kind == "private" and _NUMBER.fullmatch(value.lstrip("-$€£")):
            self._numbers.add(Decimal(value.lstrip("-$€£").replace(",", "")))
            if len(key) < 7 or "." in value:
                return
        # A phone number is also written without its dialling codes.
        for spelling in {key, key[-10:], key[-7:], f"0{key[-10:]}", f"0{key[-9:]}"} if kind == "phone" else {key}:
            self._kinds.setdefault(spelling, kind)
            self._heads.update(spelling[:length] for length in range(1, _HEAD + 1))
            self._longest = max(self._longest, len(spelling))

    def is_private_number(self, text: str) -> bool:
        return abs(Decimal(text)) in self._numbers or self._kinds.get(text) in ("phone", "card")

    def spans(self, text: str) -> Iterator[Span]:
        for number in _NUMBER.finditer(text) if self._numbers else ():
            if (value := Decimal(number[0].replace(",", ""))) in self._numbers:
                digits = self._made.shaped(f"{value.normalize():f}")
                yield *number.span(), in_place(number[0], plain(digits).ljust(len(number[0]), "0"))
        words = list(_WORD.finditer(text)) if self._kinds else []
        addresses = []
        for index, first in enumerate(words):
            key, found = "", []
            for place in range(index, len(words)):
                key += plain(words[place][0])
                if key[:_HEAD] not in self._heads or len(key) > self._longest:
                    break
                is_short = key.isdigit() and len(key) < 9
                if key in self._kinds and not (is_short and _is_amount(text, first.start(), words[place].end())):
                    found.append((words[place].end(), self._kinds[key]))
            for end, kind in reversed(found):
                yield first.start(), end, self._stand_in(text[first.start() : end], kind)
                if kind == "address":
                    addresses.append((first.start(), end))
        if self._towns:
            yield from self._town_spans(text, addresses)

    def _town_spans(self, text: str, addresses: list[tuple[int, int]]) -> Iterator[Span]:
        starts = {start for start, _ in addresses}
        after_street = {gap.end() for _, end in addresses if (gap := _TO_TOWN.match(text, end))}
        towns = "|".join(map(re.escape, sorted(self._towns, key=len, reverse=True)))
        for town in re.finditer(rf"(?<!\w)(?:{towns})(?!\w)", text, re.IGNORECASE):
            before, gap = text[max(town.start() - 30, 0) : town.start()].lower(), _TO_POSTCODE.match(text, town.end())
            said = _SAID_HOME.search(before) and not NOBODYS_HOME.search(before.rpartition("\n")[2])
            if said or town.start() in after_street or (gap and gap.end() in starts):
                yield *town.span(), self._made.shaped(town[0])

    def _stand_in(self, written: str, kind: str) -> str:
        if kind == "phone":
            return self._made.phone(written)
        if kind == "card" and plain(written).isdecimal():
            return self._made.card(written)
        made = self._made.shaped(written)
        for word in _ADDRESS_WORDS.finditer(written) if kind == "address" else ():
            made = made[: word.start()] + word[0] + made[word.end() :]
        return made


def _is_amount(text: str, start: int, end: int) -> bool:
    """Whether digits that spell a postcode are 787.50 or $78750 instead, or the end of an id such as ORD-78750."""
    before, written = text[max(start - 2, 0) : start], text[start:end]
    return bool(
        re.search(r"(?:[$€£#]|\d[.,]|[A-Z][-_])$", before)
        or re.fullmatch(r"[\d,]+[.,]\d+", written)
        or re.match(r"\.\d", text[end : end + 2])
    )
