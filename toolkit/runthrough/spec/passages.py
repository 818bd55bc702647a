"""The knowledge documents as passages, whose ids outlast edits to the rest of their document."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator
from weakref import WeakKeyDictionary

import polars as pl

from runthrough.spec.folder import Spec
from runthrough.spec.knowledge_documents import KnowledgeDocument, knowledge_documents

LONGEST = 1500
_SHORTEST = 300
_HEADING_OR_FENCE = re.compile(r"^ {0,3}(?:(```|~~~)|#{1,6}[ \t]+(\S.*))", re.MULTILINE)
_COLUMNS = pl.Schema(dict.fromkeys(("passage_id", "document_id", "title", "heading", "file", "text"), pl.String))
_read: WeakKeyDictionary[Spec, pl.DataFrame] = WeakKeyDictionary()


def passages(spec: Spec) -> pl.DataFrame:
    """A row for each section, or each part of a long one: `passage_id`, `document_id`, `title`, `heading`, `file`
    and `text`. An id is `DOCUMENT#heading`, with the passage's first words where it has no heading of its own.
    """
    if spec not in _read:
        rows = [row for document in knowledge_documents(spec) for row in _passages_of(document)]
        _read[spec] = pl.DataFrame(rows, schema=_COLUMNS, orient="row")
    return _read[spec]


def _passages_of(document: KnowledgeDocument) -> Iterator[tuple[str, ...]]:
    used = Counter[str]()
    for heading, body in _sections(document.text):
        for index, text in enumerate(_parts(body)):
            words = unicodedata.normalize("NFC", heading if heading and not index else text[:200])
            name = "-".join(re.findall(r"[^\W_]+", words.lower())[:6])[:60]
            used[name] += 1
            name += f"~{used[name]}" if used[name] > 1 else ""
            yield f"{document.id}#{name}", document.id, document.title, heading, document.file, text


def _sections(text: str) -> Iterator[tuple[str, str]]:
    """A heading with nothing under it may say something itself, so it stays with the next section's text."""
    heading, start, body, fence = "", 0, 0, None
    for mark in _HEADING_OR_FENCE.finditer(text):
        if mark[1]:
            fence = None if fence == mark[1] else fence or mark[1]
        elif fence is None:
            if text[body : mark.start()].strip():
                yield heading, text[start : mark.start()].strip()
                start = mark.start()
            heading, body = mark[2].rstrip("# \t"), mark.end()
    if text[start:].strip():
        yield heading, text[start:].strip()


def _parts(section: str) -> Iterator[str]:
    """Cut at paragraphs, not at even lengths, so that a new paragraph does not move every later cut."""
    if len(section) <= LONGEST:
        yield section
        return
    held = ""
    for paragraph in re.split(r"\n\s*\n", section):
        held = f"{held}\n\n{paragraph}".strip()
        start = 0
        while len(held) - start > LONGEST:
            ends = (held.rfind(end, start + _SHORTEST, start + LONGEST) + 1 for end in ("\n", ". ", " "))
            cut = next(filter(None, ends), start + LONGEST)
            yield held[start:cut].strip()
            start = cut
        held = held[start:].strip()
        if len(held) >= _SHORTEST:
            yield held
            held = ""
    if held:
        yield held
