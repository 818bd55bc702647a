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

    With no traces, or no tool or hand-off to tell a route by, its count is null and not zero.
    """
    marks = {flow.id: _marks(flow).union(*map(_marks, flow.steps)) for flow in flows}
    users = Counter(mark for each in marks.values() for mark in each)
    by_id = {flow.id: flow for flow in flows}
    counts, total = Counter[tuple[str, str | None]](), 0
    for tools, count in query(store, _CALLED).iter_rows():
        called, total = {_bare(tool) for tool in tools}, total + count
        for name in _walked(called, marks, users) or [NO_FLOW]:
            steps = [step.id for step in by_id[name].steps if _marks(step) & called] if name in by_id else []
            counts.update({(name, step): count for step in (None, *steps)})
    routes: list[tuple[str, str | None, object]] = []
    for flow in flows:
        routes += [(flow.id, None, marks[flow.id]), *((flow.id, step.id, _marks(step)) for step in flow.steps)]
    routes += [(NO_FLOW, None, True)] * bool(total)
    rows = [(flow, step, counts[flow, step] if total and told else None, total) for flow, step, told in routes]
    return pl.DataFrame(rows, schema=_COLUMNS, orient="row").with_columns(share=pl.col("conversations") / pl.col("of"))


def _walked(called: set[str], marks: dict[str, set[str]], users: Counter[str]) -> list[str]:
    """Each flow that alone uses one of the tools called. Failing that, those whose tools fit the calls best."""
    if own := [name for name, each in marks.items() if any(users[mark] == 1 for mark in each & called)]:
        return own
    fit = {name: (len(each & called), -len(each - called)) for name, each in marks.items() if each & called}
    return [name for name in fit if fit[name] == max(fit.values())]


def _marks(part: Flow | Step) -> set[str]:
    return {_bare(name) for name in (*part.tools, *part.sub_agents)}


def _bare(name: str) -> str:
    return re.sub(r"[\W_]", "", name.casefold()).removeprefix("transferto")
