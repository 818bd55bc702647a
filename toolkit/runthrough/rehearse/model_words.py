"""Telling when one text quotes another, whatever its case, spacing and punctuation."""

import re
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

# Chinese and Japanese have no spaces, so each character is a word. The first branch skips JSON's "\n".
_WORD = re.compile(r"\\[nrt]|([\u3040-\u9fff]|[^\W_\u3040-\u9fff]+)")
_BREAK = re.compile(r"[.!?;:](?:\s|$)|[\u3002\uff01\uff1f|]|\n\s*(?:\n|[-*#>]|\d+[.)])|(?<=[*:])\n")
_FEWEST_WORDS = 4  # fewer are headings and stock phrases, which any text may share

Words = tuple[str, ...]


def words(text: str) -> Words:
    return tuple(word.casefold() for word in _WORD.findall(text) if word)


def sentences(text: str) -> set[Words]:
    """Its sentences and clauses that are long enough to be told from chance."""
    return {found for found in map(words, _BREAK.split(text)) if len(found) >= _FEWEST_WORDS}


class Quotes:
    """Finds the sentences of some documents in other text."""

    def __init__(self, documents: Iterable[str]) -> None:
        self._by_start: dict[Words, list[Words]] = defaultdict(list)
        for sentence in sorted({each for text in documents for each in sentences(text)}, key=len, reverse=True):
            self._by_start[sentence[:_FEWEST_WORDS]].append(sentence)

    def spans(self, text: str) -> list[tuple[int, int]]:
        matches = [match for match in _WORD.finditer(text) if match[1]]
        said = tuple(match[1].casefold() for match in matches)
        found, at = [], 0
        while at < len(said):
            candidates = self._by_start.get(said[at : at + _FEWEST_WORDS], ())
            length = next((len(each) for each in candidates if said[at : at + len(each)] == each), 0)
            if length:
                found.append((matches[at].start(), matches[at + length - 1].end()))
            at += length or 1
        return found

    def withhold(self, value: Any) -> Any:
        """A copy of any JSON value with those sentences taken out."""
        if isinstance(value, dict):
            return {key: self.withhold(each) for key, each in value.items()}
        if isinstance(value, list):
            return [self.withhold(each) for each in value]
        if not isinstance(value, str) or value.startswith("data:"):
            return value
        edges = [0, *(edge for span in self.spans(value) for edge in span), len(value)]
        return "[withheld]".join(value[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
