"""Each route's share of production conversations."""

import re
from collections import Counter
from collections.abc import Sequence

import polars as pl

from runthrough.spec.flows import Flow, Step
from runthrough.store.folders import Store
from runthrough.store.views import query

NO_FLOW = "(no flow)"
_COLUMNS = pl.Schema({"flow_id": pl.String, "step_id": pl.String, "conversations": pl.Int64, "of": pl.Int64})
_CALLED = """
select tools, count(*) as conversations
from (
    select coalesce(list(distinct tool order by tool) filter (kind = 'tool_call' and tool is not null), []) as tools
    from conversations join runs using (run_id) join events using (conversation_id)
    where origin = 'production'
    group by conversation_id
)
group by tools
"""


def route_shares(flows: Sequence[Flow], store: Store) -> pl.DataFrame:
    """A row for each flow and each of its steps, and one for the conversations that walk no flow.

    A conversation walks a flow if it calls a tool that no other flow uses, or, where the flow has none, all of its
    tools. A hand-off counts as a tool. With no traces, or no tool to tell it by, the count is null and not zero.
    """
    called = [({_bare(tool) for tool in tools}, count) for tools, count in query(store, _CALLED).iter_rows()]
    total = sum(count for _, count in called)
    marks = {flow.id: _marks(flow).union(*map(_marks, flow.steps)) for flow in flows}
    users = Counter(mark for each in marks.values() for mark in each)
    rows: list[tuple[str, str | None, int | None, int]] = []
    walked = set[int]()
    for flow in flows:
        every = marks[flow.id]
        own = {mark for mark in every if users[mark] == 1}
        walking = {n for n, (tools, _) in enumerate(called) if (own & tools if own else every and every <= tools)}
        walked |= walking
        rows.append((flow.id, None, sum(called[n][1] for n in walking) if total and every else None, total))
        for step in flow.steps:
            count = sum(called[n][1] for n in walking if _marks(step) & called[n][0])
            rows.append((flow.id, step.id, count if total and _marks(step) else None, total))
    if total:
        rows.append((NO_FLOW, None, total - sum(called[n][1] for n in walked), total))
    return pl.DataFrame(rows, schema=_COLUMNS, orient="row").with_columns(share=pl.col("conversations") / pl.col("of"))


def _marks(part: Flow | Step) -> set[str]:
    return {_bare(name) for name in (*part.tools, *part.sub_agents)}


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold()).removeprefix("transferto")
