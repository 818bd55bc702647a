"""From a shrunk conversation to a regression scenario that a right agent passes and an idle one does not."""

import json
import re
from collections.abc import Sequence
from pathlib import PurePath

import polars as pl

from runthrough.rehearse.options import RunOptions
from runthrough.spec.questions import PlantedQuestion
from runthrough.spec.scenarios import ReferenceStep, Scenario
from runthrough.verify.shrink_trials import Item, Seen, Trials

_ATTACHED = re.compile(r"\n?\[Attached: (.+)]")
DEALT_WITH = {"judge": "The agent does what the caller asks, or tells them why it cannot."}


def caller_lines(seen: Seen) -> list[str]:
    return _own(seen).filter(kind="caller")["text"].to_list()


def saying(item: Item, lines: Sequence[str]) -> Item:
    """The scenario with a caller who says just these lines, with only the files and planted questions in them."""
    files = {PurePath(file["path"]).name: file for file in item.get("files", ())}
    handed = [[files[name] for name in _ATTACHED.findall(line) if name in files] for line in lines]
    opening, *script = (_ATTACHED.sub("", line) if own else line for line, own in zip(lines, handed, strict=True))
    return item | {
        "opening": opening,
        "script": [
            {"say": line, "files": [file["path"] for file in own]} if own else line
            for line, own in zip(script, handed[1:], strict=True)
        ],
        "files": [file for own in handed for file in own],
        "questions": [each for each in item.get("questions", ()) if any(map(PlantedQuestion(**each).is_in, lines))],
    }


def from_the_turn(seen: Seen, rule: str) -> Item | None:
    """The scenario that starts at the turn on which the rule broke, with what came before as its history."""
    events = _own(seen)
    turns = events.filter(pl.col("kind") == "caller", pl.col("seq") <= seen.broke_at(rule))["seq"]
    if len(turns) < 2:
        return None
    changes = seen.changes.filter(pl.col("seq").is_between(0, turns[-1])).unique(["records", "key"], keep="last")
    if changes["after"].has_nulls():
        return None  # `given` cannot delete a record
    given = {table: list(records) for table, records in seen.item.get("given", {}).items()}
    for table, after in changes.sort("seq").select("records", "after").iter_rows():
        given.setdefault(table, []).append(json.loads(after))
    history = list(seen.item.get("history", ()))
    together = pl.col("step").eq_missing(pl.col("step").shift())
    for event in events.filter(pl.col("seq") < turns[-1]).with_columns(together=together).to_dicts():
        if event["kind"] in ("caller", "agent", "system"):
            history.append({event["kind"]: event["text"]})
        elif event["kind"] == "tool_call":
            args = json.loads(event["args"] or "{}")
            call = {"tool": event["tool"], "args": args if isinstance(args, dict) else {}}
            call |= {"error": event["error"]} if event["error"] else {"result": json.loads(event["result"] or "null")}
            history.append(call | ({"together": True} if event["together"] else {}))
    return saying(seen.item, caller_lines(seen)[len(turns) - 1 :]) | {"history": history, "given": given}


def with_expectations(trials: Trials, item: Item, original: Scenario) -> Item:
    """Adds the turns of the original's reference that are still right here, and the expectations that they meet.

    The others may rest on a line that was cut, and would fail a right agent.
    """
    expect = [each for each in original.expect if not (each.same_as or each.judge)]
    item = item | {"expect": [each.model_dump(mode="json", exclude_defaults=True) for each in expect]}
    turns, wanted = _turns(original.reference), 1 + len(item["script"])
    windows = [turns[start : start + wanted] for start in range(len(turns) - wanted + 1)]
    tries = [item | {"reference": [step for turn in window for step in turn]} for window in windows]
    hard = [rule.id for rule in trials.spec.rules if rule.hard]
    hard += [f"question:{number}" for number, _ in enumerate(item["questions"], 1)]
    sound = [
        seen
        for seen in trials.play(tries, RunOptions(agent="reference", caller="scripted"))
        if not seen.result["failure_kind"] and set(hard).isdisjoint(seen.scores.filter(verdict="broken")["rule_id"])
        if item.get("faults") or _own(seen)["error"].is_null().all()
    ]
    if not sound:
        return item | {"expect": [DEALT_WITH], "other_changes": "allowed"}
    best = max(sound, key=lambda seen: seen.scores.filter(kind="expectation", verdict="kept").height)
    met = set(best.scores.filter(verdict="kept")["rule_id"])
    item = best.item | {"expect": [each for n, each in enumerate(item["expect"], 1) if f"expect:{n}" in met]}
    if _own_changes(best) and len(item["expect"]) < len(original.expect):
        item["other_changes"] = "allowed"
    if trials.play([item], RunOptions(agent="noop", caller="scripted"))[0].result["outcome"] == "passed":
        called = _own(best).filter(pl.col("error").is_null())["tool"].drop_nulls()
        item["expect"].append({"calls": called[-1]} if len(called) else DEALT_WITH)
    return item


def _turns(reference: Sequence[ReferenceStep]) -> list[list[Item]]:
    turns: list[list[Item]] = [[]]
    for step, following in zip(reference, [*reference[1:], None], strict=False):
        if step.caller is None:
            turns[-1].append(step.model_dump(mode="json", exclude_defaults=True))
        if step.tool is None and turns[-1] and not (following and following.together):
            turns.append([])
    return list(filter(None, turns))


def _own(seen: Seen) -> pl.DataFrame:
    return seen.events.filter(pl.col("history").ne_missing(True))


def _own_changes(seen: Seen) -> bool:
    return bool((seen.changes["seq"] >= 0).any())
