"""The fix plan in the chat. Only the user's own words name a fix: no model chooses one."""

import re

from runthrough.analyze.fixes import named
from runthrough.errors import InputError
from runthrough.shape.chat import words
from runthrough.shape.chat.memory import Step
from runthrough.shape.chat.turn import Turn
from runthrough.shape.fixes import prompt_change

_PLACE = re.compile(r"\b(?:to|in|into) (\S+\.\w+(?::\w+)?)")


def fix_plan(turn: Turn, text: str = "") -> None:
    only = re.search(r"(?i)\b(?:only|just)\b(.+)|\b(?:for|about)\b(.+)", text)
    turn.tell(turn.project.fixes(only=(only[1] or only[2]).strip(" .?!") if only else None))


def apply_fixes(turn: Turn, text: str) -> None:
    project, place = turn.project, _PLACE.search(text)
    fixes = named(project.fixes().frame, _names(turn, _PLACE.sub("", text)))
    change = prompt_change(project.spec, project.store, fixes, place[1] if place else None)
    turn.tell(*change.summary, change.diff.rstrip())
    turn.need_yes(["This edits your agent."], Step("apply_fixes", {"text": text}), about=change.diff)
    applied = change.make(project.root)
    turn.decided(" ".join(applied.summary), "undo", applied.edit_id)
    turn.tell(*applied.notes, 'Say "run it again" to find out.')


def keep_fixes(turn: Turn, text: str) -> None:
    kept = turn.project.keep_fixes(_names(turn, text))
    turn.decided(f"Kept as regression scenarios: {', '.join(kept.frame['scenario_id'])}.", 'say "retire" and its id')
    turn.tell(kept)


def _names(turn: Turn, text: str) -> list[str]:
    plan = turn.project.fixes().frame
    rules = [rule for each in plan["rules"].drop_nulls() for rule in each.split(", ")]
    ids = [name for name in plan["fix_id"] if words.names(text, name)]
    found = ids + [rule for rule in rules if words.names(text, rule) and not any(words.names(id, rule) for id in ids)]
    ranks = re.search(r"(?i)(?:\bfix(?:es)?|\bapply|\bkeep|\bnumbers?) ((?:#?\d+\b(?:,? and |, ?)?)+)", text)
    if not (found := found + (re.findall(r"\d+", ranks[1]) if ranks else [])):
        raise InputError('say which fixes, by rank or id, as in "apply fixes 1 and 3". Nothing was changed.')
    return found
