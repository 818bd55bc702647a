"""HTML from templates in which every value is text, for notebooks and reports alike."""

import re
from dataclasses import dataclass
from functools import cache
from importlib.resources import files

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup

from runthrough.assets import REPORTS
from runthrough.present.words import count, some
from runthrough.progress import printable

TEMPLATE = REPORTS / "template"

_FOLDERS = re.compile(r"(?<![\w:/\\.])(?:/|[A-Za-z]:[\\/]+)(?:[\w.@~+-]+(?: [\w.-]+){0,2}[\\/]+)+(?=[\w.])")


@dataclass(frozen=True, repr=False)
class Html:
    """A piece of a page. A report's template styles it; in a notebook it brings its own style."""

    markup: str

    def _repr_html_(self) -> str:
        # The last two classes keep a notebook from typesetting what stands between dollar signs.
        return f'<style>{inset_style()}</style><div class="rt inset tex2jax_ignore mathjax_ignore">{self.markup}</div>'


def render(template: str, **values: object) -> Html:
    return Html(_environment().get_template(f"{template}.html.j2").render(values))


def inset_style() -> str:
    """The reports' style, with the colours for a notebook's dark theme."""
    return (TEMPLATE / "sections.css").read_text(encoding="utf-8") + static("notebook.css")


def static(name: str) -> str:
    """One of the style sheets and scripts that go inside a page."""
    return (files("runthrough.present") / "static" / name).read_text(encoding="utf-8")


def without_folders(text: str) -> str:
    """An error or a file's name without the folders of the machine that it came from."""
    return _FOLDERS.sub("…/", text)


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader("runthrough.present"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_shown,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"counted": count, "some": some, "without_folders": without_folders}
    return environment


def _shown(value: object) -> object:
    if isinstance(value, str):
        if value.isprintable():
            return value
        text = printable(value.replace("\r\n", "\n")).encode(errors="replace").decode()
        return Markup(text) if isinstance(value, Markup) else text
    return f"{value:,}" if isinstance(value, int) else value
