"""The flows, what they use and the scenarios' routes through them, as frames."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import polars as pl

from runthrough.analyze.flows import route_shares
from runthrough.spec.flows import Flow, Step, read_flows
from runthrough.spec.folder import Spec
from runthrough.spec.scenarios import Scenario
from runthrough.store.folders import Store

PARTS = {
    "sub_agents": ("sub_agent", "delegates"),
    "skills": ("skill", "invokes"),
    "tools": ("tool", "calls"),
    "knowledge": ("knowledge", "grounds"),
}
"""For each list in `flows.yaml`, the kind of its nodes and of the edges that lead to them."""

_NODES = dict.fromkeys(("node", "kind", "flow_id", "step_id", "name", "description"), pl.String)
_EDGES = dict.fromkeys(("flow_id", "start", "end", "kind", "when"), pl.String)
_ROUTES = dict.fromkeys(("scenario_id", "read_from", "named", "flow_id", "node"), pl.String)
_SCENARIOS = pl.Schema({"scenario_id": pl.String, "name": pl.String, "critical": pl.Boolean})
Entry = tuple[str, str | None, str | None]


@dataclass(frozen=True)
class FlowMap:
    """`nodes` has each flow, step and use of a part, with how many `scenarios` and production `conversations` walk it.

    `routes` has each entry of each scenario's route, in order. Its `node` is null where it names no flow or step.
    A route that names no step is filled in from the calls of the scenario's reference, as `read_from` says.
    """

    nodes: pl.DataFrame
    edges: pl.DataFrame
    routes: pl.DataFrame
    scenarios: pl.DataFrame


def flow_map(spec: Spec, store: Store) -> FlowMap:
    flows = read_flows(spec)
    entries = [(each.id, *entry) for each in spec.scenarios for entry in _route(each, flows)]
    routes = pl.DataFrame(entries, _ROUTES, orient="row")
    walks = pl.concat([routes.select("scenario_id", "node"), routes.select("scenario_id", node="flow_id")])
    walked = walks.group_by("node").agg(scenarios=pl.col("scenario_id").n_unique())
    shares = route_shares(flows, store).with_columns(
        node=pl.concat_str("flow_id", "step_id", separator="/", ignore_nulls=True)
    )
    nodes = (
        pl.DataFrame([row for flow in flows for row in _nodes(flow)], _NODES, orient="row")
        .join(walked, on="node", how="left", maintain_order="left")
        .join(shares.select("node", "conversations", "of"), on="node", how="left", maintain_order="left")
        .with_columns(scenarios=pl.when(pl.col("kind").is_in(["flow", "step"])).then(pl.col("scenarios").fill_null(0)))
    )
    edges = pl.DataFrame([row for flow in flows for row in _edges(flow)], _EDGES, orient="row")
    scenarios = [(each.id, each.name or each.id, each.critical) for each in spec.scenarios]
    return FlowMap(nodes, edges, routes, pl.DataFrame(scenarios, _SCENARIOS, orient="row"))


def _holders(flow: Flow) -> list[tuple[str, Flow | Step]]:
    return [(flow.id, flow), *((f"{flow.id}/{step.id}", step) for step in flow.steps)]


def _uses(node: str, holder: Flow | Step) -> Iterator[tuple[str, str, str, str]]:
    for key, (kind, verb) in PARTS.items():
        for name in dict.fromkeys(getattr(holder, key)):
            yield f"{node}/{kind}:{name}", kind, verb, name


def _nodes(flow: Flow) -> Iterator[tuple[Any, ...]]:
    for node, holder in _holders(flow):
        step_id = None if holder is flow else holder.id
        yield node, "step" if step_id else "flow", flow.id, step_id, holder.name or holder.id, holder.description
        yield from ((part, kind, flow.id, step_id, name, "") for part, kind, _, name in _uses(node, holder))


def _edges(flow: Flow) -> Iterator[tuple[Any, ...]]:
    for edge in flow.edges:
        yield flow.id, f"{flow.id}/{edge.start}", f"{flow.id}/{edge.to}", "then", edge.when
    for node, holder in _holders(flow):
        yield from ((flow.id, node, part, verb, None) for part, _, verb, _ in _uses(node, holder))


def _route(scenario: Scenario, flows: Sequence[Flow]) -> list[tuple[str | None, ...]]:
    named = list(_resolved(scenario.route, flows))
    shown: list[Entry] = []
    if all(node == flow_id for _, flow_id, node in named):
        calls = [step.tool for step in scenario.reference if step.tool]
        users = Counter(tool for flow in flows for tool in flow.uses("tools"))
        telling = {tool for tool in calls if users[tool] == 1}
        chosen = {flow_id for _, flow_id, _ in named if flow_id}
        walked = [flow for flow in flows if (flow.id in chosen if chosen else telling & set(flow.uses("tools")))]
        shown = list(_shown_by(calls, walked))
    left = [entry for entry in named if entry[1] not in {flow_id for _, flow_id, _ in shown}]
    return [*(("route", *entry) for entry in left), *(("reference", *entry) for entry in shown)]


def _shown_by(calls: Sequence[str], flows: Sequence[Flow]) -> Iterator[Entry]:
    """The steps that make these calls. A step is walked again when it repeats a call."""
    holders = [(flow.id, node, holder) for flow in flows for node, holder in _holders(flow)]
    flow_id, node, made = None, None, set[str]()
    for tool in calls:
        if users := [(own, name) for own, name, holder in holders if tool in holder.tools]:
            flow_id, now = min(users, key=lambda user: (user[1] != node, user[0] != flow_id))
            if now != node or (tool in made and now != flow_id):
                node, made = now, set()
                yield tool, flow_id, node
            made.add(tool)


def _resolved(route: Sequence[str], flows: Sequence[Flow]) -> Iterator[Entry]:
    """An entry is a step of the flow that the route is in, a flow, `FLOW/STEP`, or a step that only one flow has."""
    owners = {node: flow.id for flow in flows for node, _ in _holders(flow)}
    current = None
    for named in route:
        anywhere = [node for flow in flows if (node := f"{flow.id}/{named}") in owners]
        spellings = [f"{current}/{named}", named, named.replace(".", "/", 1), *(anywhere if len(anywhere) == 1 else [])]
        found = next((each for each in spellings if each in owners), None)
        current = owners[found] if found else current
        yield named, current if found else None, found
