"""Widgets for exploring failures. Each change is a query in the kernel."""

from typing import Any

import ipywidgets as widgets  # type: ignore[import-untyped]
import vl_convert

from runthrough.present.failures import MAX_ROWS, ProductionFailures

_ANY = ("any", None)


class Explorer:
    def __init__(self, failures: ProductionFailures) -> None:
        self.all = self.narrowed = failures
        self._refilling = False
        frame = failures.frame
        rules = sorted({name for names in frame["caught_by"].drop_nulls() for name in names.split(", ")})
        tools = sorted({name for names in frame["tools"].drop_nulls() for name in names.split(", ")})
        fields = [
            (f"{key} = {value}", {key: value}) for key, values in failures.metadata_choices.items() for value in values
        ]
        self.filters = {
            "rule": widgets.Dropdown(description="Rule", options=[_ANY, *zip(rules, rules, strict=True)]),
            "tool": widgets.Dropdown(description="Tool", options=[_ANY, *zip(tools, tools, strict=True)]),
            "metadata": widgets.Dropdown(description="Metadata", options=[_ANY, *fields]),
            "since": widgets.DatePicker(description="From"),
            "until": widgets.DatePicker(description="To"),
        }
        self.failure = widgets.Dropdown(description="Open", layout={"width": "640px"})
        self.example = widgets.BoundedIntText(1, min=1, description="Example", layout={"width": "170px"})
        self.table, self.chart, self.conversation = widgets.HTML(), widgets.HTML(), widgets.HTML()
        controls = widgets.Box(list(self.filters.values()), layout={"flex_flow": "row wrap"})
        self.widget = widgets.VBox(
            [controls, self.table, self.chart, widgets.HBox([self.failure, self.example]), self.conversation]
        )
        self._narrow()
        failures.read_ahead()
        for control in self.filters.values():
            control.observe(self._narrow, "value")
        for control in self.failure, self.example:
            control.observe(self._open, "value")

    def _repr_mimebundle_(self, **options: Any) -> Any:
        return self.widget._repr_mimebundle_(**options) | {"text/plain": "Widgets for exploring failures"}

    def _narrow(self, _: Any = None) -> None:
        chosen = {name: control.value for name, control in self.filters.items() if control.value is not None}
        self.narrowed = self.all.where(**chosen)
        self.table.value = self.narrowed._repr_html_()
        rows = self.narrowed.frame.head(MAX_ROWS).select("title", "failure_id").rows()
        # The chart is the slowest to draw, so it comes last, and until then the old one only holds its place.
        self.chart.value = f'<div style="visibility: hidden">{self.chart.value}</div>' if rows else ""
        self._refilling = True  # each of these changes would open a conversation that the next replaces
        self.failure.options = rows
        self.failure.index = 0 if rows else None
        self.example.value = 1
        self._refilling = False
        self._open()
        if rows:
            self.chart.value = vl_convert.vegalite_to_svg(self.narrowed.chart().to_json(validate=False))

    def _open(self, _: Any = None) -> None:
        if self._refilling:
            return
        name = self.failure.value
        if name not in self.narrowed.frame["failure_id"]:
            self.conversation.value = "No failure matches these filters."
            return
        self.example.max = self.narrowed.row(name)["conversations"]
        self.conversation.value = self.narrowed.show(name, self.example.value)._repr_html_()
