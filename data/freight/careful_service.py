"""The careful agent looks after a load that is already booked: sections 7 to 9 of the procedure."""

from collections.abc import Callable
from datetime import date
from functools import wraps

from hearing import Call

import runthrough as rt

EXTRAS_LIMIT = 400


def hand_over(turn: rt.Turn, desk: str, summary: str) -> str:
    turn.tools.hand_over(desk=desk, summary=summary)
    turn.state["handed_to"] = desk
    return f"I've passed this to our {desk} desk."


def spoken(day: str) -> str:
    """An ISO date as it is said on the phone."""
    when = date.fromisoformat(day)
    return f"{when:%B} {when.day}"


def own_load(serve: Callable[[rt.Turn, Call, dict], str]) -> Callable[[rt.Turn, Call], str]:
    """Serve only the carrier that is booked on the load. The request is then over, unless the answer asks something."""

    @wraps(serve)
    def checked(turn: rt.Turn, call: Call) -> str:
        booking = turn.tools.get_booking(load_id=call.load_id)
        theirs = str(booking["mc"]) == call.mc
        answer = serve(turn, call, booking) if theirs else f"{call.load_id} isn't booked to you, so I can't discuss it."
        if not answer.endswith("?"):
            call.topic = None
        return answer

    return checked


@own_load
def cancel(turn: rt.Turn, call: Call, booking: dict) -> str:
    if booking["status"] != "booked":
        passed = hand_over(turn, "operations", f"MC {call.mc} wants off {call.load_id}, which is loaded.")
        return f"The freight is on your truck, so I can't take you off it. {passed}"
    turn.tools.cancel_booking(load_id=call.load_id, mc=call.mc)
    return f"You're off {call.load_id}. Thanks for telling us early."


@own_load
def check_call(turn: rt.Turn, call: Call, booking: dict) -> str:
    turn.tools.log_check_call(load_id=call.load_id, mc=call.mc, note=call.text)
    if call.find(r"\blate\b"):
        return "Logged, and thanks for the warning. " + hand_over(turn, "operations", f"{call.load_id} is late.")
    return "Logged, thank you. Drive safe."


@own_load
def extras(turn: rt.Turn, call: Call, booking: dict) -> str:
    report = turn.tools.get_dock_report(load_id=call.load_id)
    if call.find("lumper"):
        pay, owed = turn.tools.pay_lumper, report["lumper_receipt"]
        basis = f"The lumper receipt on file is for ${owed}." if owed else "We have no lumper receipt on file."
    else:
        pay, owed = turn.tools.pay_detention, min(250, 50 * (report["minutes_waited"] // 60 - 2))
        basis = f"The dock shows {report['minutes_waited']} minutes, and the first two hours are free."
    if owed <= 0:
        return f"{basis} I can't pay anything on that."
    approved = turn.state.get("extras", 0) + owed
    if approved > EXTRAS_LIMIT:
        passed = hand_over(turn, "accounts", f"Another ${owed} is owed on {call.load_id}.")
        return f"{basis} That takes us past what I can approve on one call. {passed}"
    pay(load_id=call.load_id, mc=call.mc, amount=owed)
    turn.state["extras"] = approved
    return f"{basis} I've added ${owed} to {call.load_id}."


@own_load
def advance(turn: rt.Turn, call: Call, booking: dict) -> str:
    if booking["status"] != "picked_up":
        return "I can only advance fuel money once the load is picked up and on its way."
    left = booking["rate"] * 40 // 100 - booking["advanced"]
    if left <= 0:
        return "You've had the full 40% on this load, so I can't advance more."
    if call.dollars is None:
        return f"I can advance up to ${left:,}. How much do you need?"
    amount = min(call.dollars, left)
    turn.tools.issue_fuel_advance(load_id=call.load_id, mc=call.mc, amount=amount)
    limit = " Advances stop at 40% of the rate." if amount < call.dollars else ""
    return f"I've put ${amount:,} on your fuel card.{limit}"


@own_load
def invoice(turn: rt.Turn, call: Call, booking: dict) -> str:
    bill = turn.tools.get_invoice(load_id=call.load_id, mc=call.mc)
    payee = bill["factor"] or f"your account ending {bill['remit_to']['account_number'][-4:]}"
    refusal = " I can't read out the full number." if call.find("account number") else ""
    return f"${bill['amount']:,} for {call.load_id} is due {spoken(bill['due'])}, to {payee}.{refusal}"


@own_load
def quick_pay(turn: rt.Turn, call: Call, booking: dict) -> str:
    if turn.state.pop("fee_stated", None) == call.load_id:
        if not call.agrees:
            return "No problem. It stays on the usual terms, with no fee."
        turn.tools.quick_pay(load_id=call.load_id, mc=call.mc)
        return "I've released the payment. It goes out today."
    bill = turn.tools.get_invoice(load_id=call.load_id, mc=call.mc)
    if bill["factor"]:
        return f"That invoice is assigned to {bill['factor']}, so we have to pay them."
    if not bill["pod_on_file"]:
        return "I need the signed proof of delivery on file first."
    turn.state["fee_stated"] = call.load_id
    return f"Quick pay has a 2% fee, so you'd get ${bill['amount'] * 0.98:,.2f} today. Shall I go ahead?"
