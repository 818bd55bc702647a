"""A report's page as a PDF."""

import io
import unicodedata

import noto_cjk_sans_jp_regular as cjk  # type: ignore[import-untyped]
import plutoprint
import pypdfium2  # type: ignore[import-untyped]
from bs4 import BeautifulSoup
from markupsafe import escape

from runthrough.present.words import some
from runthrough.progress import notice

_FONT = "font:cjk"
_FONT_FACE = f'<style>@font-face {{ font-family: "Noto Sans CJK JP"; src: url("{_FONT}"); }}</style>'


class _OnlyTheFont(plutoprint.ResourceFetcher):
    """Left alone, the renderer would read any file or address that the page names."""

    def fetch_url(self, url: str) -> plutoprint.ResourceData:
        return plutoprint.ResourceData(cjk.FONT_PATH.read_bytes() if url == _FONT else b"")


def as_pdf(page: str) -> bytes:
    """If some character has no font on this machine, both the PDF and the terminal say so."""
    soup = BeautifulSoup(page, "lxml")
    # A fold cannot be opened on paper, so each is either printed whole or left out.
    for unprinted in soup.select("script, nav, details.example:not([open])"):
        unprinted.decompose()
    if missing := _without_a_font(soup.get_text()):
        names = some([f"U+{ord(each):04X} {unicodedata.name(each, '')}".strip() for each in missing], most=4)
        lack = f"Some characters are printed as boxes, since the machine that made this PDF has no font for: {names}."
        notice(f"Warning: {lack} Install one, such as Noto, and report again.")
        for main in soup.select("main"):
            main.insert(0, BeautifulSoup(f'<p class="warning">{lack} The HTML report has them.</p>', "html.parser"))
    return _printed(str(soup))


def _printed(page: str) -> bytes:
    book, stream = plutoprint.Book(plutoprint.PAGE_SIZE_A4), io.BytesIO()
    book.custom_resource_fetcher = _OnlyTheFont()
    book.load_html(page.replace("</head>", f"{_FONT_FACE}</head>", 1), base_url="report://page/")
    book.write_to_pdf_stream(stream)
    return stream.getvalue()


def _without_a_font(text: str) -> list[str]:
    """Each is printed alone and read back. One that no font has comes back as the replacement character."""
    signs = sorted(each for each in set(text) - {"\ufffd"} if each > "~" and unicodedata.category(each)[0] in "LNPS")
    lines = "".join(f"<p>|{escape(each)}</p>" for each in signs)
    sample = f"<head></head><body style='font-family: sans-serif, \"Noto Sans CJK JP\"'>{lines}"
    with pypdfium2.PdfDocument(_printed(sample)) as document:
        read = "".join(page.get_textpage().get_text_range() for page in document)
    return [sign for sign, back in zip(signs, read.split("|")[1:], strict=False) if "\ufffd" in back]
