"""A report's page as a PDF."""

import io
import re
import subprocess
import sys
import unicodedata
from pathlib import Path
from typing import Any

import pypdfium2  # type: ignore[import-untyped]
from bs4 import BeautifulSoup
from markupsafe import escape
lazy from pypdf import PdfWriter

from runthrough.errors import InputError
from runthrough.present.words import some
from runthrough.progress import notice

_PRINTER = Path(__file__).with_name("printer.py")
_WHOLE_WORDS = ".rt, .rt * { overflow-wrap: normal !important; } .rt .long { overflow-wrap: anywhere !important; }"
_RADICAL = re.compile("[\u2e80-\u2fdf]")
_LONG_WORD = re.compile(r"([!-~]{32,}|\S{60,})")


def as_pdf(page: str) -> bytes:
    """If some character has no font on this machine, both the PDF and the terminal say so."""
    soup = BeautifulSoup(page, "lxml")
    _fit_for_paper(soup)
    read = _read_back(soup.get_text())
    if missing := [sign for sign, back in read.items() if "\ufffd" in back]:
        names = some([f"U+{ord(each):04X} {unicodedata.name(each, '')}".strip() for each in missing], most=4)
        lack = f"Some characters are printed as boxes, since the machine that made this PDF has no font for: {names}."
        notice(f"Warning: {lack} Install one, such as Noto, and report again.")
        for main in soup.select("main"):
            main.insert(0, BeautifulSoup(f'<p class="warning">{lack} The HTML report has them.</p>', "html.parser"))
    twins = {back: sign for sign, back in read.items() if back not in read and _RADICAL.fullmatch(back)}
    return _respelled(_printed(str(soup)), twins) if twins else _printed(str(soup))


def _fit_for_paper(soup: BeautifulSoup) -> None:
    # A fold cannot be opened on paper, so each is either printed whole or left out.
    for unprinted in soup.select("script, nav, details.example:not([open])"):
        unprinted.decompose()
    for fold in soup.select("details"):
        fold["open"] = ""
    for block in soup.select("h2 + .sign-off"):
        block.wrap(soup.new_tag("div", attrs={"class": "lead"})).insert(0, block.find_all_previous("h2", limit=1)[0])
    # The renderer would break any word at the end of a line, so only one that may not fit on a line is let to.
    for head in soup.select("head"):
        head.append(soup.new_tag("style", string=_WHOLE_WORDS))
    for text in soup.find_all(string=_LONG_WORD):
        if not text.find_parent(["head", "style", "svg"]):
            parts = enumerate(_LONG_WORD.split(str(text)))
            text.replace_with(
                *(soup.new_tag("span", string=s, attrs={"class": "long"}) if n % 2 else s for n, s in parts)
            )


def _printed(page: str) -> bytes:
    done = subprocess.run([sys.executable, "-P", str(_PRINTER)], input=page.encode(), capture_output=True, check=False)
    if done.returncode:
        why = done.stderr.decode(errors="replace").strip().rpartition("\n")[2] or f"exit code {done.returncode}"
        raise InputError(f"the PDF could not be made ({why}). Write the report as HTML, and print that from a browser.")
    return done.stdout


def _read_back(text: str) -> dict[str, str]:
    """Each sign, as it reads back when printed alone. One that no font has comes back as the replacement character."""
    signs = sorted(each for each in set(text) - {"\ufffd"} if each > "~" and unicodedata.category(each)[0] in "LNPS")
    lines = "".join(f"<p>|{escape(each)}</p>" for each in signs)
    sample = f"<head></head><body style='font-family: sans-serif, \"Noto Sans CJK JP\"'>{lines}"
    with pypdfium2.PdfDocument(_printed(sample)) as document:
        read = "".join(page.get_textpage().get_text_range() for page in document)
    return dict(zip(signs, map(str.strip, read.split("|")[1:]), strict=False))


def _respelled(pdf: bytes, twins: dict[str, str]) -> bytes:
    """A Chinese character that shares its shape with a radical is recorded as that, so no search would find it."""
    codes = {f"{ord(twin):04x}".encode(): sign.encode("utf-16-be").hex().encode() for twin, sign in twins.items()}
    writer, stream = PdfWriter(clone_from=io.BytesIO(pdf)), io.BytesIO()
    pages: list[Any] = list(writer.pages)
    fonts = (font.get_object() for page in pages for font in page["/Resources"].get("/Font", {}).values())
    for table in (font["/ToUnicode"] for font in fonts if "/ToUnicode" in font):
        table.set_data(re.sub(rb"(?<=> <)\w{4}(?=>)", lambda code: codes.get(code[0], code[0]), table.get_data()))
    writer.write(stream)
    return stream.getvalue()
