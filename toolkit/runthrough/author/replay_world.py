"""A replay's world, rebuilt from the tool results in its trace."""

import json
import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl

from runthrough.analyze.failures.tool_errors import OUTAGE
from runthrough.analyze.failures.tool_names import only_reads
from runthrough.author.replay_trace import Happening, Trace
from runthrough.spec.config import Config, Records
from runthrough.spec.keys import key_text

Record = dict[str, Any]
_MAX_TOOLS = 60
_ACKNOWLEDGEMENT = r'^"[\p{L} .!]{0,40}"$'


@dataclass(frozen=True)
class SeenTool:
    """A tool as production shows it. `always` is its result if that is the same few words, whatever it is asked."""

    takes: dict[str, Any]
    always: str | None


def seen_tools(calls: pl.DataFrame) -> dict[str, SeenTool]:
    """The tools that worked in these calls. Nothing personal is in what this gives."""
    result = pl.col("result")
    constant = (
        (result.n_unique() == 1)
        & (pl.col("conversation_id").n_unique() > 2)
        & result.first().str.contains(_ACKNOWLEDGEMENT)
    )
    tools = (
        calls.filter(result.is_not_null())
        .group_by("tool")
        .agg(pl.len(), pl.col("args").drop_nulls().head(50), always=pl.when(constant).then(result.first()))
        .top_k(_MAX_TOOLS, by=["len", "tool"])
    )
    return {
        tool: SeenTool(takes_of([json.loads(each) for each in args]), always and json.loads(always))
        for tool, _, args, always in tools.sort("tool").iter_rows()
    }


def takes_of(samples: list[Any]) -> dict[str, Any]:
    shapes = [_shape(args) for args in samples if isinstance(args, dict)]
    return {name: shape for each in shapes for name, shape in each.items()}


def _shape(value: Any) -> Any:
    if isinstance(value, dict):  # a key that is not a plain name is data, such as an id
        return {name: _shape(each) for name, each in value.items() if re.fullmatch(r"[A-Za-z_]+\d?", name)}
    if isinstance(value, list):
        return [_shape(each) for each in value[:1]]
    return "boolean" if isinstance(value, bool) else "number" if isinstance(value, int | float) else "string"


def given(config: Config, trace: Trace) -> dict[str, list[Record]]:
    """Each record as it stood at the cut: as last shown before it, else as first shown after it while unchanged."""
    tables: dict[str, dict[str, Record]] = {name: {} for name in config.records}
    for name, records in config.records.items():
        for call in trace.before:
            tables[name] |= dict(_shown(records, call))
        later: dict[str, Record] = {}
        written: set[str] = set()
        for call in (*trace.replayed, *trace.after):
            if call.worked and not only_reads(call.tool):
                written |= _values(call)
            else:
                later = {key: each for key, each in _shown(records, call) if key not in written} | later
        tables[name] |= later
    return {name: list(records.values()) for name, records in tables.items() if records}


def recorded(config: Config, trace: Trace, mocks: Collection[str], seen: dict[str, SeenTool]) -> dict[str, Any]:
    """Every tool that production has and the project has no mock of, with the answers that it gave here."""
    calls = [call for call in trace.calls if call.answered]
    written: set[str] = set()
    for call in (call for call in trace.after if call.worked):
        # A lookup after a later change shows what an agent in the replay could not see yet.
        if not (only_reads(call.tool) and written & _values(call)):
            calls.append(call)
        written |= set() if only_reads(call.tool) else _values(call)
    tools: dict[str, dict[str, Any]] = {}
    for name in sorted({*seen, *(call.tool for call in (*trace.before, *trace.calls) if call.tool)} - set(mocks)):
        own = [call for call in (*trace.before, *trace.calls) if call.tool == name]
        takes = (seen[name].takes if name in seen else {}) | takes_of([call.args for call in own])
        answers = [{"args": call.args, **call.outcome} for call in calls if call.tool == name]
        always = seen[name].always if name in seen else None
        if always is not None:
            answers = [answer for answer in answers if "error" in answer]
        answers += _lookups(config, trace, name, takes, [call.args for call in (*own, *calls) if call.tool == name])
        tools[name] = {"takes": takes} | ({"calls": answers} if answers else {})
        tools[name] |= {} if always is None else {"otherwise": always}
    return tools


def faults(trace: Trace, mocks: Collection[str]) -> list[dict[str, Any]]:
    """The outages that the agent met, since a mock would not have them."""
    found = []
    for tool in sorted({call.tool for call in trace.calls}.intersection(mocks)):
        errors = enumerate((call.error for call in trace.calls if call.tool == tool), 1)
        if down := {n: error for n, error in errors if error and re.search(OUTAGE, error)}:
            found.append({"tool": tool, "call": list(down), "message": down[min(down)].removeprefix("Error: ")})
    return found


def _lookups(config: Config, trace: Trace, tool: str, takes: Collection[str], asked: list[Record]) -> list[Record]:
    """Answers for a plain lookup of records that only other tools showed: a careful agent would look them up."""
    return [
        {"args": args, "result": record}
        for name, records in config.records.items()
        if only_reads(tool) and set(takes) == set(records.key)
        if any(source.tool == tool and not source.steps for source in records.shown_by)
        for record in given(config, trace).get(name, ())
        if (args := {field: record[field] for field in records.key}) not in asked
    ]


def _values(call: Happening) -> set[str]:
    return {key_text(value) for value in call.args.values() if isinstance(value, str | int) and len(str(value)) > 1}


def _shown(records: Records, call: Happening) -> Iterator[tuple[str, Record]]:
    for source in (source for source in records.shown_by if source.tool == call.tool and call.worked):
        found = _spread([call.result])
        for step in source.steps:
            found = _spread([each.get(step) for each in found if isinstance(each, dict)])
        for record in (each for each in found if isinstance(each, dict)):
            whole = {field: call.args.get(field) for field in records.key} | record
            if None not in (key := [whole[field] for field in records.key]):
                yield key_text(key), whole


def _spread(values: list[Any]) -> list[Any]:
    return [item for value in values for item in (value if isinstance(value, list) else [value])]
