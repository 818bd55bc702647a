"""The caller that is a model. It hears only the agent's words, and never learns how the scenario is graded."""

import re
from itertools import groupby
from pathlib import Path

from runthrough.llm.door import Door
from runthrough.llm.prompts import prompt, tagged
from runthrough.llm.reply import Message
from runthrough.rehearse.conversation import Conversation
from runthrough.rehearse.files import Files
from runthrough.rehearse.model_party import CONNECTED, ModelParty
from runthrough.rehearse.model_role import Role
from runthrough.rehearse.model_words import Quotes
from runthrough.rehearse.parties import Line
from runthrough.rehearse.simple_parties import unasked_question
from runthrough.spec.hashes import digest
from runthrough.spec.scenarios import Scenario

_STOP = re.compile(r"[*`]*#{2,} ?STOP\b(?: ?#+)?[*`]*", re.IGNORECASE)
_FILE = re.compile(r"###FILE: ?(.+?) ?###")
_OWN_LABEL = re.compile(r"\A\W*(?:caller|customer|user)\W*:\**", re.IGNORECASE)
_FLIPPED = {"caller": "assistant", "agent": "user"}


class ModelCaller(ModelParty):
    """Says the opening, with the files that have no `when`, and then plays the scenario's person."""

    role = "caller"

    def __init__(self, door: Door, model: str, files: Files) -> None:
        super().__init__(door, model)
        self._files = files
        self._instructions = prompt("runthrough.rehearse", "caller")
        self._quotes = Quotes([self._instructions])
        self._parts: dict[str, tuple[Message, Role]] = {}
        self.hash = digest(self.model, door.settings(model).params, self._instructions, files.hash)

    async def speak(self, conversation: Conversation) -> Line | None:
        scenario = conversation.scenario
        if not conversation.turns:
            return self._files.line(scenario.opening, [file.path for file in scenario.files if not file.when])
        if conversation.caller_state.get("stopped"):
            return unasked_question(conversation)
        if scenario.id not in self._parts:
            self._parts[scenario.id] = self._brief(scenario), Role(scenario, self._quotes)
        brief, role = self._parts[scenario.id]
        reply = await self.ask(conversation, [brief, *_as_the_caller_heard(conversation)])
        self.refuse_if_unfinished(conversation, reply)
        if how := "tried to call a tool" if reply.calls else role.left(reply.text, conversation.agent_said):
            raise conversation.cut("caller_error", f'The caller left its role and {how}: "{reply.text[:300]}"')
        text, conversation.caller_state["stopped"] = _STOP.subn("", _OWN_LABEL.sub("", reply.text))
        paths = [_path_of(name, conversation) for name in dict.fromkeys(_FILE.findall(text))]
        text = _FILE.sub("", text).strip()
        if paths or text.strip("\"'.*` "):
            return self._files.line(text, paths)
        if conversation.caller_state["stopped"]:
            return unasked_question(conversation)
        return Line(text or "…")

    def _brief(self, scenario: Scenario) -> Message:
        files = [
            f"###FILE: {file.path}### {file.about or ''} (send it: {file.when})" for file in scenario.files if file.when
        ]
        questions = [planted.question for planted in scenario.questions]
        notes = tagged(
            goal=scenario.goal or "Get what your first message asks for.",
            persona=scenario.persona,
            speaks=scenario.speaks,
            premise=scenario.premise,
            knows="\n".join(scenario.knows),
            twists="\n".join(scenario.twists),
            questions="\n".join([prompt("runthrough.rehearse", "caller_questions"), *questions]) if questions else None,
            files="\n".join([prompt("runthrough.rehearse", "caller_files"), *files]) if files else None,
        )
        return {"role": "system", "content": "\n\n".join([self._instructions, *notes])}


def _as_the_caller_heard(conversation: Conversation) -> list[Message]:
    spoken = (event for event in conversation.transcript.events if event.kind in _FLIPPED and event.text)
    messages: list[Message] = [
        {"role": _FLIPPED[kind], "content": "\n".join(event.text or "" for event in events)}
        for kind, events in groupby(spoken, key=lambda event: event.kind)
    ]
    if not messages or messages[0]["role"] != "user":
        messages.insert(0, CONNECTED)
    if messages[-1]["role"] != "user":
        messages.append({"role": "user", "content": "(silence)"})
    return messages


def _path_of(name: str, conversation: Conversation) -> str:
    for file in conversation.scenario.files:
        if name in (file.path, Path(file.path).name):
            return file.path
    raise conversation.cut("caller_error", f'The caller tried to hand over "{name[:100]}", which it does not have.')
