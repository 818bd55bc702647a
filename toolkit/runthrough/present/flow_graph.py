"""The flow graph as static HTML and SVG, for notebooks and reports alike.

`draw` needs `STYLE` and reads well with no script. `SCRIPT` defines `flowGraph(element)`, which adds selection.
Each flow is an SVG of its own, `#flow-ID`, so that pages break between flows.
"""

import json
from collections import Counter
from itertools import groupby, pairwise
from typing import Any

import polars as pl

from runthrough.analyze.explore_flows import PARTS, FlowMap
from runthrough.present import flow_graph_layout as layout
from runthrough.present.display import Html, render, static
from runthrough.present.words import count

STYLE = static("flow_graph.css")
SCRIPT = static("flow_graph.js")


def draw(graph: FlowMap, *, links: bool = False) -> Html:
    """With `links`, a selected scenario leads to `#scenario-ID`."""
    nodes = {row["node"]: row | {"share": _share(row)} for row in graph.nodes.iter_rows(named=True)}
    cards = [
        layout.lay_out(list(own), graph.edges.filter(flow_id=flow_id).to_dicts())
        for flow_id, own in groupby(nodes.values(), key=lambda row: row["flow_id"])
    ]
    routes = graph.routes.drop_nulls("node").rows_by_key("scenario_id", named=True)
    scenarios = [row | _route(routes.get(row["scenario_id"], []), nodes) for row in graph.scenarios.to_dicts()]
    return render(
        "flow_graph",
        cards=cards,
        scenarios=scenarios,
        routed=len(routes),
        strays=graph.routes.filter(pl.col("node").is_null())["named"].unique(maintain_order=True).to_list(),
        parts=PARTS.values(),
        layout=layout,
        links=links,
    )


def _share(node: dict[str, Any]) -> str:
    if node["conversations"] is None:
        return ""
    share = node["conversations"] / node["of"]
    percent = "under 1%" if 0 < share < 0.01 else "over 99%" if 0.99 < share < 1 else f"{share:.0%}"
    return f"{node['conversations']:,} of {count(node['of'], 'conversation')} ({percent})"


def _route(entries: list[dict[str, Any]], nodes: dict[str, dict[str, Any]]) -> dict[str, Any]:
    """What selecting a scenario lights, and the same in words."""
    flows = list(dict.fromkeys(entry["flow_id"] for entry in entries))
    steps = [entry["node"] for entry in entries if entry["node"] != entry["flow_id"]]
    times = dict.fromkeys(flows, 1) | Counter(steps)
    legs = []
    for flow_id, own in groupby(entries, key=lambda entry: entry["flow_id"]):
        repeats = [(node, len(list(run))) for node, run in groupby(entry["node"] for entry in own) if node != flow_id]
        walk = " → ".join(nodes[node]["name"] + (f" ×{n}" if n > 1 else "") for node, n in repeats)
        legs.append({"flow": nodes[flow_id]["name"], "steps": walk, "share": nodes[flow_id]["share"]})
    inferred = any(entry["read_from"] == "reference" for entry in entries)
    route = {"flows": flows, "times": times, "moves": list(pairwise(steps)), "legs": legs, "inferred": inferred}
    return {"route": json.dumps(route)}
