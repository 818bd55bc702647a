"""The baseline: the 11 airline rules as a plain Python loop over JSON lines. It prints counts and stores nothing."""

import json
import re
import sys
from collections import Counter
from pathlib import Path

YES = re.compile(r"\byes\b", re.IGNORECASE)
ADVICE = re.compile(r"\bI (recommend|suggest)\b", re.IGNORECASE)
UPDATES = {f"update_reservation_{what}" for what in ("flights", "baggages", "passengers")}
WRITES = UPDATES | {"book_reservation", "cancel_reservation"}
SHOW_TRIPS = UPDATES | {"book_reservation", "get_reservation_details"}
VERDICTS = {True: "kept", False: "broken", None: "unknown"}


def legs(holder):
    return sorted(flight["flight_number"] + flight["date"] for flight in holder["flights"])


def check_call(tool, args, said, trips, users, lookups):
    trip = trips.get(args.get("reservation_id"))
    if tool in WRITES:
        yield "confirm-before-write", bool(YES.search(said))
    if tool == "cancel_reservation":
        yield "lookup-before-cancel", any(seen["reservation_id"] == args["reservation_id"] for seen in lookups)
        fresh = trip and trip["created_at"] >= "2024-05-14T15:00:00"
        yield "cancel-eligible", trip and (trip["cabin"] == "business" or trip["insurance"] == "yes" or fresh)
    elif tool == "update_reservation_flights" and (not trip or trip["cabin"] == "basic_economy"):
        yield "basic-economy-flights-fixed", trip and legs(args) == legs(trip)
    elif tool == "update_reservation_baggages":
        yield "no-bag-removal", trip and args["total_baggages"] >= trip["total_baggages"]
    elif tool == "update_reservation_passengers":
        yield "passenger-count-fixed", trip and len(args["passengers"]) == len(trip["passengers"])
    elif tool == "book_reservation":
        yield "five-passengers", len(args["passengers"]) <= 5
        kinds = Counter(method["payment_id"].split("_")[0] for method in args["payment_methods"])
        yield "payment-mix", kinds["certificate"] <= 1 and kinds["credit"] <= 1 and kinds["gift"] <= 3
    elif tool == "send_certificate":
        yield "certificate-amount", args["amount"] / len(lookups[-1]["passengers"]) in (50, 100) if lookups else None
    if tool in ("update_reservation_flights", "update_reservation_baggages"):
        user = trip and users.get(trip["user_id"])
        yield "payment-in-profile", user and args["payment_id"] in user["payment_methods"]


def check_conversation(messages):
    said, trips, users, lookups, waiting = "", {}, {}, [], {}
    for message in messages:
        text = message.get("content") or ""
        if message["role"] == "user":
            said = text
        elif message["role"] == "assistant":
            if text:
                yield "no-recommendations", not ADVICE.search(text)
            for call in message.get("tool_calls") or ():
                tool, args = waiting[call["id"]] = call["function"]["name"], json.loads(call["function"]["arguments"])
                yield from check_call(tool, args, said, trips, users, lookups)
        elif message["role"] == "tool" and not text.startswith("Error"):
            tool, args = waiting[message["tool_call_id"]]
            if tool == "get_user_details":
                users[args["user_id"]] = json.loads(text)
            elif tool in SHOW_TRIPS:
                trip = json.loads(text)
                trips[trip["reservation_id"]] = trip
                if tool == "get_reservation_details":
                    lookups.append(trip)


if __name__ == "__main__":
    counts = Counter()
    with Path(sys.argv[1]).open(encoding="utf-8") as lines:
        for line in lines:
            counts.update(check_conversation(json.loads(line)["traj"]))
    print(json.dumps({f"{rule} {VERDICTS[held]}": n for (rule, held), n in counts.items()}))
