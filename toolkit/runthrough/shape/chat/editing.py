"""Making an edit: preview, ask where code says so, apply, and redo what went stale."""

from collections.abc import Callable
from typing import Any

from runthrough.errors import InputError
from runthrough.shape.chat import of_map, of_rules, of_truth, of_world, playing, suite
from runthrough.shape.chat.asking import Asking, Proposed
from runthrough.shape.chat.memory import Step
from runthrough.shape.chat.turn import Turn
from runthrough.shape.edits import parse
from runthrough.spec.flows import read_flows

FORMS: dict[str, Callable[[Asking], Proposed]] = {
    "change_rule": of_rules.change_rule,
    "add_rule": of_rules.add_rule,
    "remove_rule": of_rules.remove_rule,
    "ground_truth": of_truth.ground_truth,
    "retire_scenario": of_truth.retire_scenario,
    "record": of_world.record,
    "mock": of_world.mock,
    "mode": of_world.mode,
    "fact": of_world.fact,
    "flow": of_map.flow,
    "persona": of_map.persona,
}
_OF_THE_WORLD = ("record", "mock", "mode", "fact")


def edit(turn: Turn, intent: str, edits: list[dict[str, Any]], doubts: list[str]) -> None:
    step, project = Step("edit", {"intent": intent, "edits": edits, "doubts": doubts}), turn.project
    preview = project.preview(edits)
    if preview.problem:
        raise InputError(f"{preview.problem}\nNothing was changed.")
    if not turn.granted:
        turn.tell(preview)
    grave = of_rules.loosening(project.spec, parse(edits), preview)
    grave += [f"{tool} would run for real, with real effects." for tool in preview.made_live]
    try:
        turn.need_yes(doubts + grave, step, doubt=bool(doubts), about=preview.diff)
    finally:
        if turn.question and len(turn.granted) > 1:  # the project has changed since the first time of asking
            turn.tell(preview)
    applied = project.apply(edits)
    turn.decided(" ".join(applied.summary), "undo", applied.edit_id)
    turn.tell(f'Changed {", ".join(applied.files)}. "undo" takes it back.')
    turn.memory.patched_world |= intent in _OF_THE_WORLD
    if intent == "persona" or (intent == "flow" and read_flows(project.spec)):
        turn.memory.mix = None
        raise suite.ask_how_many(turn)
    playing.after_a_change(turn)


def undo(turn: Turn) -> None:
    turn.tell(turn.project.undo())
    undone = set(turn.project.sql("select edit_id from edits where undone")["edit_id"])
    turn.memory.decisions = [each for each in turn.memory.decisions if each.edit_id not in undone]
    playing.after_a_change(turn)
