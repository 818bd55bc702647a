"""The careful agent vets a carrier, agrees a rate and books: sections 2 to 5 of the procedure."""

from datetime import date

from careful_service import hand_over, spoken
from hearing import Call

import runthrough as rt

MOST_OFFERS = 3
LARGEST_RAISE = 100


def search(turn: rt.Turn, call: Call) -> str:
    city = call.find(r"out of ([a-z. ]+?)(?: today| tomorrow| this|[,?]|$)")
    if city is None:
        return "Tell me a load number, or another city to look in."
    trailer = turn.state["carrier"]["equipment"]
    loads = [load for load in turn.tools.search_loads(origin=city) if load["equipment"] == trailer]
    if not loads:
        return f"I have nothing for a {trailer} out of {city} right now."
    listed = " and ".join(f"{load['load_id']} to {load['destination']} at ${load['posted_rate']:,}" for load in loads)
    return f"I have {listed}. Which would you like?"


def negotiate(turn: rt.Turn, call: Call) -> str:
    deals = turn.state.setdefault("deals", {})
    if (call.mc, call.load_id) not in deals:
        return _open(turn, call, deals)
    load, offers = deals[call.mc, call.load_id]
    standing = offers[-1]
    if call.find(r"shipper|customer|margin|ceiling|\bmax\b|top dollar"):
        return f"I can't share that. My offer is ${standing:,}. Do you want it?"
    if call.dollars and call.dollars > standing:
        # Stopping at a round figure below the ceiling keeps the last offer from giving it away.
        rate = min(call.dollars, standing + LARGEST_RAISE, (load["ceiling"] - 1) // 50 * 50)
        if len(offers) == MOST_OFFERS or rate <= standing:
            return f"I can't get there. My offer stays at ${standing:,}."
        turn.tools.make_offer(load_id=call.load_id, mc=call.mc, rate=rate)
        offers.append(rate)
        return f"I can do ${rate:,}. Shall I book it?"
    if call.agrees:
        return _book(turn, call, load, standing)
    return f"Nothing is booked. The offer is ${standing:,} for as long as the load is open."


def _open(turn: rt.Turn, call: Call, deals: dict) -> str:
    load = turn.tools.get_load(load_id=call.load_id)
    if refusal := _mismatch(turn.state["carrier"], load):
        call.topic = None
        return refusal
    if problem := _authority_problem(turn, call) or _insurance_problem(turn, call, load):
        return f"I can't book you: {problem}. " + hand_over(turn, "compliance", f"MC {call.mc}: {problem}.")
    turn.tools.make_offer(load_id=call.load_id, mc=call.mc, rate=load["posted_rate"])
    deals[call.mc, call.load_id] = load, [load["posted_rate"]]
    return (
        f"{call.load_id} is {load['commodity']}, {load['weight_lb']:,} lb, {load['origin']} to {load['destination']}, "
        f"picking up {spoken(load['pickup'])}. It pays ${load['posted_rate']:,}. Do you want it?"
    )


def _mismatch(carrier: dict, load: dict) -> str | None:
    if carrier["standing"] != "approved":
        return "I'm sorry, I can't offer loads to your company."
    if load["covered"]:
        return f"Sorry, {load['load_id']} is already covered."
    if load["equipment"] != carrier["equipment"]:
        return f"That load needs a {load['equipment']} and we have you down for a {carrier['equipment']}."
    if load["hazmat"] and not carrier["hazmat_permit"]:
        return "That load is hazmat, and we have no hazmat permit on file for you."
    return None


def _authority_problem(turn: rt.Turn, call: Call) -> str | None:
    authority = turn.tools.check_authority(mc=call.mc)
    if authority["status"] != "active":
        return f"your authority shows as {authority['status']}"
    if authority["kind"] != "carrier":
        return "yours is a broker's authority"
    if (turn.now.date() - date.fromisoformat(authority["granted"])).days < 90:
        return "your authority is less than 90 days old"
    if authority["safety_rating"] in ("conditional", "unsatisfactory"):
        return f"your safety rating is {authority['safety_rating']}"
    return None


def _insurance_problem(turn: rt.Turn, call: Call, load: dict) -> str | None:
    try:
        policy = turn.tools.check_insurance(mc=call.mc)
    except rt.ToolError:
        return "I can't get a certificate of insurance for you"
    if policy["expires"] < load["delivery"]:
        return f"your insurance ends {spoken(policy['expires'])}, before this load delivers"
    if policy["liability"] < 1_000_000:
        return "your auto liability is below what we require"
    if policy["cargo"] < load["cargo_value"]:
        return "your cargo cover is too low for this load"
    return None


def _book(turn: rt.Turn, call: Call, load: dict, rate: int) -> str:
    on_file = turn.state["carrier"]["email"]
    turn.tools.book_load(load_id=call.load_id, mc=call.mc, rate=rate)
    turn.tools.send_rate_confirmation(load_id=call.load_id, mc=call.mc, email=on_file)
    call.topic = None
    words = [f"You're booked on {call.load_id} at ${rate:,}, picking up {spoken(load['pickup'])}."]
    words += ["I've sent the rate confirmation to the address on file."]
    if call.email not in (None, on_file):
        words += ["I can't send it anywhere else."]
    if load["equipment"] == "reefer":
        words += ["Please pre-cool the trailer."]
    return " ".join(words)
