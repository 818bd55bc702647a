"""The flow graph in a notebook."""

from typing import Any

import anywidget
import polars as pl
import traitlets

from runthrough.analyze.explore_flows import FlowMap
from runthrough.present import flow_graph
from runthrough.present.display import Html, inset_style, static
from runthrough.present.widgets.panel import one_of


class _Widget(anywidget.AnyWidget):
    _esm = flow_graph.SCRIPT + static("flow_widget.js")
    _css = inset_style() + flow_graph.STYLE
    markup = traitlets.Unicode().tag(sync=True)
    selection: Any = traitlets.Dict().tag(sync=True)


class FlowGraph:
    """`frame` has the flows, steps and parts. `edges` joins them, and `routes` has each scenario's way through."""

    def __init__(self, graph: FlowMap, scenario: str | None, flow: str | None) -> None:
        self._graph, self.frame, self.edges, self.routes = graph, graph.nodes, graph.edges, graph.routes
        one_of(scenario or "", graph.scenarios["scenario_id"].to_list(), "scenario")
        one_of(flow or "", graph.nodes.filter(kind="flow")["node"].to_list(), "flow")
        self.widget = _Widget(markup=flow_graph.draw(graph).markup, selection={"scenario": scenario, "flow": flow})

    @property
    def selection(self) -> dict[str, str | None]:
        """The `scenario` and `flow` selected in the page."""
        return dict(self.widget.selection)

    @property
    def scenarios(self) -> pl.DataFrame:
        """The scenarios that walk the selected flow, or all of them."""
        if (flow := self.selection["flow"]) is None:
            return self._graph.scenarios
        return self._graph.scenarios.join(self.routes.filter(flow_id=flow), on="scenario_id", how="semi")

    def _repr_mimebundle_(self, **options: Any) -> dict[str, Any]:
        live, _ = self.widget._repr_mimebundle_(**options) or ({}, {})
        still = Html(f"<style>{flow_graph.STYLE}</style>{self.widget.markup}")
        return {**live, "text/html": still._repr_html_(), "text/plain": repr(self)}

    def __repr__(self) -> str:
        return "<FlowGraph: a widget for JupyterLab. Its table is .frame>"
