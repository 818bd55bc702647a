"""Scenarios that nearly repeat one another."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from difflib import SequenceMatcher

from runthrough.spec.hashes import digest
from runthrough.spec.scenarios import Scenario


def near_duplicate(scenario: Scenario, others: Iterable[Scenario]) -> Scenario | None:
    """One that has the same facts, and the caller's words nearly the same, or half so where the calls are too."""
    return _Likeness(scenario).twin(map(_Likeness, others))


def near_duplicates(scenarios: Iterable[Scenario]) -> Iterator[tuple[Scenario, Scenario]]:
    """Each that nearly repeats an earlier one, with that one."""
    earlier: dict[str, list[_Likeness]] = defaultdict(list)
    for each in map(_Likeness, scenarios):
        if twin := each.twin(earlier[each.facts]):
            yield each.scenario, twin
        earlier[each.facts].append(each)


def caller_lines(scenario: Scenario) -> list[str]:
    later = [line.say for line in scenario.script] or [step.caller for step in scenario.reference if step.caller]
    return [scenario.opening, *later]


class _Likeness:
    def __init__(self, scenario: Scenario) -> None:
        self.scenario = scenario
        said = [*caller_lines(scenario), *(planted.question for planted in scenario.questions)]
        self.words = re.findall(r"\w+", " ".join(said).casefold())
        self.bag = {(word, nth) for word, count in Counter(self.words).items() for nth in range(count)}
        figures = sorted({word for word in self.words if any(map(str.isdigit, word))})
        world = scenario.given, scenario.context, scenario.faults, scenario.history, scenario.recorded
        self.facts = digest(figures, [planted.passage for planted in scenario.questions], world)
        calls = [json.dumps([step.tool, step.args], sort_keys=True) for step in scenario.reference if step.tool]
        self.way = calls, scenario.target

    def twin(self, others: Iterable[_Likeness]) -> Scenario | None:
        for other in (other for other in others if other.facts == self.facts):
            least = 0.5 if self.way == other.way else 0.85
            # The words that they share in any order are an upper bound, and far quicker to count.
            could = 2 * len(self.bag & other.bag) >= least * (len(self.bag) + len(other.bag))
            if could and SequenceMatcher(None, self.words, other.words, autojunk=False).ratio() >= least:
                return other.scenario
        return None
