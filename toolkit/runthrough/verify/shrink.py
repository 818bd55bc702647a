"""Cutting a failing conversation down to the fewest caller lines, twists and records that break the same rule."""

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import count
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from runthrough.errors import InputError, did_you_mean
from runthrough.grade.basis import Basis
from runthrough.llm.door import Door
from runthrough.rehearse.options import RunOptions
from runthrough.rehearse.tools import load_tools
from runthrough.spec.edit import add_items
from runthrough.spec.folder import Spec
from runthrough.store.folders import RunFolder, Store
from runthrough.store.views import query
from runthrough.verify.shrink_scenario import caller_lines, from_the_turn, saying, with_expectations
from runthrough.verify.shrink_trials import Item, Seen, Trials

Piece = tuple[str, str, int]
"""A caller line, twist, record or fault: its kind, its table if it is a record, and its place."""

_CARRIED = {"critical", "domain", "persona", "speaks", "knows", "premise", "goal", "opening", "twists", "files"}
_CARRIED |= {"history", "faults", "requires", "context", "given", "recorded", "rules", "questions"}
_TRIES = 3  # a model may not make its mistake every time

_BREAKS = """
select results.*, rule_id from results join scores using (conversation_id) join rules using (rule_id)
where hard and verdict = 'broken' order by severity != 'critical', position, seq, scenario_id, trial
"""
_OUTSIDE = """
select distinct tool from events
where kind = 'tool_call' and error is null and history is not true and not list_contains(?::varchar[], tool)
"""


@dataclass(frozen=True, repr=False)
class Shrinking:
    """`sizes` has each kind of piece before and after. `minimal` is false if a budget ran out first."""

    rule_id: str
    origin: str
    scenario: Item
    file: str
    sizes: dict[str, tuple[int, int]]
    plays: int
    minimal: bool


def shrink(
    spec: Spec, store: Store, run: RunFolder, *, which: str | None, rule: str | None, plays: int, budget: float | None
) -> Shrinking:
    """Add a regression scenario for a failure of this graded rehearsal. `which` is a scenario or a conversation."""
    if plays < 1:
        raise InputError(f"shrinking cannot be done in {plays} plays. Allow at least 1.")
    if "…" in run.info["agent"]:
        raise InputError(f"the credentials in {run.info['agent']} were not stored, so it cannot be played again.")
    result = _failure(spec, store, run, which, rule)
    rule, original = result["rule_id"], Basis(spec, run).scenarios[result["scenario_id"]]
    taken = {scenario.id for scenario in spec.scenarios}
    names = (f"{original.id}-{rule}" + (f"-{n}" if n > 1 else "") for n in count(1))
    item: Item = {"id": next(name for name in names if name not in taken)}
    item |= original.model_dump(mode="json", include=_CARRIED, exclude_defaults=True)
    [seen] = Seen.read(store, run, [(item, result)])
    seen = replace(seen, item=_without_live_tools(spec, store, run, seen))
    options = RunOptions(**json.loads(run.info["settings"])["options"] | {"live": False})
    options = replace(options, k=1, name=None, scenarios=None, budget=budget)
    with TemporaryDirectory() as folder:
        trials = Trials(spec, Store(Path(folder)), options, Door(spec.config.models, budget), plays)
        small = _smallest(trials, rule, seen, run.info["caller"])
        turn = from_the_turn(small, rule)
        # An agent that keeps a state of its own may not repeat the mistake from a history.
        shapes = [each.item for each in trials.breaking(rule, [turn] if turn else [])] + [small.item]
        finished = [with_expectations(trials, shape, original) for shape in shapes]
    item = next((each for each in finished if each.get("reference")), finished[0])
    text = next(each.text for each in spec.rules if each.id == rule)
    about: Item = {"id": item["id"], "tags": ["regression"], "passes_when": text}
    about["provenance"] = {"shrunk_from": original.id, "run": run.run_id, "rule": rule}
    item = about | {key: value for key, value in item.items() if value not in ([], {})}
    [file] = add_items(spec.root, {"scenarios": [item]}, own_file="regressions")
    kinds = [[kind for kind, _, _ in _pieces(each)] for each in (seen, small)]
    sizes = {kind: (kinds[0].count(kind), kinds[1].count(kind)) for kind in kinds[0]}
    return Shrinking(
        rule, original.id, item, file.relative_to(spec.root).as_posix(), sizes, trials.plays, not trials.spent
    )


def _failure(spec: Spec, store: Store, run: RunFolder, which: str | None, rule: str | None) -> dict[str, Any]:
    if rule is not None and rule not in (rules := [each.id for each in spec.rules]):
        raise InputError(f'no rule "{rule}".{did_you_mean(rule, rules)}')
    breaks = query(store, _BREAKS, runs=[run])
    for row in breaks.iter_rows(named=True):
        if which in (None, row["scenario_id"], row["conversation_id"]) and rule in (None, row["rule_id"]):
            return row
    where = f'"{which}" of the run "{run.run_id}"' if which else f'the run "{run.run_id}"'
    others = did_you_mean(which, set(breaks["scenario_id"]) - {which}) if which else ""
    raise InputError(f"nothing in {where} broke {rule or 'a hard rule'}, so there is nothing to shrink.{others}")


def _without_live_tools(spec: Spec, store: Store, run: RunFolder, seen: Seen) -> Item:
    """The scenario with each live tool answering as it did in the conversation, so that none runs again."""
    toolbox, recorded = load_tools(spec), dict(seen.item.get("recorded", {}))
    if outside := query(store, _OUTSIDE, [[*toolbox, *recorded]], runs=[run])["tool"].to_list():
        raise InputError(
            f"the agent ran {', '.join(sorted(outside))} itself, and shrinking would do that again many times. "
            "Add a mock of each to the project's tools, and rehearse again."
        )
    for name in (name for name, tool in toolbox.items() if tool.live and name not in recorded):
        calls = seen.events.filter(tool=name).select("args", "result", "error").iter_rows()
        recorded[name] = {
            "calls": [
                {"args": json.loads(args)} | ({"error": error} if error else {"result": json.loads(result or "null")})
                for args, result, error in calls
                if args.startswith("{")
            ]
        }
    return seen.item | {"recorded": recorded}


def _smallest(trials: Trials, rule: str, seen: Seen, caller: str | None) -> Seen:
    if caller and seen.item.get("twists"):
        seen = _cut(trials, rule, seen, [piece for piece in _pieces(seen) if piece[0] == "twists"], caller)
    # A scripted caller plays no twists. From here on the caller says the lines that it said.
    fixed = saying(seen.item if caller else seen.item | {"twists": []}, caller_lines(seen))
    if not (again := next(filter(None, (trials.breaking(rule, [fixed]) for _ in range(_TRIES))), None)):
        raise InputError(
            f"the agent did not break {rule} again in {trials.plays} more conversations, so nothing was added. "
            + ("Allow more with --plays or --budget." if trials.spent else "It may be flaky, or have changed since.")
        )
    return _cut(trials, rule, again[0], [piece for piece in _pieces(again[0]) if piece[0] != "twists"], "scripted")


def _cut(trials: Trials, rule: str, start: Seen, pieces: list[Piece], caller: str) -> Seen:
    """Delta debugging: leave out ever smaller stretches, the last first, until no single piece can go."""
    best, gone, size = start, set[Piece](), max(1, len(pieces) // 2)
    while (left := [piece for piece in reversed(pieces) if piece not in gone]) and not trials.spent:
        cuts = [gone | set(left[at : at + size]) for at in range(0, len(left), size)]
        tries = ((cut, item) for cut in cuts if (item := _without(start, cut, scripted=caller == "scripted")))
        for cut, item in tries:
            if broke := trials.breaking(rule, [item], caller=caller, spare=1):
                best, gone = broke[0], cut
                break
        else:
            if size == 1:
                break
            size //= 2
    return best


def _pieces(seen: Seen) -> list[Piece]:
    lists = {(kind, ""): seen.item.get(kind, ()) for kind in ("twists", "faults")}
    lists |= {("records", table): records for table, records in seen.item.get("given", {}).items()}
    lists["caller lines", ""] = caller_lines(seen)
    return [(kind, table, at) for (kind, table), each in lists.items() for at in range(len(each))]


def _without(seen: Seen, gone: set[Piece], *, scripted: bool) -> Item | None:
    """None where the caller would have nothing to say."""

    def kept(kind: str, each: Sequence[Any], table: str = "") -> list[Any]:
        return [piece for at, piece in enumerate(each) if (kind, table, at) not in gone]

    item = seen.item | {kind: kept(kind, seen.item.get(kind, ())) for kind in ("twists", "faults")}
    given = {table: kept("records", records, table) for table, records in seen.item.get("given", {}).items()}
    item["given"] = {table: records for table, records in given.items() if records}
    if not scripted:
        return item
    return saying(item, lines) if (lines := kept("caller lines", caller_lines(seen))) else None
