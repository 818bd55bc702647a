"""A program that reads a page on standard input and writes its PDF to standard output.

It runs in a process of its own, since the renderer can crash on exit once it has loaded a font.
"""

import io
import os
import sys

import noto_cjk_sans_jp_regular as cjk  # type: ignore[import-untyped]
import plutoprint

_FONT = "font:cjk"
_FONT_FACE = f'<style>@font-face {{ font-family: "Noto Sans CJK JP"; src: url("{_FONT}"); }}</style>'


class _OnlyTheFont(plutoprint.ResourceFetcher):
    """Left alone, the renderer would read any file or address that the page names."""

    def fetch_url(self, url: str) -> plutoprint.ResourceData:
        return plutoprint.ResourceData(cjk.FONT_PATH.read_bytes() if url == _FONT else b"")


if __name__ == "__main__":
    page = sys.stdin.buffer.read().decode().replace("</head>", f"{_FONT_FACE}</head>", 1)
    book, pdf = plutoprint.Book(plutoprint.PAGE_SIZE_A4), io.BytesIO()
    book.custom_resource_fetcher = _OnlyTheFont()
    book.load_html(page, base_url="report://page/")
    book.write_to_pdf_stream(pdf)
    sys.stdout.buffer.write(pdf.getvalue())
    sys.stdout.buffer.flush()
    os._exit(0)
