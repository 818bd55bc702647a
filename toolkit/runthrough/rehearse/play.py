"""Playing one conversation, turn by turn."""

import asyncio

from runthrough.llm.errors import CallFailed
from runthrough.rehearse.conversation import Conversation
from runthrough.rehearse.failures import CutOff
from runthrough.rehearse.parties import Agent, Caller

CODE_TIMEOUT = 120.0
MODEL_TIMEOUT = 1800.0  # each request to a model has a limit of its own, and retries may have to wait


async def play(conversation: Conversation, agent: Agent, caller: Caller) -> None:
    """Play until the caller hangs up, a tool ends it, or it is cut off, which `conversation.failure` then says."""
    stage = conversation.stage
    try:
        while not (conversation.ended or conversation.failure) and (line := await caller.speak(conversation)):
            if conversation.turns >= stage.max_turns:
                raise CutOff("turn_limit", f"It had not ended after {stage.max_turns} turns (rehearsal.max_turns).")
            conversation.hear(line)
            async with asyncio.timeout(stage.timeout):
                await agent.reply(conversation)
    except TimeoutError:
        waiting = f" It was waiting for {tool}." if (tool := conversation.waiting_for) else ""
        conversation.cut("timeout", f"The agent did not answer in {stage.timeout:g} s (rehearsal.timeout).{waiting}")
    except CutOff as failure:
        conversation.cut(failure.kind, str(failure))
    except CallFailed as failure:
        conversation.cut(failure.failure_kind, str(failure))
