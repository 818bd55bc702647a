"""A scan from end to end: find, draft, keep and store."""

import json
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from runthrough.analyze.flows import route_shares
from runthrough.author.openapi import as_notes
from runthrough.author.openapi_schemas import tool_name
from runthrough.author.scan.component import Component
from runthrough.author.scan.drafts import Item, draft_brief, draft_flows, draft_mock, tools_of
from runthrough.author.scan.find import find_components
from runthrough.author.scan.keeping import Keeper
from runthrough.author.scan.mocking import mocking_map
from runthrough.errors import InputError
from runthrough.spec.flows import Flow, read_flows
from runthrough.spec.folder import Spec
from runthrough.spec.rules import SPEAKERS
from runthrough.spec.tools import declared_tools
from runthrough.store import scan_tables
from runthrough.store.folders import Store

_UNFOUND = "Named in the project, and not found in the code."


@dataclass(frozen=True, repr=False)
class Scan:
    """`notes` say what was written and what needs a look, and `unread` where something may have been missed."""

    components: pl.DataFrame
    routes: pl.DataFrame
    notes: list[str]
    unread: list[str]

    def __repr__(self) -> str:
        counts = self.components["kind"].value_counts().sort("kind").iter_rows()
        found = ", ".join(
            f"{n:,} {kind.replace('_', '-')}{'s' * (n > 1 and kind != 'knowledge')}" for kind, n in counts
        )
        missed = ["Not read, so something may be missing:", *(f"  {each}" for each in self.unread)]
        return "\n".join(
            [f"Found {found}." if found else "Found no agent or tool.", *self.notes, *missed * bool(self.unread)]
        )


def scan(spec: Spec, store: Store, paths: Sequence[Path]) -> Scan:
    if not paths:
        raise InputError("name the folders or files of the agent's code: runthrough scan PATH")
    found = find_components(spec, paths)
    if not found.components:
        return Scan(
            components(spec, store).clear(), route_shares([], store).clear(), ["Nothing was changed."], found.unread
        )
    notes = _draft(spec, store, found.components)
    scan_tables.write(store, scan_tables.COMPONENTS.frame(map(_row, found.components)))
    spec = Spec(spec.root)
    return Scan(components(spec, store), route_shares(read_flows(spec), store), notes, found.unread)


def components(spec: Spec, store: Store) -> pl.DataFrame:
    """The latest scan's, each tool with today's `mode`: `mock`, `live`, or `blocked` where it has neither."""
    frame, modes = scan_tables.read(store), mocking_map(spec)
    rows = frame.select("name", "kind").iter_rows()
    mode = [modes.get(tool_name(name), "blocked") if kind == "tool" else None for name, kind in rows]
    return frame.with_columns(mode=pl.Series(mode, dtype=pl.String))


def _draft(spec: Spec, store: Store, found: list[Component]) -> list[str]:
    keeper, tools = Keeper(spec), tools_of(found)
    declared = {tool.name: tool.place for tool in declared_tools(spec)}
    modes = mocking_map(spec)
    mocks = {
        name: draft_mock(name, tool, has_knowledge=bool(spec.config.knowledge))
        for name, tool in tools.items()
        if name in declared or name not in modes
    }
    # Names are checked only once a project has tools, so its first mocks must not leave any out.
    unfound = [name for name in _named_tools(spec) if mocks and not modes and name not in mocks]
    mocks |= {name: {"name": name, "description": _UNFOUND, "other_args": True, "reply": "ok"} for name in unfound}
    flows = _weighted(draft_flows(found), store)
    keeper.offer("tools", mocks, declared)
    keeper.offer("flows", {flow["id"]: flow for flow in flows}, {flow.id: flow.place for flow in read_flows(spec)})
    keeper.offer_brief(draft_brief(spec.config.name, found, flows))
    signatures = [(tool_name(each.name), each.args) for each in found if each.kind == "tool" and each.args is not None]
    listed = {
        f"{key.replace('tools', 'mocks').capitalize()} {what}": names for (key, what), names in keeper.changes.items()
    }
    listed |= {
        "Tools that share a name and not their arguments, of which the first is mocked": [
            name for name, args in signatures if name in tools and list(args) != list(tools[name].args or ())
        ],
        "Tools that the project names and the scan did not find, mocked so that it still loads": unfound,
        "To test what is in them, add to knowledge in runthrough.yaml": [
            each.file
            for each in found
            if (each.kind, each.framework) == ("knowledge", "file") and not spec.config.knowledge
        ],
    }
    keeper.write()
    return as_notes(listed)


def _named_tools(spec: Spec) -> list[str]:
    names = [source.tool for records in spec.config.records.values() for source in records.shown_by]
    for rule in spec.rules:
        names += [*rule.tool, *(name for binding in rule.bindings.values() for name in binding.targets)]
    return [name for name in dict.fromkeys(names) if name not in SPEAKERS and name == tool_name(name)]


def _weighted(flows: list[Item], store: Store) -> list[Item]:
    """Weights in proportion to the traces, around the default of 1. A flow that they never show still needs testing."""
    shares = route_shares([Flow.model_validate(flow) for flow in flows], store).filter(pl.col("step_id").is_null())
    share = dict(shares.select("flow_id", "share").drop_nulls().iter_rows())
    return [
        flow | {"weight": max(0.1, round(share[flow["id"]] * len(flows), 2))} if flow["id"] in share else flow
        for flow in flows
    ]


def _row(each: Component) -> dict[str, object]:
    names = {"name": each.name, "kind": each.kind, "file": each.file, "line": each.line, "framework": each.framework}
    return names | {
        "description": each.description or None,
        "signature": each.signature,
        "args": None if each.args is None else json.dumps(each.args),
        "uses": json.dumps(each.used("tool", "skill", "knowledge", "prompt")) if each.is_agent else None,
        "hands_off_to": json.dumps(each.used("agent", "sub_agent")) if each.is_agent else None,
    }
