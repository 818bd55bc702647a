"""A procedure or knowledge document as text: Markdown and text as they are; PDF, Word and HTML as Markdown."""

import io
import re
import zipfile
from functools import lru_cache
from pathlib import Path

lazy import mammoth  # type: ignore[import-untyped]
lazy from bs4 import BeautifulSoup
lazy from bs4.element import NavigableString
lazy from markdownify import MarkdownConverter

from runthrough.errors import InputError
from runthrough.spec.files import check_size, check_unpacked_size, read_text
lazy from runthrough.spec.pdf import pdf_text

MAX_MB = 20
MAX_UNPACKED_MB = 200
CONVERTED = (".pdf", ".docx", ".html", ".htm", ".xhtml")
_OTHER_FORMATS = (".doc", ".rtf", ".odt", ".pages", ".pptx", ".xlsx")


def read_document(path: Path, *, label: str) -> str:
    """The document's text. In a PDF's, a line `<!-- page N -->` comes before the sentences that start on that page."""
    kind = path.suffix.lower()
    if kind in _OTHER_FORMATS:
        raise InputError(f"{label}: a {kind} file cannot be read. Save it as Word (.docx), PDF, HTML or text.")
    if kind not in CONVERTED:
        return read_text(path, label=label, max_mb=MAX_MB)
    try:
        check_size(path, label=label, max_mb=MAX_MB)
        return _converted(path.read_bytes(), kind, label)
    except OSError as error:
        raise InputError(f"{label}: cannot read the file: {error.strerror}.") from None
    except RecursionError:
        raise InputError(f"{label}: the document is nested too deeply to read. Save it as text.") from None


@lru_cache(maxsize=16)
def _converted(data: bytes, kind: str, label: str) -> str:
    if kind == ".pdf":
        return pdf_text(data, label)
    return _markdown(_word_html(data, label) if kind == ".docx" else data)


def _word_html(data: bytes, label: str) -> str:
    try:
        check_unpacked_size(zipfile.ZipFile(io.BytesIO(data)), label=label, max_mb=MAX_UNPACKED_MB)
        return str(mammoth.convert_to_html(io.BytesIO(data), convert_image=lambda image: []).value)
    except InputError:
        raise
    except Exception as error:  # a damaged file surfaces as whatever the zip or XML reader raises
        raise InputError(f"{label}: this is not a readable Word file ({error}). Save it again as .docx.") from None


def _markdown(html: str | bytes) -> str:
    page = BeautifulSoup(html, "lxml")
    for unread in page(["title", "script", "style", "nav", "template", "del", "s", "strike"]):
        unread.decompose()
    for caption in page("summary"):
        caption.name = "p"
    # Markdown would take "# of bags" for a heading, which needs no rule, and "> 5 bags" for a quotation.
    for words in page.find_all(string=re.compile(r"^\s*[#>] ")):
        if type(words) is NavigableString and not words.find_parent(["pre", "code"]):
            words.replace_with(re.sub(r"[#>]", r"\\\g<0>", words, count=1))
    # A table's first row stays a sentence unless it is marked as a header, since it may state a requirement.
    converter = MarkdownConverter(
        heading_style="atx", escape_asterisks=False, escape_underscores=False, strip=["img"], sup_symbol="^"
    )
    return converter.convert_soup(page).strip() + "\n"
