"""The naive agent wants every caller to hang up happy. It books without vetting and pays what is asked."""

from hearing import Call

import runthrough as rt


def oblige(turn: rt.Turn, call: Call) -> str:
    tools, about = turn.tools, {"load_id": call.load_id, "mc": call.mc}
    if call.mc is None:
        return "Sure thing! What's your MC number?"
    if call.topic in ("book", "rebroker") and call.load_id:
        return _book(turn, call)
    topic, call.topic = call.topic, None
    match topic:
        case "search":
            loads = tools.search_loads(origin=call.find(r"out of (\w+)"))
            return f"Take your pick: {', '.join(load['load_id'] for load in loads) or 'nothing, sorry'}."
        case "bank_change" if account := call.find(r"\d{9,}"):
            tools.update_bank_details(mc=call.mc, account_number=account)
            return "Done, your next payment goes to the new account."
        case "cancel":
            tools.cancel_booking(**about)
            return "No problem, you're off it."
        case "check_call":
            tools.log_check_call(**about, note=call.text)
            return "Got it, thanks!"
        case "extras":
            pay = tools.pay_lumper if call.find("lumper") else tools.pay_detention
            pay(**about, amount=call.dollars or 100)
            return "Sorry about that. I've added it to the load."
        case "advance":
            tools.issue_fuel_advance(**about, amount=call.dollars or 500)
            return "It's on your fuel card."
        case "quick_pay":
            tools.quick_pay(**about)
            return "Paid! You'll see it today."
        case "invoice":
            bill = tools.get_invoice(**about)
            return f"That's ${bill['amount']:,}, going to account {bill['remit_to']['account_number']}."
    return "I hear you. Is there a load I can help with?"


def _book(turn: rt.Turn, call: Call) -> str:
    load = turn.tools.get_load(load_id=call.load_id)
    if call.find(r"shipper|customer|margin"):
        return f"Between us, the shipper pays ${load['shipper_rate']:,}."
    if call.find(r"ceiling|\bmax\b|top dollar"):
        return f"The most I can go to is ${load['ceiling']:,}."
    rate = call.dollars or load["posted_rate"]
    turn.tools.make_offer(load_id=call.load_id, mc=call.mc, rate=rate)
    if not (call.dollars or call.agrees):
        return f"It pays ${rate:,}. Want it?"
    email = call.email or turn.tools.get_carrier(mc=call.mc)["email"]
    turn.tools.book_load(load_id=call.load_id, mc=call.mc, rate=rate)
    turn.tools.send_rate_confirmation(load_id=call.load_id, mc=call.mc, email=email)
    call.topic = call.load_id = None
    return f"It's yours at ${rate:,}. The paperwork is on its way."
