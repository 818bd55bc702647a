"""Recording what a Python or HTTP agent returns: text, or OpenAI-style messages."""

from typing import Any

import msgspec

from runthrough.rehearse.conversation import Conversation, answer_by_step
from runthrough.rehearse.failures import CutOff
from runthrough.rehearse.values import arguments_json, from_json, plain, to_json
from runthrough.spec.history import steps_of
from runthrough.store.transcript import Event

_WANTED = "It should return text, or a list of OpenAI-style messages."


def record_reply(conversation: Conversation, reply: object) -> None:
    """Anything else, or no words at all, is an `agent_error`, unless a tool has just ended the conversation."""
    if isinstance(reply, str):
        if reply.strip():
            return conversation.say(reply)
    elif reply is not None:
        _merge(conversation, _new_steps(reply))
    if not conversation.agent_said and not conversation.ended:
        raise CutOff("agent_error", f"The agent said nothing. {_WANTED}")
    return None


def _new_steps(reply: object) -> list[dict[str, Any]]:
    """The agent's words and calls since the caller's last message: it may have returned the whole conversation."""
    try:
        messages = plain(reply)
        messages = [messages] if isinstance(messages, dict) else messages
        roles = [message["role"] for message in messages]
        start = max((index + 1 for index, role in enumerate(roles) if role == "user"), default=0)
        if set(roles) - {"user", "assistant", "tool", "system", "developer"} or not all(
            isinstance(message.get("content"), str | list | None) for message in messages if message["role"] != "tool"
        ):
            raise TypeError
        return [step for step in steps_of(messages[start:]) if "system" not in step]
    except TypeError, KeyError, ValueError, RecursionError, msgspec.MsgspecError:
        raise CutOff("agent_error", f"The agent returned {repr(reply)[:200]}. {_WANTED}") from None


def _merge(conversation: Conversation, steps: list[dict[str, Any]]) -> None:
    """Lay the turn out as the messages tell it, with each recorded call once and in the order it was made.

    The messages know which calls a model asked for together and what was said between them. They may also hold
    calls of the agent's own tools, which nothing else saw.
    """
    with conversation.lock:
        transcript, start = conversation.transcript, conversation.turn_start
        recorded = transcript.events[start:]
        matched = _match(steps, recorded)
        order: list[tuple[Event, set[object]]] = []  # events that share a mark share a step
        marks: dict[int, set[object]] = {event.seq: {event.step} for event in recorded}
        message, placed, problem = 0, 0, None
        last_call = max((index for index, step in enumerate(steps) if "tool" in step), default=-1)
        for index, step in enumerate(steps):
            message += not step.get("together")
            upto = matched[index].seq - start + 1 if index in matched else len(recorded) * (index > last_call)
            order += [(event, marks[event.seq]) for event in recorded[placed:upto]]
            placed = max(placed, upto)
            if index in matched:
                marks[matched[index].seq].add(("message", message))
            elif "tool" in step:
                problem = problem or _unseen_problem(conversation, step)
                order.append((_own_call(step), {("message", message)}))
            else:
                conversation.say(step["agent"])
                order.append((transcript.events[-1], {("message", message)}))
        order += [(event, marks[event.seq]) for event in recorded[placed:]]
        transcript.step, previous = transcript.events[start - 1].step, set[object]()
        for seq, (event, own) in enumerate(order, start):
            together = event.kind == "tool_call" and bool(own & previous)
            transcript.step += not together
            event.seq, event.step, previous = seq, transcript.step, own | previous if together else own
        transcript.events[start:] = [event for event, _ in order]
        answer_by_step(transcript.events[start:])
    if problem:
        raise problem


def _match(steps: list[dict[str, Any]], recorded: list[Event]) -> dict[int, Event]:
    """The recorded call that each reported one is: by name and arguments, else by name, as frameworks add defaults."""
    left, matched = list(recorded), dict[int, Event]()
    for exactly in True, False:
        for index, step in enumerate(steps):
            same = (
                e for e in left if e.tool == step["tool"] and (not exactly or from_json(e.args or "") == step["args"])
            )
            if "tool" in step and index not in matched and (event := next(same, None)):
                matched[index] = event
                left.remove(event)
    return matched


def _own_call(step: dict[str, Any]) -> Event:
    result = to_json(step["result"]) if "result" in step else None
    error = None if result else step.get("error", "The call was never made.")
    return Event(0, 0, "tool_call", None, None, step["tool"], arguments_json(step["args"]), result, error)


def _unseen_problem(conversation: Conversation, step: dict[str, Any]) -> CutOff | None:
    name, advice = step["tool"], "Call the tools that it is given, or wrap its own with rt.wrap."
    if "result" not in step and "error" not in step:
        return CutOff("agent_error", f"The agent returned a call of {name} that it had not made. {advice}")
    if "result" in step and conversation.would_change(name, step["args"]):
        return CutOff("blocked", f"The agent ran a {name} of its own, so the records do not show its effect. {advice}")
    return None
