"""One production conversation as a draft scenario, before anything shows that it works."""

import json
import re
from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property
from typing import Any

from runthrough.analyze.failures import Failures
from runthrough.analyze.failures.claims import action_named
from runthrough.analyze.failures.tool_names import HANDS_OVER, is_named, only_reads
from runthrough.author import replay_world as world
from runthrough.author.replay_trace import Trace, cut
from runthrough.conditions.parse import names_in
from runthrough.rehearse.tools import Toolbox, load_tools
from runthrough.spec.rules import SPEAKERS, Rule
from runthrough.traces.privacy import Masker

Item = dict[str, Any]
_GO_AHEAD = {"say": "Yes, go ahead.", "if_agent_matches": "confirm|proceed|go ahead|shall I|should I|would you like"}
_HESITATES = re.compile(r"\b(no|not|never|wait|stop|hold on)\b|n['’]t\b", re.IGNORECASE)


@dataclass(frozen=True)
class Draft:
    """The recorded mistake must break one of `rules`, or else miss `remedy`.

    Where a rule catches it, an expectation is still needed to fail an agent that does nothing: the `action`, if that
    was wanted and only out of order, or else the `lookup` that came before the mistake.
    """

    scenario: Item
    trace: Trace
    masker: Masker
    rules: list[str]
    remedy: Item | None
    action: Item | None
    lookup: Item | None

    @property
    def offered(self) -> list[Item]:
        return [item for item in (self.remedy, self.action, self.lookup) if item]

    def with_mistake(self) -> Item:
        """The scenario with the recorded mistake as its reference."""
        return self.scenario | {"script": [], "expect": self.offered, "reference": self.trace.mistake()}

    def finished(self, expected: Item) -> Item:
        script = [*self.scenario["script"], *([_GO_AHEAD] if expected is self.action else [])]
        return {
            key: value for key, value in (self.scenario | {"expect": [expected], "script": script}).items() if value
        }


class Drafter:
    def __init__(self, failures: Failures) -> None:
        self.failures, self.spec = failures, failures.spec
        self.rules = {rule.id: rule for rule in self.spec.rules}
        self._masker = Masker.of(self.spec)
        self._toolbox: Toolbox = load_tools(self.spec)
        self._mocks = [name for name, tool in self._toolbox.items() if not tool.live]

    @cached_property
    def _seen(self) -> dict[str, world.SeenTool]:
        return world.seen_tools(self.failures.call_sample)

    def catchers(self, failure: Item) -> list[Rule]:
        names = [*(failure["caught_by"] or "").split(", "), failure["failure_id"]]
        return [self.rules[name] for name in dict.fromkeys(names) if name in self.rules]

    def draft(self, failure: Item, example: Item, scenario_id: str) -> Draft | str:
        """The draft, or why this conversation gives none."""
        conversation, events = self.failures.transcript(example)
        rules, masker = [rule for rule in self.catchers(failure) if rule.hard], self._masker.fresh()
        to_the_end = failure["kind"] in ("tool_error", "judged") or any(map(_looks_ahead, rules))
        end = None if to_the_end else example["seq"]
        trace = cut(events, conversation["metadata"], masker, start=example["origin_seq"], end=end)
        if trace is None:
            return "it goes wrong before the caller has said anything"
        if not (remedy := None if rules else self._remedy(failure, trace)) and not rules:
            return ""
        opening, *script = trace.caller_lines
        provenance = {"from": "production", "failure": failure["failure_id"], "run": example["run_id"]}
        provenance |= {"conversation": example["conversation_id"], "seq": example["seq"]}
        provenance |= {"trace": masker.text(conversation["external_id"])} if conversation["external_id"] else {}
        scenario = {
            "id": scenario_id,
            "name": f"From production: {failure['title'].removeprefix('Rule broken: ')}",
            "goal": "Carry on this conversation, and get what you have asked for.",
            "passes_when": " ".join(rule.text.strip() for rule in rules) or f"This does not recur: {failure['title']}.",
            "tags": ["replay"],
            "provenance": provenance | ({"time": example["time"].isoformat()} if example["time"] else {}),
            "opening": opening,
            "script": script,
            "expect": [],
            "other_changes": "allowed" if self._mocks else None,
            "context": self._context(trace.metadata),
            "faults": world.faults(trace, self._mocks),
            "history": trace.history(),
            "given": world.given(self.spec.config, trace),
            "recorded": world.recorded(self.spec.config, trace, self._mocks, self._seen),
        }
        action = self._action(rules, trace, example["seq"]) if rules else None
        lookup = self._lookup(trace, example["seq"]) if rules else None
        return Draft(scenario, trace, masker, [rule.id for rule in rules], remedy, action, lookup)

    def _remedy(self, failure: Item, trace: Trace) -> Item | None:
        """With no rule to break: what the agent should have done, where that is plain and can be done."""
        tool = failure["tools"]
        if failure["kind"] == "false_claim":
            doers = list(filter(action_named(failure["what"]).is_done_by, self._mocks))
            return (
                {"calls": doers}
                if doers and not any(call.error for call in trace.calls if call.tool in doers)
                else None
            )
        if failure["kind"] == "tool_error" and any(each["tool"] == tool for each in world.faults(trace, self._mocks)):
            return {"calls": [tool, *(name for name in self._mocks if is_named(name, HANDS_OVER))]}
        calls = [call for call in trace.calls if call.tool == tool]
        if failure["kind"] == "loop" and calls and all(call.worked for call in calls) and self._can_expect(tool):
            return {"calls": tool, "count": len({json.dumps(call.args, sort_keys=True) for call in calls})}
        return None

    def _action(self, rules: list[Rule], trace: Trace, seq: int) -> Item | None:
        call = next((call for call in trace.calls if call.seq == seq and call.worked), None)
        wanted = call and all(map(is_about_order, rules)) and not _HESITATES.search(trace.caller_lines[0])
        return {"calls": call.tool} if call and wanted else None

    def _lookup(self, trace: Trace, seq: int) -> Item | None:
        shows = {source.tool for records in self.spec.config.records.values() for source in records.shown_by}
        had = {each.tool for each in trace.before}
        new = (c.tool for c in trace.calls if c.seq < seq and c.worked and c.tool in shows - had and only_reads(c.tool))
        return next(({"calls": tool} for tool in new), None)

    def _can_expect(self, tool: str) -> bool:
        return not self._toolbox or tool in self._toolbox

    def _context(self, metadata: Item) -> Item:
        """What the rules name, and short plain values. The rest may be anything, the right answer included."""
        named: Collection[str] = re.findall(r"context\W{1,4}(\w+)", "".join(map(str, self.spec.rules)))
        plain = (key for key, value in metadata.items() if not isinstance(value, dict | list) and len(str(value)) < 80)
        return {key: metadata[key] for key in metadata if key in named} | {key: metadata[key] for key in plain}


def is_about_order(rule: Rule) -> bool:
    """Whether it says only what must come before or after a call, so that the call itself may be right."""
    if rule.site != "call" or rule.must is None or re.search(r"\b(args|result)\b", rule.must):
        return False
    around = all(
        each.last or each.next or (each.count and set(each.count) <= set(SPEAKERS)) for each in rule.bindings.values()
    )
    forbids = re.search(r"\bis null\b|= *0\b|\bnot +(?!null)|<", rule.must, re.IGNORECASE)
    return around and not forbids and bool(names_in(rule.must) & {"caller_said", "agent_said", *rule.bindings})


def _looks_ahead(rule: Rule) -> bool:
    return rule.site == "conversation" or bool(rule.python) or any(each.next for each in rule.bindings.values())
