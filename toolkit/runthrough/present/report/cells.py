"""A notebook's text and outputs as HTML that needs no other file."""

import base64
import mimetypes
from collections.abc import Mapping
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from markdown_it import MarkdownIt
from markupsafe import escape
lazy from bs4 import BeautifulSoup

from runthrough.errors import InputError
from runthrough.present.display import Html
from runthrough.present.report.engineer import Stage

MAX_IMAGE_MB = 5
_IMAGES = ("image/svg+xml", "image/png", "image/jpeg", "image/gif")


def cell_html(cell: Any, notebook: Path) -> str:
    """Code is not shown, nor what it wrote to standard error."""
    if cell.cell_type == "markdown":
        return _whole(_markdown(cell.source), notebook, cell.get("attachments", {}))
    return "".join(_output(output, notebook) for output in cell.get("outputs", []) if output.get("name") != "stderr")


def _output(output: Mapping[str, Any], notebook: Path) -> str:
    data = output.get("data", {})
    if markup := data.get("text/html"):
        # One of the product's own displays. The page styles it, and every value in it is text already.
        for before, after in (kind("\0")._repr_html_().split("\0") for kind in (Html, Stage)):
            if markup.startswith(before):
                return str(markup.removeprefix(before).removesuffix(after))
        return f'<div class="output">{_whole(markup, notebook, {})}</div>'
    if image := _image(data):
        return f'<p class="output"><img src="{image}" alt="A picture made by the report’s notebook"></p>'
    if text := data.get("text/markdown"):
        return _whole(_markdown(text), notebook, {})
    text = data.get("text/plain") or output.get("text")
    return f'<pre class="output">{escape(text)}</pre>' if text else ""


def _markdown(text: str) -> str:
    return str(MarkdownIt().enable(["table", "strikethrough"]).render(text))


def _whole(markup: str, notebook: Path, attachments: Mapping[str, Mapping[str, str]]) -> str:
    """The author's own markup, with its images inside it and nothing that would run or load."""
    soup = BeautifulSoup(markup, "html.parser")
    for element in soup.find_all(["script", "link", "iframe", "object", "embed", "meta", "base"]):
        element.decompose()
    for image in soup.find_all("img", src=True):
        source = str(image["src"])
        if not source.startswith("data:"):
            attached = attachments.get(unquote(source.removeprefix("attachment:")), {})
            image["src"] = _image(attached) or _image_file(source, notebook)
        image["alt"] = image.get("alt") or ""
    return str(soup)


def _image(bundle: Mapping[str, str]) -> str | None:
    """Jupyter keeps images in base64, and SVG as it is unless it was attached."""
    for kind in filter(bundle.get, _IMAGES):
        content = bundle[kind]
        return _inline(kind, content.encode() if "<" in content else base64.b64decode(content))
    return None


def _image_file(source: str, notebook: Path) -> str:
    if urlsplit(source).netloc:
        raise InputError(f"{notebook}: a report loads nothing from the web. Save {source} beside the notebook.")
    file, (kind, _) = notebook.parent / unquote(source), mimetypes.guess_type(source)
    if not (kind and kind.startswith("image/") and file.is_file()):
        raise InputError(f'{notebook}: no image "{unquote(source)}". Give its path from the notebook\'s folder.')
    if file.stat().st_size > MAX_IMAGE_MB * 2**20:
        raise InputError(f"{file}: the image is over the limit of {MAX_IMAGE_MB} MB. Save a smaller one.")
    return _inline(kind, file.read_bytes())


def _inline(kind: str, content: bytes) -> str:
    return f"data:{kind};base64,{base64.b64encode(content).decode()}"
