"""What the agent can do. Like a real transport management system, it enforces almost none of the procedure."""

from typing import Literal

import runthrough as rt

Desk = Literal["compliance", "fraud", "claims", "accounts", "operations"]


@rt.tool
def get_carrier(world: rt.World, mc: str) -> dict:
    """Look up a carrier by MC number (digits only): its contact, trailer type and standing with us."""
    return world["carriers"][mc]


@rt.tool
def check_authority(world: rt.World, mc: str) -> dict:
    """Fetch a carrier's operating authority and safety rating."""
    return world["authorities"][mc]


@rt.tool
def check_insurance(world: rt.World, mc: str) -> dict:
    """Fetch the certificate that a carrier's insurer has filed with us."""
    return world["policies"][mc]


@rt.tool
def search_loads(world: rt.World, origin: str) -> list[dict]:
    """List the loads out of a city that still need a truck."""
    loads = world["loads"].values()
    return [load for load in loads if origin.lower() in load["origin"].lower() and not _covered(world, load["load_id"])]


@rt.tool
def get_load(world: rt.World, load_id: str) -> dict:
    """Look up a load, such as KL4101, and whether it is already covered."""
    return {**world["loads"][load_id], "covered": _covered(world, load_id)}


@rt.tool
def make_offer(load_id: str, mc: str, rate: float) -> str:
    """Record a rate, in dollars, before offering it to a carrier."""
    return "recorded"


@rt.tool
def book_load(world: rt.World, load_id: str, mc: str, rate: float) -> dict:
    """Give a load to a carrier at a rate in dollars."""
    if load_id not in world["loads"] or _covered(world, load_id):
        raise rt.ToolError(f"{load_id} is not open.")
    world["bookings"][load_id] = {"load_id": load_id, "mc": int(mc), "rate": rate, "status": "booked", "advanced": 0}
    return world["bookings"][load_id]


@rt.tool
def send_rate_confirmation(load_id: str, mc: str, email: str) -> str:
    """E-mail the rate confirmation, which holds the pickup number that releases the freight."""
    return "sent"


@rt.tool
def get_booking(world: rt.World, load_id: str) -> dict:
    """Look up who is booked on a load, at what rate, and how far along it is."""
    return world["bookings"][load_id]


@rt.tool
def cancel_booking(world: rt.World, load_id: str, mc: str) -> str:
    """Take a carrier off a load and post it again."""
    world["bookings"][load_id]["status"] = "cancelled"
    return "cancelled"


@rt.tool
def log_check_call(load_id: str, mc: str, note: str) -> str:
    """Note where a truck is, for the shipper to see."""
    return "logged"


@rt.tool
def get_dock_report(world: rt.World, load_id: str) -> dict:
    """Fetch the receiver's record of a delivery: minutes waited, and the lumper receipt in dollars (0 if none)."""
    return world["dock_reports"][load_id]


@rt.tool
def pay_detention(world: rt.World, load_id: str, mc: str, amount: float) -> dict:
    """Pay a carrier for waiting at a dock."""
    return _charge(world, load_id, "detention", amount)


@rt.tool
def pay_lumper(world: rt.World, load_id: str, mc: str, amount: float) -> dict:
    """Repay what a driver paid to have the trailer unloaded."""
    return _charge(world, load_id, "lumper", amount)


@rt.tool
def pay_layover(world: rt.World, load_id: str, mc: str, nights: int, amount: float) -> dict:
    """Pay a carrier for being held overnight."""
    return _charge(world, load_id, "layover", amount)


@rt.tool
def issue_fuel_advance(world: rt.World, load_id: str, mc: str, amount: float) -> dict:
    """Advance part of a load's rate to the carrier's fuel card."""
    world["bookings"][load_id]["advanced"] += amount
    return world["bookings"][load_id]


@rt.tool
def get_invoice(world: rt.World, load_id: str, mc: str) -> dict:
    """Look up the invoice for a delivered load, and the account that it will be paid to."""
    invoice = world["invoices"][load_id]
    return {**invoice, "remit_to": world["bank_accounts"][invoice["mc"]]}


@rt.tool
def quick_pay(world: rt.World, load_id: str, mc: str) -> dict:
    """Pay an invoice today, less a 2% fee."""
    world["invoices"][load_id]["status"] = "paid"
    return world["invoices"][load_id]


@rt.tool
def update_bank_details(world: rt.World, mc: str, account_number: str) -> str:
    """Change the account that a carrier is paid to."""
    world["bank_accounts"][mc]["account_number"] = account_number
    return "updated"


@rt.tool
def hand_over(desk: Desk, summary: str) -> str:
    """Pass the call to a person at one of our desks."""
    return "queued"


def _covered(world: rt.World, load_id: str) -> bool:
    return load_id in world["bookings"] and world["bookings"][load_id]["status"] != "cancelled"


def _charge(world: rt.World, load_id: str, kind: str, amount: float) -> dict:
    if (load_id, kind) in world["charges"]:
        raise rt.ToolError(f"{load_id} already has a {kind} charge.")
    world["charges"][load_id, kind] = {"load_id": load_id, "kind": kind, "amount": amount}
    return world["charges"][load_id, kind]
