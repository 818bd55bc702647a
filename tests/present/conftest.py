import json
import re
from html.parser import HTMLParser

import pytest

import runthrough as rt
from support.rehearsing import CONFIG, Shop

PROCEDURE = """# Refunds

Refund at most 200, and be quick about it. Hand angry callers over. Greet the caller. We sell furniture.
"""
LIMIT = {
    "id": "limit",
    "text": "Keep refunds to 200.",
    "source": {"file": "procedure.md", "quote": "Refund at most 200"},
    "severity": "critical",
    "tool": "refund",
    "must": "args.amount <= 200",
}
HAND_OVER = {
    "id": "hand-over",
    "text": "Pass angry callers on.",
    "source": {"file": "procedure.md", "quote": "Hand angry callers over."},
    "severity": "high",
    "tool": "hand_over",
    "must": "caller_said <> ''",
}
AGENTS = """
def careful(turn):
    if "outage" in turn.text:
        raise ConnectionError(f"cannot read {__file__}")
    turn.tools.refund(order_id="A2", amount=40)
    return "Refunded. You said: " + turn.text

def naive(turn):
    turn.tools.refund(order_id="A2", amount=900)
    return "Refunded. You said: " + turn.text
"""


class Page(HTMLParser):
    """A page as its reader gets it: its words, by section, and its elements."""

    def __init__(self, html):
        super().__init__()
        self.html, self.elements, self._words, self._inside = html, [], [], None
        self.feed(html)
        self.text = re.sub(r"\s+", " ", "".join(self._words))

    def handle_starttag(self, tag, attrs):
        self.elements.append((tag, dict(attrs)))
        self._inside = tag
        self._words.append({"h2": " § ", "article": " ¶ ", "td": " ", "p": " ", "i": " "}.get(tag, ""))

    def handle_data(self, data):
        if self._inside not in ("style", "script"):
            self._words.append(data)

    def section(self, heading):
        return next(part for part in self.text.split(" § ")[1:] if part.startswith(heading))

    @property
    def ids(self):
        return [about["id"] for _, about in self.elements if "id" in about]

    def rule(self, rule_id):
        return next(part for part in self.section("The rules").split(" ¶ ")[1:] if f" {rule_id} " in part[:80])


class Desk(Shop):
    """The shop with a procedure, two rules and two agents."""

    def __init__(self, root):
        super().__init__(root)
        self.write("runthrough.yaml", CONFIG + "procedure: [procedure.md]\ncareless: [scripted:naive]\n")
        self.write("procedure.md", PROCEDURE)
        self.write("agents.py", AGENTS)
        self.rules({}, HAND_OVER)
        self.scenarios({"critical": True})
        self.project = rt.open(root)

    def rules(self, *changes):
        """Rules, each as its differences from the refund limit."""
        rules = [{key: value for key, value in (LIMIT | each).items() if value is not None} for each in changes]
        waived = [{"quote": "We sell furniture.", "reason": "Only background."}]
        self.write("rules.yaml", json.dumps({"rules": rules, "waived": waived}))

    def scenarios(self, *scenarios):
        refunded = {"records": "orders", "where": "order_id = 'A2'", "must": "refunded > 0"}
        super().scenarios(*({"expect": [refunded], **each} for each in scenarios))

    def rehearse(self, agent="scripted:careful", **options):
        return self.project.rehearse(agent, **options)

    def imported(self, *conversations):
        self.write("traces.jsonl", "\n".join(map(json.dumps, conversations)))
        return self.project.import_traces(self.root / "traces.jsonl", name="week")

    @staticmethod
    def page(run, audience="customer", **options):
        return Page(run.report(audience, **options).read_text(encoding="utf-8"))

    @staticmethod
    def shown(thing):
        return Page(thing._repr_html_())


@pytest.fixture
def desk(tmp_path):
    return Desk(tmp_path)
