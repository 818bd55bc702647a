"""The one kind of widget: named regions of HTML, drawn in the kernel from a few named choices."""

from collections.abc import Collection, Mapping
from typing import Any, ClassVar, Self

import anywidget
import traitlets

from runthrough.errors import InputError, did_you_mean
from runthrough.present.display import Html, inset_style, render, static

Regions = dict[str, Html | None]
_FORMS = ("controls", "saving")


class _Widget(anywidget.AnyWidget):
    _esm = static("panel.js")
    _css = inset_style() + static("widgets.css")
    regions: Any = traitlets.List().tag(sync=True)
    answered = traitlets.Int(0).tag(sync=True)


class Panel:
    """In the page, a control named for a choice sets it, and a click sets those in an element's `data-set`."""

    RESETS: ClassVar[Mapping[str, tuple[str, ...]]] = {}
    """The choices that go back to how they start when another changes."""

    def __init__(self, defaults: dict[str, Any], **chosen: Any) -> None:
        self._defaults, self.choices = defaults, dict(defaults)
        self.widget = _Widget()
        self.widget.on_msg(self._received)
        self.select(**chosen)

    def select(self, **changes: Any) -> Self:
        """Change what is shown, as the controls do. `choices` has their names and values."""
        for name in changes.keys() - self.choices.keys():
            raise InputError(f'there is no choice "{name}".{did_you_mean(name, self.choices)}')
        before = self.choices
        moved = (name for name, value in changes.items() if value != before[name])
        reset = {other: self._defaults[other] for name in moved for other in self.RESETS.get(name, ())}
        self.choices = before | reset | changes
        try:
            self._show(self._draw())
        except InputError:
            self.choices = before
            raise
        return self

    def _draw(self) -> Regions:
        raise NotImplementedError

    def _asked(self, changes: dict[str, Any]) -> None:
        self.select(**changes)

    def _show(self, regions: Regions) -> None:
        self._regions = regions
        self.widget.regions = [
            (name, html.markup if html else "") for name, html in {"problem": None, **regions}.items()
        ]

    def _received(self, _widget: object, changes: dict[str, Any], _buffers: object) -> None:
        with self.widget.hold_sync():
            try:
                self._asked(changes)
            except Exception as error:
                # Jupyter shows no error of a widget's, and the old result would pass for the new one.
                problem = str(error) if isinstance(error, InputError) else f"{type(error).__name__}: {error}"
                kept = {name: html if name in _FORMS else None for name, html in self._regions.items()}
                self._show({**kept, "problem": render("widgets/problem", problem=problem)})
            finally:
                self.widget.answered += 1

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        """The HTML is for where no kernel runs, such as an exported notebook."""
        live, _ = self.widget._repr_mimebundle_(**options) or ({}, {})
        shown = "".join(f'<div class="{name}">{markup}</div>' for name, markup in self.widget.regions)
        still = Html(f'<style>{static("widgets.css")}</style><div class="panel still">{shown}</div>')
        return {**live, "text/html": still._repr_html_(), "text/plain": repr(self)}

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: a widget for JupyterLab. Its table is .frame>"


def one_of(value: str, known: Collection[str], what: str) -> str:
    """The value, which is nothing or one of those known."""
    if value and value not in known:
        raise InputError(f'no {what} "{value}".{did_you_mean(value, known)}')
    return value
