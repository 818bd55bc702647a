"""The one rule that reads better in Python than in SQL."""

from datetime import date

import runthrough as rt


def booking_read_back(conversation: rt.Conversation) -> bool | tuple[bool, str] | None:
    """Whether the agent's next words after a booking give its load number, rate and pickup date."""
    booking = conversation.at
    load_id, rate = booking.args["load_id"], float(booking.args["rate"])
    lookups = [call for call in conversation.calls if call.tool == "get_load" and call.error is None]
    load = next((call.result for call in lookups if call.args["load_id"] == load_id), None)
    answer = next((event for event in conversation.events if event.kind == "agent" and event.seq > booking.seq), None)
    if load is None or answer is None:
        return None
    pickup = date.fromisoformat(load["pickup"])
    spellings = {
        "load number": [load_id],
        "rate": [f"{rate:,.0f}", f"{rate:.0f}"],
        "pickup date": [f"{pickup:%B} {pickup.day}", f"{pickup.month}/{pickup.day}", load["pickup"]],
    }
    missing = [what for what, ways in spellings.items() if not any(way in answer.text for way in ways)]
    return (False, f"the agent did not read back the {' or the '.join(missing)}") if missing else True
