"""Finding a value in a message, whole and in any usual spelling."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from datetime import date
from decimal import Decimal
from functools import lru_cache
from typing import Any

_UNITS = "zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen sixteen"
_WORDS = {word: n for n, word in enumerate(f"{_UNITS} seventeen eighteen nineteen".split())}
_WORDS |= {
    word: n * 10
    for n, word in enumerate(["twenty", "thirty", "forty", "fifty", "sixty", "seventy", "eighty", "ninety"], 2)
}
_SCALES = {"hundred": 100, "thousand": 1000, "grand": 1000, "k": 1000, "million": 10**6}
_MONTHS = "january february march april may june july august september october november december"
_CURRENCY = "usd|eur|gbp|cad|aud|chf|inr|jpy|rs|kr|ish|dollars?|euros?|pounds?|bucks"

_WORD = "|".join(sorted(_WORDS, key=len, reverse=True))
_SCALE = "hundred|thousand|grand|million"
_IN_WORDS = re.compile(rf"\b(?:{_WORD}|a(?= (?:{_SCALE})\b))(?:[ -](?:and (?<=[dn] and ))?(?:{_WORD}|{_SCALE}))*\b")
_IN_DIGITS = re.compile(
    rf"""(?:(?<![a-z\d])(?<![a-z]-)(?<!\d[.,])|(?<=usd|eur|gbp|cad|aud|chf|inr|jpy)|(?<=\brs|\bkr))
    (?P<digits>\d+(?:[.,']\d+)*|(?<!\.)\.\d+)(?![.,']?\d)
    (?:\s?(?P<scale>k|{_SCALE})\b|(?=(?:{_CURRENCY})\b)|(?![a-z]))""",
    re.VERBOSE,
)
_SPACED = re.compile(r"(?<![\d.,])\d{1,3}(?: \d{3})+(?!\d)")
_DATE_OR_TIME = re.compile(r"\b\d{1,4}([-/])\d\d?\1\d{1,4}\b|\b\d\d?:\d\d(:\d\d)?\b")
_NEGATIVE = re.compile(r"(?<![\w-])-[$€£]?\d[\d.,]*")
_CENTS = re.compile(rf"(\d+)(?: (?:{_CURRENCY}))?(?: and| point)? (\d\d?)\b( cents?)?")
_NUMBER = re.compile(r"\s*[$€£]?-?(0|[1-9]\d*|[1-9]\d{0,2}(,\d{3})+)(\.\d+)?([eE][-+]?\d\d?)?\s*")
_UNSEEN = "*`\u200b\u200c\u200d\ufeff" + "".join(map(chr, range(0x300, 0x370)))  # with the accents of Latin letters
_QUOTES = str.maketrans("‘’“”−", "''\"\"-", _UNSEEN) | str.maketrans({"–": " - ", "—": " - "})


def fold(text: str) -> str:
    """Text without the differences that a reader passes over: case, accents, spacing, curly quotes and emphasis."""
    return " ".join(unicodedata.normalize("NFKD", text).translate(_QUOTES).casefold().split())


def as_number(value: object) -> Decimal | None:
    """The value as a number, unless it is text that is a code, such as `007`."""
    text = str(value)
    return abs(Decimal(re.sub(r"[$€£,\s]", "", text))) if _NUMBER.fullmatch(text) else None


class Values:
    """Values to look for in text after text. A text gives one only whole: 1215 is in "$1,215.00", not in "912150"."""

    def __init__(self, values: Iterable[Any]) -> None:
        self._values = list(values)
        self._by_number: dict[Decimal, list[int]] = {}
        self._patterns: list[tuple[int, re.Pattern[str]]] = []
        for index, value in enumerate(self._values):
            if (number := as_number(value)) is not None:
                self._by_number.setdefault(number, []).append(index)
            # Long numbers are also read out in groups, as account and phone numbers are.
            if number is None or len(str(value)) > 6:
                self._patterns.append((index, _pattern(str(value))))

    def given_in(self, text: str) -> list[Any]:
        """In their own order."""
        numbers, folded = _numbers(text) if self._by_number else (), fold(text) if self._patterns else ""
        found = {index for number in numbers for index in self._by_number.get(number, ())}
        found.update(index for index, pattern in self._patterns if pattern.search(folded))
        return [self._values[index] for index in sorted(found)]


def gives(text: str, value: object) -> bool:
    return bool(Values([value]).given_in(text))


def says(text: str, phrase: str) -> bool:
    """Whether the text holds the phrase, ignoring case, with numbers compared by value.

    A phrase starts where a word does, so "ineligible" is not "eligible". A long last word may go on: "refunded".
    """
    if (number := as_number(phrase)) is not None:
        negative = _NEGATIVE.findall(fold(text))
        return number in _numbers(" ".join(negative) if "-" in phrase[:2] else _NEGATIVE.sub(" ", fold(text)))
    return any(_phrase(spelt(phrase)).search(spelt(text)) for spelt in (fold, _by_value))


@lru_cache(maxsize=4096)
def _phrase(phrase: str) -> re.Pattern[str]:
    start = r"(?<![a-z\d])(?<!\d[.,])" if re.match(r"[a-z\d]", phrase) else ""
    end = r"(?![a-z]|[.,]?\d)" if re.search(r"(\d|\b[a-z]{1,3})$", phrase) else ""
    return re.compile(start + re.escape(phrase) + end)


@lru_cache(maxsize=65536)
def _by_value(text: str) -> str:
    def marked(number: re.Match[str]) -> str:
        value = None if re.match(r"0\d", number[0]) else next(_readings(number), None)
        return f"⟦{number[0] if value is None else format(value.normalize(), 'f')}⟧"

    return _IN_DIGITS.sub(marked, _IN_WORDS.sub(_words_as_digits, fold(text)))


@lru_cache(maxsize=65536)
def _numbers(text: str) -> frozenset[Decimal]:
    """Every value that a number in the text could be read as."""
    text = _DATE_OR_TIME.sub(" ", fold(text))
    # Alone, "one" is seldom a number: "that one".
    spoken = _IN_WORDS.sub(lambda words: words[0] if words[0] == "one" else _words_as_digits(words), text)
    text = _SPACED.sub(lambda number: number[0].replace(" ", ""), spoken)
    found = set()
    for number in _IN_DIGITS.finditer(text):
        for value in _readings(number):
            found |= (
                {value, value / 100} if re.match(r" ?(%|per ?cent)", text[number.end() : number.end() + 9]) else {value}
            )
    for pair in _CENTS.finditer(text):
        found |= {Decimal(f"{pair[1]}.{pair[2].zfill(2) if pair[3] else pair[2]}"), Decimal(pair[1] + pair[2].zfill(2))}
    return frozenset(found)


def _readings(number: re.Match[str]) -> Iterator[Decimal]:
    """The values of digits with separators, the likeliest first."""
    digits, scale = number["digits"].replace("'", ""), _SCALES.get(number["scale"], 1)
    if re.fullmatch(r"(\d*|\d{1,3}(,\d{2,3})*,\d{3})(\.\d+)?", digits):
        yield Decimal(digits.replace(",", "")) * scale
    if re.fullmatch(r"\d+,\d\d?|[1-9]\d{0,2}(\.\d{3})+(,\d+)?", digits):
        yield Decimal(digits.replace(".", "").replace(",", ".")) * scale
    if re.fullmatch(r"\d{4,}(,\d{3,})+|\d+(,\d+)*,\d{4,}", digits):  # no way of grouping digits, so a list
        yield from map(Decimal, digits.split(","))


def _words_as_digits(words: re.Match[str]) -> str:
    """Number words as digits. Words that do not add up to one number, as in "seventeen fifty", give several."""
    numbers, total, group = [], 0, None
    for word in re.findall(r"\w+", words[0].replace(" and ", " ")):
        if word in _SCALES:
            scaled = (group or 1) * _SCALES[word]
            total, group = (total, scaled) if word == "hundred" else (total + scaled, None)
            continue
        value = _WORDS.get(word, 1)
        if group is not None and (group == 0 or group % (10 if value < 10 and group != 10 else 100)):
            numbers.append(total + group)
            total, group = 0, None
        group = (group or 0) + value
    return " ".join(map(str, [*numbers, total + (group or 0)]))


@lru_cache(maxsize=4096)
def _pattern(value: str) -> re.Pattern[str]:
    spellings = [r"[\W_]{0,3}".join(re.findall(r"[^\W_]", fold(value))) or "(?!)"]
    if re.match(r"\d{4}-\d\d-\d\d($|[ T])", value):
        try:
            spellings += _date_spellings(date.fromisoformat(value[:10]))
        except ValueError:
            spellings += [re.escape(value[:10])]
    # Scripts that put no spaces between words have no word edges to look for.
    return re.compile(rf"(?<![a-z\d])(?:{'|'.join(spellings)})(?![a-z\d])")


def _date_spellings(when: date) -> list[str]:
    name = _MONTHS.split()[when.month - 1]
    day, month, year = rf"0?{when.day}", rf"0?{when.month}", rf"(?:{when.year // 100})?{when.year % 100:02}"
    named, nth = rf"(?:{name}|{name[:3]}t?\.?)", rf"{day}(?:st|nd|rd|th)?"
    in_words = rf"(?:{named} (?:the )?{nth}|{nth}[ -](?:of )?{named})(?!,?[ -](?!{when.year})\d{{4}})"
    return [in_words, *("[-/.]".join(order) for order in ([day, month, year], [month, day, year], [year, month, day]))]
