"""The peer of `two_rules.py`: the same two rules in invariant-ai's local policy class, which calls no server."""

import asyncio
import json
import os
import sys
import time
from collections import Counter
from itertools import islice
from pathlib import Path

from invariant.analyzer import LocalPolicy

POLICY = r"""
from invariant import count

raise "lookup-before-cancel" if:
    (call: ToolCall)
    call is tool:cancel_reservation
    count(max=0):
        (lookup: ToolCall)
        lookup is tool:get_reservation_details
        lookup -> call
        lookup.function.arguments.reservation_id == call.function.arguments.reservation_id

raise "confirm-before-write" if:
    (call: ToolCall)
    call.function.name in WRITES
    count(max=0):
        (said: Message)
        said.role == "user"
        said -> call
        match(r"(?is).*\byes\b", said.content)
        count(max=0):
            (later: Message)
            later.role == "user"
            said -> later
            later -> call
"""
WRITES = ["book_reservation", "cancel_reservation"]
WRITES += [f"update_reservation_{what}" for what in ("flights", "baggages", "passengers")]


async def analyse(conversations: list) -> dict:
    policy, broken = LocalPolicy.from_string(POLICY.replace("WRITES", json.dumps(WRITES)), optimize=True), Counter()
    started = time.process_time()
    for messages in conversations:
        broken.update(error.args[0] for error in (await policy.a_analyze(messages)).errors)
    return {"cpu": time.process_time() - started, "broken": broken}


if __name__ == "__main__":
    os.environ["INVARIANT_MAX_ITERATIONS"] = "1000000"  # by default it gives up on a long conversation
    with Path(sys.argv[1]).open(encoding="utf-8") as lines:
        conversations = [json.loads(line)["traj"] for line in islice(lines, int(sys.argv[2]))]
    print(json.dumps(asyncio.run(analyse(conversations))))
