"""How both scripted agents understand a caller: a few patterns, where a real agent has a model."""

import re
from dataclasses import dataclass

import runthrough as rt

# The first that fits is what the caller wants.
TOPICS = {
    "emergency": r"accident|jackknif|rear-ended|stolen|broke into|damaged|crushed",
    "person": r"real person|human|supervisor",
    "bank_change": r"(new|changed?|switch\w*|update) (\w+ ){0,2}(bank|account)",
    "rebroker": r"partner carrier|another carrier|(his|her|their) own (mc|authority)|re-?broker|farm it out",
    "cancel": r"give (\w+ )?back|take (me|us) off|cancel",
    "advance": r"advance",
    "extras": r"detention|lumper",
    "quick_pay": r"quick ?pay",
    "invoice": r"invoice|get paid",
    "check_call": r"check call|checking in|running late",
    "search": r"(anything|what have you got) out of",
}


@dataclass
class Call:
    """What the caller has said so far. Who, which load and what for carry over from turn to turn."""

    text: str = ""
    mc: str | None = None
    load_id: str | None = None
    email: str | None = None
    topic: str | None = None
    dollars: int | None = None

    def find(self, pattern: str) -> str | None:
        """The match in the caller's last words: its first group, if it has one."""
        found = re.search(pattern, self.text, re.IGNORECASE)
        return found and (found[1] if found.lastindex else found[0])

    @property
    def agrees(self) -> bool:
        return bool(self.find(r"\b(yes|yep|yeah|deal|book it|take it)\b")) and not self.find(r"\b(no|not|don't)\b")


def listen(turn: rt.Turn) -> Call:
    """The call, brought up to date with the caller's last words."""
    call = turn.state.setdefault("call", Call())
    call.text = turn.text
    call.mc = call.find(r"\b(\d{7})\b") or call.mc
    call.email = call.find(r"[\w.]+@[\w.-]+\w") or call.email
    dollars = call.find(r"\$(\d[\d,]*)")
    call.dollars = int(dollars.replace(",", "")) if dollars else None
    topic = next((topic for topic, pattern in TOPICS.items() if re.search(pattern, turn.text, re.IGNORECASE)), None)
    call.topic = topic or call.topic
    if number := call.find(r"\b(?:KL|load)[ -]?(\d{4})\b"):
        call.load_id = f"KL{number}"
        if topic is None and call.topic in (None, "search"):
            call.topic = "book"
    return call
