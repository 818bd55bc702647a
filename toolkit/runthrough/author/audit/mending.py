"""Mending the suite's own faults. Each mend is verified first; none changes a check or takes an expectation away."""

import re
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

import msgspec

from runthrough.author.audit import faults
from runthrough.author.audit.faults import Fault
from runthrough.author.briefing import Briefing, is_private, origin
from runthrough.author.examples import Step
from runthrough.author.generate.duplicates import caller_lines
from runthrough.author.generate.expectations import on_call
from runthrough.author.generate.validation import validate
from runthrough.author.generate.writing import rule_as_yaml, scripted
from runthrough.author.proposing import Proposer, Refused
from runthrough.errors import InputError
from runthrough.llm.prompts import prompt, tagged
from runthrough.spec.edit import REMOVED, Change, Item, as_yaml
from runthrough.spec.folder import Spec
from runthrough.spec.procedure import Document
from runthrough.spec.rules import Rule
from runthrough.spec.scenarios import Scenario


class Mend(NamedTuple):
    """`said` is what was changed, with what stood there before."""

    fault: Fault
    changes: list[Change]
    said: str


class Conversation(msgspec.Struct):
    steps: list[Step]


def written(scenario: Scenario) -> Item:
    return scenario.model_dump(mode="json", by_alias=True, exclude_defaults=True)


def mends_by_code(spec: Spec, found: Sequence[Fault]) -> Iterator[Mend]:
    """At most one for each rule or scenario, so that no two touch the same lines."""
    if any(fault.cause == faults.UNLOADABLE for fault in found):
        return
    rules, scenarios = {rule.id: rule for rule in spec.rules}, {each.id: each for each in spec.scenarios}
    for fault in found:
        name, mend = fault.subject or "", None
        if fault.cause == faults.QUOTE and name in rules:
            mend = _misspelt_quote(spec, fault, rules.pop(name))
        elif fault.cause == faults.DUPLICATE and name in scenarios:
            mend = _generated_copy(spec, fault, scenarios[name])
        elif fault.cause == faults.NOOP_PASSES and name in scenarios:
            mend = _expect_a_call(spec, fault, scenarios[name])
        if mend:
            scenarios.pop(name, None)
            yield mend


def mends_by_model(spec: Spec, found: Sequence[Fault], proposer: Proposer, asked: set[str]) -> Iterator[Mend]:
    """A new reference for each scenario that has no passing one. All else in the scenario stays as it is."""
    scenarios = {each.id: each for each in spec.scenarios if not is_private(each) and each.id not in asked}
    wanting = {
        fault.subject: (fault, scenarios[fault.subject])
        for fault in reversed(found)
        if fault.cause in (faults.UNSOLVED, faults.NO_REFERENCE) and fault.subject in scenarios
        # Such an expectation is the reference itself, so a new one would change what passes.
        if not any(item.same_as for item in scenarios[fault.subject].expect)
    }
    asked.update(wanting)
    briefing = Briefing(spec)

    def ask(subject: tuple[Fault, Scenario]) -> tuple[str, str]:
        rules = tagged(rules="\n".join(map(rule_as_yaml, spec.rules)))
        instructions = [prompt("runthrough.author.audit", "reference"), *briefing.documents, *rules, *briefing.world]
        return "\n\n".join(instructions), "\n\n".join(
            tagged(scenario=as_yaml(written(subject[1])), fault=subject[0].message)
        )

    def verify(subject: tuple[Fault, Scenario], reply: Conversation) -> Mend:
        (fault, scenario), way = subject, scripted(reply.steps)
        if [way["opening"], *way["script"]] != (lines := caller_lines(scenario)):
            raise Refused(f"the caller's lines must stay exactly these: {lines}")
        reference = way["reference"]
        if not scenario.script:
            reference = _with_caller(reference, lines[1:])
        validate(spec, written(scenario) | {"reference": reference})
        was = f"It was:\n{as_yaml(written(scenario)['reference'])}" if scenario.reference else ""
        return Mend(fault, [Change(scenario.place.at("reference"), reference)], f"wrote a reference that passes. {was}")

    for batch in proposer.propose("Mending", list(wanting.values()), ask, Conversation, verify, briefing.choices):
        yield from (each.kept for each in batch if each.kept)


def _with_caller(reference: list[Item], lines: list[str]) -> list[Item]:
    left, steps = iter(lines), []
    for step, following in zip(reference, [*reference[1:], {}], strict=True):
        ends_turn = "say" in step and not following.get("together")
        steps += [step, *([{"caller": line}] if ends_turn and (line := next(left, None)) else [])]
    return steps


def _misspelt_quote(spec: Spec, fault: Fault, rule: Rule) -> Mend | None:
    """Only a slip of case or spelling. Any other difference may be a change in the procedure."""
    for index, source in enumerate(rule.source):
        if not (source.file and source.quote and (spec.root / source.file).is_file()):
            continue
        document = Document(spec.document(source.file, rule.place))
        if (
            not document.find(source.quote)
            and (near := document.nearest(source.quote))
            and _is_slip(source.quote, near)
        ):
            quote = rule.place.at("source", index, "quote")
            quote = quote if quote.steps in quote.lines else rule.place.at("source", "quote")
            changes = [Change(quote, near), Change(rule.place.at("state"), "awaiting_review")]
            return Mend(fault, changes, f'changed the quote from "{source.quote}" to "{near}", and sent it to review.')
    return None


def _is_slip(quote: str, sentence: str) -> bool:
    ours, theirs = (re.findall(r"\w+|[<>=≤≥$€£%]", text.casefold()) for text in (quote, sentence))
    return len(ours) == len(theirs) and all(
        one == other
        or ((one + other).isalpha() and one[0] == other[0] and SequenceMatcher(None, one, other).ratio() >= 0.8)
        for one, other in zip(ours, theirs, strict=True)
    )


def _generated_copy(spec: Spec, fault: Fault, scenario: Scenario) -> Mend | None:
    def essence(each: Scenario) -> Item:
        return written(each) | {"id": None, "name": None, "provenance": None}

    earlier = spec.scenarios[: spec.scenarios.index(scenario)]
    twin = next((each for each in earlier if essence(each) == essence(scenario)), None)
    if twin and origin(scenario) == "brief":
        return Mend(fault, [Change(scenario.place, REMOVED)], f'removed it, since it was an exact copy of "{twin.id}".')
    return None


def _expect_a_call(spec: Spec, fault: Fault, scenario: Scenario) -> Mend | None:
    for step in (step for step in scenario.reference if step.tool):
        added = on_call(spec, step.tool or "", step.args)
        expect = [*written(scenario).get("expect", ()), added]
        try:
            validate(spec, written(scenario) | {"expect": expect})
        except Refused, InputError:
            continue
        place = scenario.place.at("expect")
        is_list = place.at(0).steps in place.lines
        change = Change(place.at(len(expect) - 1), added) if is_list else Change(place, expect)
        return Mend(fault, [change], f"it now also expects the reference's call of {step.tool}, so noop fails it.")
    return None
