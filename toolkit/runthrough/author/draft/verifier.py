"""Verifying a drafted rule: it quotes its sentence, names what exists, compiles, and tells right from wrong."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import Any, NamedTuple

from runthrough.author.briefing import Briefing
from runthrough.author.draft.forms import Example, RuleForm, checker_of
from runthrough.author.draft.sentences import Need
from runthrough.author.examples import as_lines, given_of, reference_of
from runthrough.author.proposing import DRAFT, Proposer, Refused, free_id
from runthrough.errors import did_you_mean
from runthrough.grade.spellings import gives
from runthrough.spec.edit import Item
from runthrough.spec.hashes import digest
from runthrough.spec.procedure import Document
from runthrough.spec.rules import SPEAKERS, Rule
from runthrough.spec.scenarios import Scenario
from runthrough.verify.fields import doubtful_fields
from runthrough.verify.trials import Replayed, replayed, trying
from runthrough.verify.wiring import check_rules

_IMPLIED = {"twice": "2", "both": "2", "half": "2 0.5", "dozen": "12", "week": "7", "fortnight": "14"}


class Verified(NamedTuple):
    """A rule or a waiver to put before the reviewer."""

    kind: str
    id: str
    definition: Item
    evidence: dict[str, Any]


class RuleVerifier:
    def __init__(self, briefing: Briefing, proposer: Proposer) -> None:
        self.briefing, self.spec, self.proposer = briefing, briefing.spec, proposer
        self.taken = {rule.id for rule in self.spec.rules}

    def __call__(self, need: Need, form: RuleForm) -> Verified | str:
        """Text is the model's reason why no rule can be written with today's tools."""
        if not form.check.strip():
            raise Refused("check is empty.")
        if form.checker == "no_tool":
            return form.check.strip()[:300]
        if form.checker == "no_requirement":
            waiver = {"quote": need.sentence.text, "reason": form.check.strip()[:300], "file": need.file}
            return Verified("waiver", need.waiver_id, waiver, {})
        if not form.text.strip():
            raise Refused("text must say the rule in plain words.")
        definition = {
            "id": free_id(form.id or form.text, self.taken),
            "text": " ".join(form.text.split()),
            "source": {"file": need.file, "quote": _quote(need, form.quote)},
            "state": "awaiting_review",
            "severity": form.severity,
            **checker_of(form),
        }
        rule = Rule.parse(definition, DRAFT)
        self._check_tools(
            [*rule.tool, *(t for each in rule.bindings.values() for t in each.targets if t not in SPEAKERS)]
        )
        check_rules(trying(self.spec, [], [rule]), production=False)
        doubts = doubtful_fields(self.spec, rule, self.briefing.arguments)
        for doubt in (doubt for doubt in doubts if doubt.wrong):
            raise Refused(doubt.message)
        _check_numbers(rule, need)
        evidence = {
            "checked": checked_hash(rule),
            "right": as_lines(form.right.steps, form.right.records),
            "wrong": as_lines(form.wrong.steps, form.wrong.records),
            "why": self._try(rule, form),
            "doubts": [doubt.message for doubt in doubts],
        }
        self.taken.add(rule.id)
        return Verified("rule", rule.id, definition, evidence)

    def _check_tools(self, names: list[str]) -> None:
        known = self.briefing.arguments
        for name in (name for name in names if name not in known):
            raise Refused(f'no tool "{name}".{did_you_mean(name, known) or " The project has no tools yet."}')

    def _try(self, rule: Rule, form: RuleForm) -> str | None:
        """Why the wrong example breaks the rule."""
        examples = [self._scenario("right", form.right), self._scenario("wrong", form.wrong)]
        judge = (self.spec.config.judge or self.proposer.model) if rule.judge else None
        played = replayed(trying(self.spec, examples, [rule]), judge=judge, door=self.proposer.door)
        for name, wanted in ("right", "kept"), ("wrong", "broken"):
            if failure := played[name].failure:
                raise Refused(f"the {name} example cannot be played: {failure}")
            if played[name].verdict(rule.id) != wanted:
                raise Refused(" ".join(_complaint(name, rule, played[name])))
        return played["wrong"].scores[rule.id][1]

    def _scenario(self, name: str, example: Example) -> Scenario:
        reference = reference_of(example.steps)
        opening = reference.pop(0)["caller"] if reference and "caller" in reference[0] else "Hello."
        if not reference:
            raise Refused(f"the {name} example needs steps in which the agent says or calls something.")
        called = [step["tool"] for step in reference if "tool" in step]
        self._check_tools(called)
        # These stand in only for tools that are live or have no mock.
        recorded = {tool: {"otherwise": "done"} for tool in called}
        keys = {"opening": opening, "reference": reference, "given": given_of(example.records), "recorded": recorded}
        return Scenario.parse({"id": name, **keys}, DRAFT)


def checked_hash(rule: Rule) -> str:
    """Changes with where or how the rule is checked, after which its examples show nothing."""
    return digest(rule.model_dump(mode="json", exclude={"id", "text", "source", "severity", "state", "soft"}))


def _quote(need: Need, quote: str) -> str:
    """The exact sentence or, where the rule is for one part, that part, so that the rest still shows as open."""
    text = need.sentence.text
    sentence = Document(text)
    if not (found := sentence.find(quote)):
        raise Refused(f'the quote "{quote[:200]}" is not in the sentence. Copy it word for word.')
    if not any(sentence.unquoted(index, set(found.get(index, ()))) for index in range(len(sentence.sentences))):
        return text
    part = " ".join(sentence.quoted(index, words) for index, words in found.items())
    if any(need.document.sentences[index].text != text for index in need.document.find(part)):
        raise Refused(f'the quote "{part}" is in an earlier sentence too. Quote more of this one.')
    return part


def _check_numbers(rule: Rule, need: Need) -> None:
    """A model can make its examples agree with a wrong limit, so each figure must come from the procedure."""
    text = f"{need.heading} {need.paragraph}".lower()
    stated = {
        Decimal(0),
        Decimal(1),
        *(Decimal(n) for word in re.findall(r"[a-z]+", text) for n in _IMPLIED.get(word, "").split()),
    }
    for figure in re.findall(r"\d+(?:[.,]\d+)*", text):
        for spelling in figure.replace(",", ""), figure.replace(".", "").replace(",", "."):
            if spelling.count(".") < 2:
                stated.add(Decimal(spelling))
    if re.search(r"%|per ?cent", text):
        stated |= {Decimal(100), *(share for n in stated for share in (n / 100, 1 - n / 100, 1 + n / 100))}
    for quoted, bare in re.findall(
        r"'(?:(\d+(?:\.\d+)?)(?: \w+)?|[^']*)'|(?<![\w.\[])(\d+(?:\.\d+)?)", " ".join(rule.expressions)
    ):
        if (figure := quoted or bare) and Decimal(figure) not in stated and not gives(text, figure):
            raise Refused(f"the condition has the figure {figure}, which the procedure does not state there.")


def _complaint(name: str, rule: Rule, played: Replayed) -> Iterator[str]:
    verdict, why = played.scores.get(rule.id, (None, None))
    yield {
        None: f"the rule is never checked in the {name} example.",
        "unknown": f"the rule cannot be checked in the {name} example: {why}.",
        "broken": f"the right example breaks the rule: {why}.",
        "kept": "the wrong example keeps the rule, so nothing shows that it can fail.",
    }[verdict]
    for tool, error in played.events.drop_nulls("error").select("tool", "error").head(1).iter_rows():
        yield f"Its call of {tool} fails: {error}"
