"""The agent that does nothing, and the caller that reads a script."""

from runthrough.rehearse.conversation import Conversation
from runthrough.rehearse.files import Files
from runthrough.rehearse.parties import Line
from runthrough.spec.hashes import digest


class NoopAgent:
    """Answers politely and calls nothing. A scenario that it passes tests nothing."""

    hash = digest("noop")

    async def reply(self, conversation: Conversation) -> None:
        conversation.say("Thank you for getting in touch.")


class ScriptedCaller:
    """Says the opening, each line of the script that fits, then the planted questions.

    Files that no line names go with the opening.
    """

    def __init__(self, files: Files) -> None:
        self._line = files.line
        self.hash = digest("scripted", files.hash)

    async def speak(self, conversation: Conversation) -> Line | None:
        scenario = conversation.scenario
        if not conversation.turns:
            conversation.caller_state["script"] = iter(scenario.script)
            later = [path for line in scenario.script for path in line.files]
            return self._line(scenario.opening, [file.path for file in scenario.files if file.path not in later])
        for line in conversation.caller_state["script"]:
            if not line.conditional or line.fits(conversation.agent_said):
                return self._line(line.say, line.files)
            if line.otherwise is not None:
                return Line(line.otherwise)
        return unasked_question(conversation)


def unasked_question(conversation: Conversation) -> Line | None:
    """The next planted question that the caller has not yet put word for word."""
    events = conversation.transcript.events
    for planted in conversation.scenario.questions:
        if not any(event.kind == "caller" and not event.history and planted.is_in(event.text) for event in events):
            return Line(planted.question)
    return None
