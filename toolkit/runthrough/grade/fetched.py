"""Which passages a tool's result holds: by their ids, their text, or their document's id."""

import json
import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import polars as pl

from runthrough.spec.questions import bare_words

_RUN = 6
_PART = 0.3
_LABEL_WORDS = 25


class Hit(NamedTuple):
    """One item of a result. `names` are the passages and documents that it is known to hold."""

    names: frozenset[str]
    words: str


class Corpus:
    def __init__(self, passages: pl.DataFrame) -> None:
        self._document_of: dict[str, str] = {}
        self._inside: dict[str, list[str]] = defaultdict(list)
        self._words: dict[str, str] = {}
        self._by_start: dict[tuple[str, ...], list[str]] = defaultdict(list)
        self.hits = lru_cache(maxsize=4096)(self._hits)
        for name, document, text in passages.select("passage_id", "document_id", "text").iter_rows():
            self._document_of[name] = document
            self._inside[document].append(name)
            self._words[name] = bare_words(re.sub(r"\A(?:#+ .*\n+)+", "", text))
            if len(start := tuple(self._words[name].split()[:_RUN])) == _RUN:
                self._by_start[start].append(name)

    def __contains__(self, name: str) -> bool:
        return name in self._document_of or name in self._inside

    def partly_in(self, name: str, hit: Hit) -> bool:
        """Whether an item holds some of this passage or document, as another way of splitting it would give."""
        theirs = set(_runs(hit.words))
        for words in (self._words[passage] for passage in self._inside.get(name, [name])):
            own = set(_runs(words))
            if words in hit.words or len(own & theirs) >= max(1, _PART * min(len(own), len(theirs))):
                return True
        return False

    def _hits(self, result: str) -> list[Hit]:
        """The items of a result, in order."""
        return [hit for item in _items(json.loads(result)) for hit in self._read(list(_strings(item)))]

    def _read(self, strings: list[str]) -> list[Hit]:
        if named := [text for text in dict.fromkeys(strings) if text in self._document_of]:
            return [Hit(frozenset([name, self._document_of[name]]), "") for name in named]
        words, documents = bare_words(" ".join(strings)), [text for text in strings if text in self._inside]
        starting = (name for run in dict.fromkeys(_runs(words)) for name in self._by_start.get(run, ()))
        quoted = [name for name in starting if self._words[name] in words]
        if documents:
            quoted = [name for name in quoted if self._document_of[name] in documents]
            if len(words.split()) <= _LABEL_WORDS and not quoted:
                # Only a label, so nothing says which part of the document it stands for.
                inside = self._inside[documents[0]]
                whole = inside if len(inside) == 1 else []
                return [Hit(frozenset([documents[0], *whole]), " ".join(self._words[name] for name in inside))]
        # Passages with the same text hold the same answer, and are one item.
        alike: dict[str, list[str]] = defaultdict(list)
        for name in quoted:
            alike[self._words[name]] += [name, self._document_of[name]]
            words = words.replace(self._words[name], " ")
        return [Hit(frozenset(names), words) for names in alike.values()] or [Hit(frozenset(), words)]


def _items(value: Any) -> list[Any]:
    """A list's items, bare or in an envelope. Anything else is one item."""
    largest = max(value.values(), key=lambda each: len(str(each)), default=None) if isinstance(value, dict) else value
    return largest if isinstance(largest, list) else [value]


def _strings(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from _strings(each)
    elif type(value) in (str, int):
        yield str(value)


def _runs(words: str) -> Iterator[tuple[str, ...]]:
    split = words.split()
    return zip(*(split[start:] for start in range(_RUN)), strict=False)
