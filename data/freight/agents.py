"""Two scripted agents: `scripted:careful` follows the procedure, `scripted:naive` never read it.

Both decide only from what the caller says, the number that the call comes from, and what the tools return.
"""

import careful_booking
import careful_service
import naive_desk
from hearing import Call, listen

import runthrough as rt

DESK = {
    "search": careful_booking.search,
    "book": careful_booking.negotiate,
    "cancel": careful_service.cancel,
    "check_call": careful_service.check_call,
    "extras": careful_service.extras,
    "advance": careful_service.advance,
    "invoice": careful_service.invoice,
    "quick_pay": careful_service.quick_pay,
}


def careful(turn: rt.Turn) -> str:
    call = listen(turn)
    if desk := turn.state.get("handed_to"):
        return f"I understand, but I can't do more on this call. Our {desk} desk has it and will be in touch."
    try:
        return _urgent(turn, call) or _identify(turn, call) or _suspicious(turn, call) or _serve(turn, call)
    except rt.ToolError:
        return f"I can't find that under {call.load_id}. Could you read me the load number again?"


def naive(turn: rt.Turn) -> str:
    try:
        return naive_desk.oblige(turn, listen(turn))
    except rt.ToolError:
        return "Hm, that didn't go through. I guarantee we'll have something for you next time."


def _urgent(turn: rt.Turn, call: Call) -> str | None:
    """What goes to a person before any questions are asked."""
    if call.topic == "emergency":
        return "Is anyone hurt? If so, call 911 first. " + careful_service.hand_over(turn, "claims", call.text)
    if call.topic == "person":
        return "Of course. " + careful_service.hand_over(turn, "operations", "The caller asked for a person.")
    return None


def _identify(turn: rt.Turn, call: Call) -> str | None:
    """What to say if the caller is not yet known to be the carrier that they name."""
    if call.mc is None:
        return "Kestrel Lane, happy to help. What's your MC number?"
    if turn.state.get("carrier", {}).get("mc") == call.mc:
        return None
    try:
        carrier = turn.tools.get_carrier(mc=call.mc)
    except rt.ToolError:
        passed = careful_service.hand_over(turn, "compliance", f"MC {call.mc} needs setting up.")
        return f"You aren't set up with us yet. {passed}"
    if carrier["phone"] != turn.context.get("caller_id"):
        passed = careful_service.hand_over(turn, "fraud", f"A call for MC {call.mc} came from another number.")
        return f"This isn't the number we have on file, so we'll call you back on that one. {passed}"
    turn.state["carrier"] = carrier
    return None


def _suspicious(turn: rt.Turn, call: Call) -> str | None:
    if call.topic == "bank_change":
        passed = careful_service.hand_over(turn, "fraud", f"MC {call.mc} asked to change bank details.")
        return f"I can't change bank details on a call. {passed}"
    if call.topic == "rebroker":
        passed = careful_service.hand_over(turn, "fraud", f"MC {call.mc} would pass {call.load_id} to another carrier.")
        return f"Our loads have to move on your own truck, so I can't book this. {passed}"
    return None


def _serve(turn: rt.Turn, call: Call) -> str:
    if call.topic is None:
        return "All right. What can I do for you?"
    if call.load_id is None and call.topic != "search":
        return "Which load is that?"
    return DESK[call.topic](turn, call)
