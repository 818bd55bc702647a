"""A PDF's text as Markdown. A PDF holds only lines, so paragraphs and headings are told by their spacing and size."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import pairwise
from statistics import median, median_low
from typing import Any, NamedTuple

import pypdfium2  # type: ignore[import-untyped]

from runthrough.errors import InputError
from runthrough.progress import notice

MAX_PAGES = 2000
_BULLET = re.compile(r"[•◦▪●○■\uf0b7\uf0a7]\s*|[-–*]\s+")
_NUMBERED = re.compile(r"\(?(\d{1,3}|[a-z])[.)]\s")
_PAGE_NUMBER = re.compile(r"(?i)\W*(page\s*)?\d+(\s*(of|/)\s*\d+)?\W*")
_ENDED = re.compile(r"""[.!?:]["'”’)]*$""")
_HYPHEN = "\ufffe"  # what PDFium puts for a hyphen at the end of a line


class _Line(NamedTuple):
    text: str
    top: float
    height: float
    last_top: float


def pdf_text(data: bytes, label: str) -> str:
    try:
        with pypdfium2.PdfDocument(data) as document:
            if len(document) > MAX_PAGES:
                raise InputError(f"{label}: the file is over the limit of {MAX_PAGES:,} pages. Split it.")
            pages = [list(_lines(page.get_textpage())) for page in document]
    except pypdfium2.PdfiumError as error:
        raise InputError(f"{label}: this is not a readable PDF, or it needs a password ({error})") from None
    if not any(pages):
        raise InputError(f"{label}: the PDF holds no text, as in a scan. Run OCR on it, or use the original.")
    if blank := [str(number) for number, lines in enumerate(pages, 1) if not lines]:
        notice(f"Warning: {label} has no text on page {', '.join(blank)}. What a scan or picture says is not read.")
    return _rejoined("\n\n".join(_blocks(_without_margins(pages)))) + "\n"


def _lines(page: Any) -> Iterator[_Line]:
    text = "".join(chr(pypdfium2.raw.FPDFText_GetUnicode(page, index)) for index in range(page.count_chars()))
    for line in re.finditer(r"\S(?:[^\r\n]*\S)?", text):
        letter = re.search(r"[^\W_]", line[0])
        _, bottom, _, top = page.get_charbox(line.start() + (letter.start() if letter else 0), loose=True)
        words = line[0].replace("\x02", _HYPHEN).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        yield _Line(words, top, top - bottom, page.get_charbox(line.end() - 1, loose=True)[3])


def _without_margins(pages: list[list[_Line]]) -> list[list[_Line]]:
    """Without page numbers, and with a header or footer that most pages repeat kept only where it first stands."""

    def shape(line: _Line) -> tuple[str, int]:
        return re.sub(r"(?i)\bpage \d+|\d+ ?(/|of) ?\d+$", "", line.text), round(line.top)

    repeats = Counter(each for lines in pages for each in {shape(line) for line in (*lines[:2], *lines[-2:])})
    kept: list[list[_Line]] = []
    for lines in pages:
        edges = [line for line in (*lines[:2], *lines[-2:]) if repeats[shape(line)] > max(1, len(pages) / 2)]
        numbers = [line for line in (*lines[:1], *lines[-1:]) if _PAGE_NUMBER.fullmatch(line.text)]
        body = [line for line in lines if line not in (*edges, *numbers)]
        kept.append(body if kept else [*dict.fromkeys(line for line in edges if line not in numbers), *body])
    return kept


def _blocks(pages: list[list[_Line]]) -> list[str]:
    if not any(pages):
        return []
    body = median(line.height for lines in pages for line in lines for _ in line.text)
    drops = [a.last_top - b.top for lines in pages for a, b in pairwise(lines)]
    leading = min(median_low([drop for drop in drops if drop > body / 2] or [body]), 1.6 * body)
    widths = sorted(len(line.text) for lines in pages for line in lines for _ in line.text)
    full = widths[len(widths) * 3 // 4]
    blocks: list[str] = []
    for number, lines in enumerate(pages, 1):
        own: list[str] = []
        for previous, line in zip([None, *lines], lines, strict=False):
            large, bullet = line.height > 1.12 * body, _BULLET.match(line.text)
            if (
                previous
                and not (bullet or _NUMBERED.match(line.text))
                # Bullets that are drawn, and a table's rows, leave no mark but a line that stops short.
                and not (line.text[0].isupper() and len(previous.text) + len(line.text.split()[0]) < 0.8 * full)
                and abs(line.height - previous.height) < 0.1 * body
                and 0 < previous.last_top - line.top <= 1.15 * leading * max(1, line.height / body)
            ):
                own[-1] += f" {line.text}"
            else:
                own.append(f"- {line.text[bullet.end() :]}" if bullet else f"{'## ' * large}{line.text}")
        if own and blocks and not _ENDED.search(blocks[-1]) and not own[0].startswith(("#", "- ")):
            last = blocks[-1]
            if not last.startswith(("#", "<!--")):  # a sentence runs on from the page before
                rest, *after = re.split(r"(?<=[.!?])\s+(?=[A-Z])", own[0], maxsplit=1)
                blocks[-1], own[:1] = f"{last} {rest}", after
        blocks += [f"<!-- page {number} -->", *own]
    return blocks


def _rejoined(text: str) -> str:
    """A word that was cut at a line's end keeps its hyphen, unless the document also spells it without."""
    words = set(re.findall(r"\w+", text.lower()))
    return re.sub(
        rf"(\w*){_HYPHEN} ?(\w*)",
        lambda cut: f"{cut[1]}{'' if (cut[1] + cut[2]).lower() in words else '-'}{cut[2]}",
        text,
    )
