"""A procedure document as sentences, and finding a quote in it."""

import re
import unicodedata
from bisect import bisect_right
from collections.abc import Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from itertools import accumulate, groupby, pairwise

from markdown_it import MarkdownIt

from runthrough.errors import InputError

MAX_DEPTH = 40

_UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff"
_WORD = re.compile(rf"[{_UNSPACED}]|[^\W_{_UNSPACED}]+(?:[.,]\d+)*|[<>=≤≥$€£%]")
_SENTENCE_END = re.compile(r"""[.!?]["'”’)\]*_]*\s+(?=["'“‘(\[*_$€£]*(\w))|[\u3002\uff01\uff1f]\s*""")
_NO_END = re.compile(r"(?i)(^[\d.]+|^[a-z]|\b(e\.g|i\.e|u\.s|mrs?|ms|dr|st|vs|approx|incl|inc|ltd|co|z\.b))$")
_ITEM = re.compile(r"\(?(?:[a-z]|[ivx]{2,4}|\d{1,3})[.)]\s+[A-Z]|\(?[a-z]\)\s|\d+(?:\.\d+)+\.?\s+[A-Z]")
_ENDED = re.compile(r"""[.!?:]["'”’)\]*_]*$""")
_NARROWEST = 50
_COMMENT = re.compile(r"<!--.{0,2000}?-->", re.DOTALL)
_PAGE = re.compile(r"<!-- page (\d{1,6}) -->")


@dataclass(frozen=True)
class Sentence:
    """`line` is where its paragraph starts, and `page` where it does in a PDF. A heading needs no rule."""

    text: str
    line: int
    heading: bool = False
    page: int | None = None


class Document:
    """Quotes match word for word, whatever the line wraps, emphasis and kind of quotation marks."""

    def __init__(self, text: str) -> None:
        self.sentences = list(_sentences(text))
        words = [_words(sentence.text) for sentence in self.sentences]
        self._text = " " + "".join(words)
        self._starts = [0, *accumulate(map(len, words))]

    def find(self, quote: str) -> dict[int, range]:
        """For each sentence that the quote's first occurrence touches, by index, which of its words are quoted."""
        wanted = _words(quote)
        start = self._text.find(f" {wanted}") if wanted else -1
        if start < 0:
            return {}
        end, found = start + len(wanted), {}
        for index in range(bisect_right(self._starts, start) - 1, bisect_right(self._starts, end - 1)):
            begin = self._starts[index]
            first, last = (self._text.count(" ", begin + 1, max(at, begin) + 1) for at in (start, end))
            found[index] = range(first, last)
        return found

    def unquoted(self, index: int, quoted: set[int]) -> str:
        """The parts of a sentence outside these words, where they are long enough to say something."""
        text = self.sentences[index].text
        runs = groupby(enumerate(_WORD.finditer(text)), key=lambda word: word[0] in quoted)
        pieces = [[word for _, word in run] for is_quoted, run in runs if not is_quoted]
        return " … ".join(text[piece[0].start() : piece[-1].end()] for piece in pieces if len(piece) > 3)

    def quoted(self, index: int, words: range) -> str:
        """These words of a sentence, as it spells them."""
        text = self.sentences[index].text
        spans = [word.span() for word in _WORD.finditer(text)][words.start : words.stop]
        return text[spans[0][0] : spans[-1][1]] if spans else text

    def nearest(self, quote: str) -> str | None:
        return next(iter(get_close_matches(quote, [sentence.text for sentence in self.sentences], 1, 0.5)), None)


def _words(text: str) -> str:
    return "".join(f"{word} " for word in _WORD.findall(unicodedata.normalize("NFKC", _plain(text))))


def _plain(text: str) -> str:
    """Text without Markdown's links, emphasis and escapes."""
    text = re.sub(r"\\([!-/:-@\[\]_`{-~])", r"\1", text)
    text = re.sub(r"\[([^\[\]]+)\]\([^()\s]*\)", r"\1", text)
    return " ".join(re.sub(r"(\*\*|__|`|(?<!\w)\*(?=\S))(\S.{0,500}?)(?<=\S)\1", r"\2", " ".join(text.split())).split())


def _sentences(text: str) -> Iterator[Sentence]:
    line, heading, row, page = 1, False, None, None
    # A list takes two levels, and the parser drops whatever is past its own limit without a word.
    blocks = (
        MarkdownIt("commonmark", {"html": False, "maxNesting": 2 * MAX_DEPTH + 4}).enable("table").disable("inline")
    )
    for token in blocks.parse(text.replace("\xa0", " ")):  # as pasted from Word, it would hide a list or heading
        line = token.map[0] + 1 if token.map else line
        if token.level > 2 * MAX_DEPTH + 1:
            raise InputError(f"line {line} of a document is in lists or quotes more than {MAX_DEPTH} deep. Flatten it.")
        if token.type in ("heading_open", "heading_close", "thead_open", "thead_close"):
            heading = token.nesting == 1
        elif token.type == "inline" and (marker := _PAGE.fullmatch(token.content)):
            page = int(marker[1])
        elif token.type == "tr_open":
            row = list[str]()
        elif token.type == "tr_close" and row is not None:
            yield Sentence(" | ".join(row), line, heading, page)
            row = None
        elif row is not None and token.type == "inline":
            row.append(_plain(token.content))
        elif token.type in ("inline", "code_block", "fence"):
            for piece in re.split(r"\n\s*\n|^\s*[•◦▪]\s*", _COMMENT.sub("", token.content), flags=re.MULTILINE):
                for sentence in (each for lines in _statements(piece) for each in _split(_plain(lines))):
                    yield Sentence(sentence, line, heading and not sentence.endswith((".", "!")), page)


def _statements(paragraph: str) -> list[str]:
    """A paragraph, cut where a line ends because its writer did, and not because it was full.

    Left as one sentence, a list with no full stops would count as covered by a rule for any one of its lines.
    """
    lines = paragraph.strip().split("\n")
    is_prose, parts = _ENDED.search(lines[-1]), [[lines[0]]]
    for before, line in pairwise(lines):
        word = line.strip().partition(" ")[0].lstrip("*_")
        cut_short = before.endswith("  ") or not is_prose or len(before) + len(word) < _NARROWEST
        if _ITEM.match(line.strip()) or (cut_short and word[:1].isupper() and not before.rstrip().endswith(",")):
            parts.append([])
        parts[-1].append(line)
    return ["\n".join(part) for part in parts]


def _split(paragraph: str) -> Iterator[str]:
    start = 0
    for end in _SENTENCE_END.finditer(paragraph):
        before = paragraph[max(start, end.start() - 20) : end.start()]
        if not ((end[1] or "").islower() or _NO_END.search(before)):
            yield paragraph[start : end.end()].strip()
            start = end.end()
    if _WORD.search(paragraph, start):
        yield paragraph[start:].strip()
