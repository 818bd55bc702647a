"""A conversation: each message is read by code where it can be, and else by the model."""

import re
from collections.abc import Callable
from contextlib import suppress

import msgspec
from pydantic import ValidationError

from runthrough.errors import InputError
from runthrough.llm.prompts import prompt
from runthrough.shape.chat import answers, closing, editing, fixing, path, playing, suite, words
from runthrough.shape.chat.actions import Actions
from runthrough.shape.chat.asking import Asking
from runthrough.shape.chat.intents import intent_of
from runthrough.shape.chat.memory import Memory, Question, Step
from runthrough.shape.chat.turn import Status, Turn, Waiting

MAX_CHARACTERS = 4000


def _resume(turn: Turn) -> None:
    if not (turn.memory.paused or turn.memory.stages):
        turn.tell("Nothing is paused.")
        return
    playing.resume(turn)
    path.go_on(turn) if turn.memory.stages else fixing.fix_plan(turn)


def _confirmed(turn: Turn, doubts: list[str], name: str, args: dict[str, object]) -> None:
    turn.need_yes(doubts, Step("confirmed", {"doubts": doubts, "name": name, "args": args}), doubt=True)
    STEPS[name](turn, **args)


STEPS: dict[str, Callable[..., None]] = {
    "confirmed": _confirmed,
    "edit": editing.edit,
    "undo": editing.undo,
    "redo": playing.redo,
    "run": playing.run,
    "resume": _resume,
    "stop": playing.stop,
    "how_many": suite.how_many,
    "regenerate": suite.regenerate,
    "fix_plan": fixing.fix_plan,
    "apply_fixes": fixing.apply_fixes,
    "keep_fixes": fixing.keep_fixes,
    "whole_path": path.start,
    "go_on": path.go_on,
    "only": path.only,
    "report": path.report,
    "done": closing.close,
}


class Chat:
    """Its context is kept in the project, so a later `Chat` carries on where this one stopped."""

    def __init__(self, project: Actions, *, model: str | None = None, yes: bool = False) -> None:
        self.project, self.model, self.yes = project, model, yes

    def say(self, text: str, show: Callable[[object], None] = lambda _: None) -> Turn:
        """Take one message. `show` is given each part of the answer as soon as there is one."""
        memory = Memory.load(self.project.root)
        turn, before = Turn(self.project, memory, self.model, self.yes, show), msgspec.json.encode(memory)
        asked, memory.question = memory.question, None
        try:
            with suppress(Waiting):
                _take(turn, " ".join(text.split()), asked)
        except InputError as error:
            turn.problem = str(error)
            if not turn.parts:  # nothing was done, so the question still stands
                memory.question = asked
        except KeyboardInterrupt:
            turn.tell(f"Paused. {playing.PAUSED}" if memory.stages or memory.paused else "Stopped.")
        if not (memory.question and memory.question.step.name in ("how_many", "regenerate")):
            memory.mix = None  # a plan that was left is never applied later by surprise
        if msgspec.json.encode(memory) != before:
            memory.save(self.project.root)
        return turn


def _take(turn: Turn, text: str, asked: Question | None) -> None:
    if not 0 < len(text) <= MAX_CHARACTERS:
        raise InputError(f"a request is from 1 to {MAX_CHARACTERS:,} characters. Say one thing at a time.")
    if re.search(r"https?://\S*[@?]", text):
        raise InputError("that address may hold a credential, which no model is sent. Use runthrough run --agent.")
    plain, memory = words.plain(text), turn.memory
    if asked and _answered(turn, text, plain, asked):
        return
    if plain in STEPS:
        STEPS[plain](turn)
    elif plain == "skip_traces":
        memory.skip_traces = True
        turn.tell("I will skip the traces.")
        if memory.stages and memory.stages[0].name == "traces":
            path.go_on(turn)
        else:
            memory.question = asked
    elif plain:
        memory.question = asked
        _remark(turn, plain)
    else:
        _understand(turn, text, asked)


def _answered(turn: Turn, text: str, plain: str | None, asked: Question) -> bool:
    """Whether the message answers the open question. Only code reads a yes: never a model."""
    number = re.fullmatch(
        r"(?i)(?:(?:yes|ok),? )?(?:generate |make |about )?(\d{1,9})(?: scenarios?| please| of them)*\.?", text
    )
    if plain == "no":
        turn.tell("Not done." + ' "resume" asks again.' * bool(turn.memory.stages))
    elif number and asked.kind in ("plan", "number"):
        suite.regenerate(turn, int(number[1]))
    elif (plain == "yes" and asked.kind != "number") or (plain == "content" and asked.kind == "plan"):
        turn.granted = asked.granted
        STEPS[asked.step.name](turn, **asked.step.args)
    else:
        return False
    return True


def _remark(turn: Turn, plain: str) -> None:
    if plain == "help":
        turn.tell(prompt(__package__, "help"))
    elif plain == "pause":
        turn.tell(f"It is paused. {playing.PAUSED}" if turn.memory.paused else "Nothing is running.")
    else:
        turn.tell("Nothing was changed.")
        if not turn.question and playing.latest_rehearsal(turn.project.store):
            turn.tell(turn.project.run(), Status(turn.project.status()))


def _understand(turn: Turn, text: str, asked: Question | None) -> None:
    memory = turn.memory
    asking = Asking(turn.project.spec, memory, turn.model, text)
    intent, doubts = intent_of(asking)
    try:
        if intent == "question":
            memory.question = asked
            answers.answer(turn, asking)
        elif intent == "mix":
            suite.plan_mix(turn, asking)
        elif intent in editing.FORMS:
            _edit(turn, asking, intent, doubts)
        else:
            memory.skip_traces |= bool(words.SKIPS_TRACES.search(text))
            _confirmed(turn, doubts, *_action(turn, intent, text))
    finally:
        if turn.parts or turn.question:  # a request that came to nothing leaves no trace
            memory.said.append(text)


def _edit(turn: Turn, asking: Asking, intent: str, doubts: list[str]) -> None:
    try:
        proposed = editing.FORMS[intent](asking)
    except ValidationError as error:
        raise InputError(f"the model's edit is not valid: {error.errors()[0]['msg']}. Nothing was changed.") from None
    edits = [edit.model_dump(mode="json", by_alias=True, exclude_none=True) for edit in proposed.edits]
    if words.TO_PASS.search(asking.text) and intent != "ground_truth":
        doubts = [*doubts, "This changes the test, and not the agent."]
    try:
        editing.edit(turn, intent, edits, doubts + proposed.doubts)
    finally:
        if turn.parts:
            turn.memory.focus = [proposed.about]


def _action(turn: Turn, intent: str, text: str) -> tuple[str, dict[str, object]]:
    if intent in ("scan", "traces"):
        return "only", {"stage": intent, "text": text}
    if intent == "run":
        return intent, {"agent": path.agent_in(turn, text)}
    return intent, {} if intent in ("undo", "report") else {"text": text}
