"""A run's pass^k, flaky scenarios and bounds. What is unknown or incomplete never counts as kept or passed."""

from functools import cache

import polars as pl

from runthrough.analyze.statistics import more_needed, upper_bound
from runthrough.errors import InputError, did_you_mean
from runthrough.store.folders import RunFolder, Store
from runthrough.store.views import query

_PASS_WORDS = ["true", "yes", "pass", "passed", "success"]
_FAIL_WORDS = ["false", "no", "fail", "failed", "failure"]
_SMALLEST_BOUND = 1e-9

# A conversation that lacks the field is a group of its own.
_UNITS = """
select conversation_id, completeness, metadata,
       coalesce(if($group::varchar is null, scenario_id, metadata ->> $group), conversation_id) as unit
from conversations
"""

_TRIALS = """
select unit as "group", count(*) as conversations, count(*) filter (passed) as passed,
       count(*) filter (not passed) as failed, count(*) filter (passed is null) as undecided
from ({}) group by unit order by unit
"""
_BY_OUTCOME = f"""
select case when $group::varchar is null then scenario_id else coalesce(unit, scenario_id) end as unit,
       case outcome when 'passed' then true when 'failed' then false end as passed
from results left join ({_UNITS}) using (conversation_id)
"""
_BY_FIELD = f"""
select unit, case when try_cast(said as double) = 1 or list_contains({_PASS_WORDS}, said) then true
                  when try_cast(said as double) between 0 and 1 or list_contains({_FAIL_WORDS}, said) then false
             end as passed
from (select unit, lower(trim(metadata ->> $outcome)) as said from ({_UNITS}))
"""

_BOUNDS = f"""
with units as (
    select rule_id, bool_or(verdict = 'broken') as broken,
           bool_or(verdict = 'unknown' or completeness = 'partial') as undecided
    from scores join ({_UNITS}) using (conversation_id) where kind = 'rule' group by rule_id, unit
)
select rule_id, count(broken) as units, count(*) filter (broken) as broken,
       count(*) filter (undecided and not broken) as undecided
from rules left join units using (rule_id) group by rule_id, position order by position
"""

_FIELDS = "select distinct unnest(json_keys(metadata)) as name from (select metadata from conversations limit 1000)"


def trials(store: Store, run: RunFolder, *, outcome: str | None = None, group: str | None = None) -> pl.DataFrame:
    """A row for each scenario, or each value of the metadata field `group`, with its conversations counted.

    `outcome` is a metadata field in which 1, true or "passed" is a pass, in place of the run's own outcomes.
    """
    fields = {"group": _pointer(store, run, group)}
    if outcome is None:
        return query(store, _TRIALS.format(_BY_OUTCOME), fields, runs=[run])
    counted = query(store, _TRIALS.format(_BY_FIELD), fields | {"outcome": _pointer(store, run, outcome)}, runs=[run])
    if counted["undecided"].sum() == counted["conversations"].sum():
        raise InputError(f'"{outcome}" is no outcome. Name a field that holds 1 or 0, true or false, or pass or fail.')
    return counted


def rule_bounds(store: Store, run: RunFolder, *, group: str | None = None, bound: float = 0.05) -> pl.DataFrame:
    """A row for each rule: the scenarios, groups or production conversations (`units`) that it applied in.

    `upper_bound` is on the share of such units in which it is broken, and counts those that are `undecided` as
    broken. `more_needed` is how many new ones, all keeping it, would bring that down to `bound`.
    """
    if not _SMALLEST_BOUND <= bound < 1:
        raise InputError(f"the wanted bound cannot be {bound:g}. Give a share between 0 and 1, such as 0.05 for 5%.")
    frame = query(store, _BOUNDS, {"group": _pointer(store, run, group)}, runs=[run])
    counts = frame.select(pl.col("broken") + pl.col("undecided"), "units").rows()
    needed = cache(more_needed)
    return frame.with_columns(
        pl.Series("upper_bound", [upper_bound(doubtful, n) if n else None for doubtful, n in counts], pl.Float64),
        pl.Series("more_needed", [needed(doubtful, n, bound) for doubtful, n in counts], pl.Int64),
    )


def _pointer(store: Store, run: RunFolder, field: str | None) -> str | None:
    """The JSON pointer to a metadata field that some conversation has. Dots lead into nested fields."""
    if field is None:
        return None
    escaped = "/" + field.replace("~", "~0").replace("/", "~1")
    for pointer in escaped, escaped.replace(".", "/"):
        has = "select 1 from conversations where (metadata ->> ?) is not null limit 1"
        if query(store, has, [pointer], runs=[run]).height:
            return pointer
    names = query(store, _FIELDS, runs=[run])["name"]
    raise InputError(f'no conversation of "{run.run_id}" has the metadata field "{field}".{did_you_mean(field, names)}')
