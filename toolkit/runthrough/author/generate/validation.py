"""What a scenario must show before it is kept: its reference passes, `noop` fails, and it is something new."""

import json
import re
from collections.abc import Iterable
from difflib import SequenceMatcher

from runthrough.author.proposing import DRAFT, Refused
from runthrough.spec.edit import Item
from runthrough.spec.folder import Spec
from runthrough.spec.scenarios import Scenario
from runthrough.verify.replays import replay_references
from runthrough.verify.trials import noop_outcomes, trying
from runthrough.verify.wiring import check_scenarios


def validate(spec: Spec, definition: Item, others: Iterable[Scenario] = ()) -> Scenario:
    """The scenario, or `Refused` with its first fault. What only a judge can settle is left open."""
    scenario = Scenario.parse(definition, DRAFT)
    if twin := near_duplicate(scenario, others):
        raise Refused(f'it is a near-duplicate of "{twin.id}". Change what the caller wants, or the facts.')
    alone = trying(spec, [scenario])
    check_scenarios(alone)
    for finding in replay_references(alone):
        if finding.level == "error" or finding.check in ("no_reference", "ungraded"):
            raise Refused(finding.message)
    if (outcome := noop_outcomes(alone)[scenario.id]) != "failed":
        did = "passes it" if outcome == "passed" else f"is {outcome}, not failed"
        raise Refused(f"an agent that does nothing {did}. Require a call that it must make, or words that it must say.")
    return scenario


def near_duplicate(scenario: Scenario, others: Iterable[Scenario]) -> Scenario | None:
    """One that has the same facts, and the caller's words nearly the same, or half so where the calls are too."""
    words, facts = _words(scenario), _facts(scenario)
    for other in (other for other in others if _facts(other) == facts):
        same_way = _calls(scenario) == _calls(other) and scenario.target == other.target
        if SequenceMatcher(None, words, _words(other), autojunk=False).ratio() >= (0.5 if same_way else 0.85):
            return other
    return None


def caller_lines(scenario: Scenario) -> list[str]:
    later = [line.say for line in scenario.script] or [step.caller for step in scenario.reference if step.caller]
    return [scenario.opening, *later]


def _words(scenario: Scenario) -> list[str]:
    said = [*caller_lines(scenario), *(planted.question for planted in scenario.questions)]
    return re.findall(r"\w+", " ".join(said).casefold())


def _facts(scenario: Scenario) -> tuple[object, ...]:
    figures = {word for word in _words(scenario) if any(map(str.isdigit, word))}
    passages = [planted.passage for planted in scenario.questions]
    return figures, passages, scenario.given, scenario.context, scenario.faults, scenario.history, scenario.recorded


def _calls(scenario: Scenario) -> list[str]:
    return [json.dumps([step.tool, step.args], sort_keys=True) for step in scenario.reference if step.tool]
