"""What a run's model calls used."""

import polars as pl

from runthrough.store import judge_tables
from runthrough.store.folders import RunFolder, Store
from runthrough.store.views import query

_COST = """
select role, model, sum(calls)::bigint as calls,
       if(count(input_tokens) = count(*), sum(input_tokens)::bigint, null) as input_tokens,
       if(count(output_tokens) = count(*), sum(output_tokens)::bigint, null) as output_tokens,
       if(count(cost) = count(*), sum(cost), null) as cost
from (
    select conversation_id, role, model, calls, input_tokens, output_tokens, cost from usage
    union all
    select conversation_id, 'judge', model, calls, input_tokens, output_tokens, cost
    from judgements semi join conversations using (conversation_id)
)
where calls > 0 group by all order by all
"""


def run_cost(store: Store, run: RunFolder) -> pl.DataFrame:
    """A row for each role and model, every grading's judge included. A sum with an unknown term is null."""
    judgements = {"judgements": lambda: judge_tables.read(store, judge_tables.JUDGEMENTS)}
    return query(store, _COST, runs=[run], computed=judgements)
