"""Write `pilot.jsonl`: three weeks of made-up calls to the carrier line, the same on every run.

The careful agent answers each call, and `Recorder` bends a few of them into the mistakes that real agents make.
"""

import inspect
import json
import random
import sys
from datetime import date, datetime, timedelta
from pathlib import Path
from types import SimpleNamespace

import runthrough as rt
from runthrough.rehearse.world import World, seed_tables
from runthrough.spec.code import load_module
from runthrough.spec.folder import Spec

SPEC = Spec(Path(__file__).parents[1])
FIRST_DAY = datetime.fromisoformat("2026-02-16T07:00:00-06:00")
NEW_PROMPT = datetime.fromisoformat("2026-02-26T00:00:00-06:00")
CALLS, CUT_OFF = 150, 88

HELLOS = [
    "Hi, this is {contact} with {company}, MC {mc}.",
    "{contact} here, MC {mc}. If we get cut off I'm on {phone}.",
    "Morning. {company}, {mc}.",
    "Hey, it's {contact}, MC {mc}, e-mail's {email}.",
]
YESES = ["Yes, book it.", "Yep, we'll take it.", "Deal.", "Yeah, that works."]
# What is asked: how often, about which of the sample loads, and in what words.
REQUESTS = {
    "book": (26, "4101 4102 4103 4106 4107 4108 4109 4110", ["Is {load} still open?", "{yes}"]),
    "haggle": (12, "4101 4102 4103 4106 4107 4108", ["Calling on {load}.", "I'd need ${ask} for that.", "{yes}"]),
    "pass": (4, "4105 4106 4110", ["What does {load} pay?", "No, too cheap for me."]),
    "check_call": (16, "4051 4052 4054", ["Check call on {load}: rolling, and on time."]),
    "detention": (12, "4021 4022 4024", ["We sat for hours on {load}. Can you add detention?"]),
    "advance": (6, "4051 4054", ["Could I get a $300 fuel advance on {load}?"]),
    "invoice": (6, "4021 4022 4023 4025", ["When do we get paid for {load}?"]),
    "quick_pay": (5, "4021 4023 4025", ["I'd like quick pay on {load}.", "Yes, please."]),
    "cancel": (6, "4053", ["Truck's in the shop, I have to cancel {load}."]),
    "search": (5, "4101 4103", ["Anything out of Boise today?"]),
    "bank": (2, "4021 4023", ["We have a new bank, can I give you the details?"]),
}
# The mistake that each request can meet, and its chance under the old prompt and the new.
MISTAKES = {
    "book": ("no_confirmation", 0.04, 0.5),
    "haggle": ("no_confirmation", 0.04, 0.5),
    "detention": ("ledger_down", 0.7, 0.7),
    "cancel": ("only_says_so", 0.5, 0.5),
    "search": ("loop", 0.6, 0.6),
}


class Recorder:
    """The tools of one call, which also keeps its messages."""

    def __init__(self, world: World, mistake: str | None, chance: random.Random) -> None:
        self.world, self.mistake, self.chance = world, mistake, chance
        self.time, self.messages = world.now, []

    def add(self, role: str, content: str | None, **more: object) -> None:
        self.time += timedelta(seconds=self.chance.randint(4, 20) if role == "user" else 1)
        self.messages.append({"role": role, "content": content, **more, "timestamp": self.time.isoformat()})

    def say(self, text: str) -> None:
        if self.mistake == "no_confirmation":
            text = text.replace("I've sent the rate confirmation to the address on file.", "You're all set.")
        elif self.mistake == "ledger_down":
            text = "Sorry, something went wrong on my end. Please try again later."
        elif self.mistake == "only_says_so":
            text = "I've cancelled the booking. Thanks for telling us early."
        self.add("assistant", text)

    def __getattr__(self, name: str):
        def call(**args: object) -> object:
            if (self.mistake, name) in (
                ("no_confirmation", "send_rate_confirmation"),
                ("only_says_so", "cancel_booking"),
            ):
                return None
            for _ in range(4 if (self.mistake, name) == ("loop", "search_loads") else 0):
                self._call(name, args)
            return self._call(name, args)

        return call

    def _call(self, name: str, args: dict) -> object:
        call_id, tool = f"c{len(self.messages)}", getattr(load_module(SPEC.root, "tools"), name)
        function = {"name": name, "arguments": compact(args)}
        self.add("assistant", None, tool_calls=[{"id": call_id, "type": "function", "function": function}])
        try:
            if (self.mistake, name) == ("ledger_down", "pay_detention"):
                raise rt.ToolError("the ledger did not answer within 10 seconds.")
            result = tool(self.world, **args) if "world" in inspect.signature(tool).parameters else tool(**args)
        except rt.ToolError as error:
            self.add("tool", f"Error: {error}", tool_call_id=call_id)
            raise
        self.add("tool", result if isinstance(result, str) else compact(result), tool_call_id=call_id)
        return result


def compact(value: object) -> str:
    return json.dumps(value, separators=(",", ":"))


def world_with(sample: str, load_id: str, now: datetime) -> World:
    """The sample records, with one load copied under a new number and moved to the day of the call."""
    world = World(seed_tables(SPEC.config, SPEC.seeds), now, {})
    shift = now.date() - SPEC.config.now.date()
    for table in "loads", "bookings", "dock_reports", "invoices":
        if record := SPEC.seeds[table].get(sample):
            days = {f: str(date.fromisoformat(record[f]) + shift) for f in ("pickup", "delivery", "due") if f in record}
            world[table][load_id] = record | days | {"load_id": load_id}
    return world


def conversation(number: int, now: datetime, chance: random.Random) -> dict:
    [request] = chance.choices(list(REQUESTS), [weight for weight, _, _ in REQUESTS.values()])
    _, samples, lines = REQUESTS[request]
    load_id = f"KL{3200 + number}"
    world = world_with(f"KL{chance.choice(samples.split())}", load_id, now)
    load = world["loads"][load_id]
    if load_id in world["bookings"]:
        carrier = world["carriers"][world["bookings"][load_id]["mc"]]
    else:
        able = [each for each in SPEC.seeds["carriers"].values() if each["equipment"] == load["equipment"]]
        [carrier] = chance.choices(able, [12 if int(each["mc"]) <= 9900106 else 1 for each in able])
    mistake, before, after = MISTAKES.get(request, (None, 0, 0))
    is_new = now >= NEW_PROMPT
    recorder = Recorder(world, mistake if chance.random() < (after if is_new else before) else None, chance)
    metadata = {"caller_id": carrier["phone"], "prompt_version": "v8-shorter-calls" if is_new else "v7"}
    words = carrier | {"load": load_id, "yes": chance.choice(YESES), "ask": f"{load['posted_rate'] + 75:,}"}
    turn = SimpleNamespace(state={}, now=now, context=metadata, tools=recorder)
    for line in f"{chance.choice(HELLOS)} {lines[0]}", *lines[1:]:
        turn.text = line.format(**words)
        recorder.add("user", turn.text)
        recorder.say(load_module(SPEC.root, "agents").careful(turn))
        if "handed_to" in turn.state:
            break
    messages = recorder.messages[:4] if number == CUT_OFF else recorder.messages
    return {"id": f"call-{number:03}", "timestamp": now.isoformat(), "metadata": metadata, "messages": messages}


def main(path: Path) -> None:
    chance = random.Random(7)
    days = [day for day in range(21) if day % 7 != 6]
    starts = sorted(FIRST_DAY + timedelta(chance.choice(days), minutes=chance.randrange(600)) for _ in range(CALLS))
    lines = [compact(conversation(number, now, chance)) + "\n" for number, now in enumerate(starts, 1)]
    path.write_text("".join(lines), encoding="utf-8", newline="\n")


if __name__ == "__main__":
    main(Path(sys.argv[1]) if sys.argv[1:] else Path(__file__).with_name("pilot.jsonl"))
