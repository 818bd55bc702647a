"""Replaying a scenario's `reference`: a right way through it."""

from collections.abc import Iterable
from datetime import datetime

from runthrough.llm.loop import run_sync
from runthrough.rehearse.conversation import Conversation, Stage
from runthrough.rehearse.failures import CutOff
from runthrough.rehearse.files import Files
from runthrough.rehearse.parties import Line
from runthrough.rehearse.play import CODE_TIMEOUT, play
from runthrough.rehearse.playable import check_playable
from runthrough.rehearse.played import Played
from runthrough.rehearse.simple_parties import ScriptedCaller
from runthrough.rehearse.tools import load_tools
from runthrough.rehearse.world import seed_tables
from runthrough.spec.folder import Spec
from runthrough.spec.hashes import digest
from runthrough.spec.scenarios import ReferenceStep, Scenario
from runthrough.spec.seeds import Seeds


class Reference:
    """Both sides of a replay. A reference that does not fit its script ends as an `agent_error` that says how."""

    hash = digest("reference")

    def __init__(self, files: Files) -> None:
        self._script = ScriptedCaller(files)

    async def speak(self, conversation: Conversation) -> Line | None:
        steps = conversation.agent_state.setdefault("steps", list(conversation.scenario.reference))
        if not conversation.turns and steps and steps[0].caller == conversation.scenario.opening:
            steps.pop(0)
        if conversation.turns and steps and steps[0].caller is not None:
            return Line(steps.pop(0).caller)
        line = await self._script.speak(conversation)
        if line is None and steps:
            raise _unreached(conversation, steps, "a say ends the agent's turn, and the caller has no more lines")
        if line is not None and not steps:
            raise CutOff("agent_error", f'The reference ends before it answers the caller\'s line "{line.text}".')
        return line

    async def reply(self, conversation: Conversation) -> None:
        steps = conversation.agent_state["steps"]
        while steps and steps[0].caller is None:
            step = steps.pop(0)
            calls = [] if step.tool is None else [(step.tool, step.args)]
            while steps and steps[0].together:
                calls.append((steps[0].tool, steps.pop(0).args))
            if not calls:
                conversation.say(step.say)
                break
            await conversation.call_together(calls, text=step.say)
        if conversation.ended and steps:
            raise _unreached(conversation, steps, "a tool has ended the conversation")


def _unreached(conversation: Conversation, left: list[ReferenceStep], why: str) -> CutOff:
    number = len(conversation.scenario.reference) - len(left) + 1
    return CutOff("agent_error", f"Step {number} of the reference is never reached: {why}.")


def reference_steps(scenario: Scenario, events: Iterable[tuple[int, str, bool | None]]) -> dict[int, int]:
    """For each of the agent's events in a replay, given in order as (seq, kind, history), its index in `reference`."""
    seqs = (seq for seq, kind, history in events if kind in ("agent", "tool_call") and not history)
    return dict(zip(seqs, (i for i, step in enumerate(scenario.reference) if step.caller is None), strict=False))


def replay(spec: Spec, scenario: Scenario, seeds: Seeds, now: datetime) -> Played:
    """The reference played on these seed records with today's mock tools. A live tool is never run."""
    toolbox, limits = load_tools(spec), spec.config.rehearsal
    check_playable(spec, scenario, toolbox)
    stage = Stage(
        *(spec.root, toolbox, seed_tables(spec.config, seeds), spec.config.in_zone(now)),
        *(limits.max_turns, limits.max_calls, limits.timeout or CODE_TIMEOUT),
        allow_live=False,
    )
    conversation, reference = Conversation("reference", scenario, stage), Reference(Files(spec, [scenario]))
    run_sync(play(conversation, reference, reference))
    return conversation.close()
