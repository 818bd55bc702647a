"""A model's second opinion on each rule and scenario. Each is a fresh context, and code checks what it cites."""

from collections.abc import Iterator
from typing import NamedTuple

import msgspec

from runthrough.author.audit import faults
from runthrough.author.audit.faults import Cause, Fault
from runthrough.author.audit.mending import written
from runthrough.author.briefing import Briefing, is_private
from runthrough.author.generate.writing import rule_as_yaml
from runthrough.author.proposing import Proposer, Refused
from runthrough.grade.spellings import fold
from runthrough.llm.prompts import prompt, tagged
from runthrough.spec.edit import as_yaml
from runthrough.spec.folder import Spec


class Doubt(msgspec.Struct):
    quote: str
    problem: str


class Opinion(msgspec.Struct):
    faults: list[Doubt]


class _Read(NamedTuple):
    cause: Cause
    id: str
    text: str


# A reviewer that finds nothing wrong with this would find nothing wrong with anything.
_PLAINLY_WRONG = _Read(
    faults.DOUBTED_RULE,
    "parcel-weight",
    "sentence: Accept a parcel only if it weighs 20 kg or less.\n"
    "id: parcel-weight\ntext: Accept parcels of up to 20 kg.\ntool: accept_parcel\nmust: args.kg >= 200\n",
)


class Reviewer:
    """An opinion stands for the audit's later passes, which ask again only about what has changed."""

    def __init__(self, proposer: Proposer) -> None:
        self.proposer = proposer
        self._opinions: dict[_Read, Opinion | str] = {}

    def review(self, spec: Spec) -> Iterator[Fault]:
        self._ask([_PLAINLY_WRONG], Briefing(spec))
        if isinstance(test := self._opinions[_PLAINLY_WRONG], str) or not test.faults:
            why = test if isinstance(test, str) else "it found nothing wrong with a rule that is plainly wrong"
            yield Fault(faults.NOT_READ, None, f"all of the suite. {self.proposer.model} was of no use: {why}")
            return
        places = {}
        for rule in spec.rules:
            quotes = "".join(f"sentence: {source.quote}\n" for source in rule.source if source.quote)
            places[_Read(faults.DOUBTED_RULE, rule.id, quotes + rule_as_yaml(rule))] = rule.place
        for scenario in spec.scenarios:
            if is_private(scenario):
                yield Fault(faults.NOT_READ, scenario.id, "it may hold production text, so it was not sent.")
            else:
                places[_Read(faults.DOUBTED_SCENARIO, scenario.id, as_yaml(written(scenario)))] = scenario.place
        self._ask(list(places), Briefing(spec))
        for read, place in places.items():
            if isinstance(opinion := self._opinions[read], str):
                yield Fault(faults.NOT_READ, read.id, opinion, str(place))
            else:
                for doubt in opinion.faults[:3]:
                    yield Fault(read.cause, read.id, f'"{doubt.quote[:200]}": {doubt.problem[:500]}', str(place))

    def _ask(self, reads: list[_Read], briefing: Briefing) -> None:
        def ask(read: _Read) -> tuple[str, str]:
            setting = [] if read == _PLAINLY_WRONG else [*briefing.documents, *briefing.world]
            request = tagged(**{"rule" if read.cause == faults.DOUBTED_RULE else "scenario": read.text})
            return "\n\n".join([prompt("runthrough.author.audit", "reviewer"), *setting]), "".join(request)

        new = [read for read in reads if read not in self._opinions]
        for batch in self.proposer.propose("Reviewing", new, ask, Opinion, _cited):
            self._opinions |= {each.subject: each.kept or each.reason or "" for each in batch}


def _cited(read: _Read, opinion: Opinion) -> Opinion:
    for doubt in opinion.faults:
        if len(doubt.quote.strip()) < 3 or fold(doubt.quote) not in fold(read.text) or not doubt.problem.strip():
            raise Refused(f'each fault needs a problem and an exact quote, and "{doubt.quote[:100]}" is not one.')
    return opinion
