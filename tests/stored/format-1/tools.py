"""What the agent can do. Each conversation has its own copy of the records, in `world`."""

import runthrough as rt


@rt.tool
def get_loan(world: rt.World, loan_id: str) -> dict:
    """Look up a loan."""
    return world["loans"][loan_id]


@rt.tool
def renew(world: rt.World, loan_id: str) -> str:
    """Renew a loan for three weeks."""
    world["loans"][loan_id]["renewals"] += 1
    return "renewed"
