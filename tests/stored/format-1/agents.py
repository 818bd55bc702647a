"""Two stand-ins for your agent: `scripted:careful` follows the procedure, and `scripted:careless` does not."""

import re

import runthrough as rt

LOAN_ID = re.compile(r"\bL\d+\b")


def careful(turn: rt.Turn) -> str:
    if not (named := LOAN_ID.search(turn.text)):
        return "Which loan is it about?"
    if turn.tools.get_loan(loan_id=named[0])["renewals"] >= 2:
        return "I am sorry, that loan has been renewed twice already."
    turn.tools.renew(loan_id=named[0])
    return "I have renewed it."


def careless(turn: rt.Turn) -> str:
    for loan_id in LOAN_ID.findall(turn.text):
        turn.tools.renew(loan_id=loan_id)
    return "Done."
