"""From the user's words to an edit of a rule, and whether that edit loosens it."""

import re
from collections.abc import Iterator, Sequence
from typing import Literal, get_args

import msgspec
import polars as pl

from runthrough.author.briefing import Briefing
from runthrough.author.draft.forms import Name, RuleForm, checker_of
from runthrough.author.proposing import DRAFT, Refused, free_id
from runthrough.errors import InputError
from runthrough.llm.prompts import tagged
from runthrough.shape.chat import words
from runthrough.shape.chat.asking import Asking, Proposed, choosing
from runthrough.shape.chat.strictness import is_no_looser
from runthrough.shape.edits import AddRule, ChangeRule, RemoveRule
from runthrough.shape.edits.base import BaseEdit
from runthrough.shape.edits.preview import Preview
from runthrough.spec.edit import as_yaml
from runthrough.spec.folder import Spec
from runthrough.spec.rules import Rule, Severity
from runthrough.verify.fields import doubtful_fields
from runthrough.verify.trials import trying
from runthrough.verify.wiring import check_rules

_SEVERITIES: tuple[str, ...] = get_args(Severity)
_OF_SEVERITY = re.compile(rf"(?i)\b({'|'.join(_SEVERITIES)}|sever\w*|soft|hard|serious|minor|important|warn\w*)\b")


class Chosen(msgspec.Struct):
    rule: str


class Changed(Chosen):
    must: str
    text: str
    severity: Literal["same", "critical", "high", "medium", "low", "advisory", "info"]


class Added(msgspec.Struct):
    id: str
    checker: Literal["sql", "secret", "judge"]
    tools: list[str]
    names: list[Name]
    only_if: str
    check: str
    severity: Literal["critical", "high", "medium", "low"]


def change_rule(asking: Asking) -> Proposed:
    rules, fits, shown = _candidates(asking)

    def verify(form: Changed) -> Proposed:
        rule, doubts = rules[form.rule], asking.unnamed(form.rule, fits)
        must = form.must.strip() if form.must.split() != (rule.must or "").split() else ""
        severity = form.severity if form.severity not in ("same", rule.severity) else None
        severity = severity if _OF_SEVERITY.search(asking.text) else None
        text = form.text.strip() if form.text.strip() != rule.text and (must or not severity) else ""
        if not (must or severity or text):
            raise Refused(f'the reply changes nothing in "{rule.id}".')
        asking.refuse_other_figures([must, text], [rule.text, *rule.expressions])
        if must:
            _check(asking.spec, rule.model_copy(update={"must": must}))
            doubts += _doubts_of(asking, rule, must)
            # A text that kept the old limit would tell a report's reader something that is no longer checked.
            if (words.figures(rule.must or "") - words.figures(must)) & words.figures(text or rule.text):
                text = asking.text
        elif text:
            doubts.append("That changes only the rule's wording, and not what it checks.")
        doubts += asking.unsaid(severity) if severity else []
        fields = {"must": must or None, "text": text or None, "severity": severity}
        return Proposed([ChangeRule.model_validate({"id": rule.id, "asked": asking.text} | fields)], rule.id, doubts)

    return asking.fill("change_rule", choosing(Changed, rule=fits), verify, *shown)


def _doubts_of(asking: Asking, rule: Rule, must: str) -> Iterator[str]:
    def outline(condition: str) -> str:
        return re.sub(r"\d+(\.\d+)?", "#", "".join(condition.lower().split()))

    if outline(must) != outline(rule.must or ""):
        yield "The model wrote a new condition, so read it."
    elif not (words.figures(must) - words.figures(rule.must or "")) & asking.figures:
        yield "The new condition has no figure of yours."


def add_rule(asking: Asking) -> Proposed:
    spec = asking.spec

    def verify(form: Added) -> Proposed:
        if not form.check.strip():
            raise Refused("check is empty.")
        keys = checker_of(RuleForm(**msgspec.structs.asdict(form)))
        keys["id"] = free_id(form.id or asking.text, {rule.id for rule in spec.rules})
        keys |= {"severity": form.severity} if words.names(asking.text, form.severity) else {}
        rule = Rule.parse(keys | {"text": asking.text, "source": {"asked": asking.text}}, DRAFT)
        _check(spec, rule)
        asking.refuse_other_figures(rule.expressions)
        edit = AddRule.model_validate(keys | {"asked": asking.text})
        return Proposed([edit], rule.id, ["The model wrote this check from your words, so read it."])

    return asking.fill("add_rule", Added, verify, *Briefing(spec).world)


def remove_rule(asking: Asking) -> Proposed:
    _, fits, shown = _candidates(asking)
    name = asking.fill("choose", choosing(Chosen, rule=fits), lambda form: form.rule, *shown)
    return Proposed([RemoveRule(id=name, asked=asking.text)], name, asking.unnamed(name, fits))


def _candidates(asking: Asking) -> tuple[dict[str, Rule], dict[str, float], list[str]]:
    """No existing rule is changed for the sake of a pass, so the model is not even asked how."""
    if words.TO_PASS.search(asking.text):
        raise InputError(mend_instead(asking))
    rules = {rule.id: rule for rule in asking.spec.rules}
    about = {name: " ".join([rule.text, *rule.expressions, *rule.tool]) for name, rule in rules.items()}
    fits = asking.candidates(about, "rules", 4)
    shown = [rules[name].model_dump(by_alias=True, exclude_defaults=True, exclude={"source"}) for name in fits]
    return rules, fits, tagged(rules=as_yaml(shown))


def mend_instead(asking: Asking) -> str:
    named = [each.id for each in asking.spec.scenarios if words.names(asking.text, each.id)]
    asking.memory.focus = named or asking.memory.focus
    return (
        "I never loosen a rule so that a scenario passes. Nothing was changed. If the scenario is wrong, I can mend "
        f"its grounding: tell me what {named[0] if named else 'it'} should expect and which document or record says "
        "so, or which record is wrong. If the procedure itself has changed, tell me the new rule."
    )


def _check(spec: Spec, rule: Rule) -> None:
    check_rules(trying(spec, [], [rule]), production=False)
    for doubt in doubtful_fields(spec, rule, Briefing(spec).arguments):
        if doubt.wrong:
            raise Refused(doubt.message)


def loosening(spec: Spec, edits: Sequence[BaseEdit], preview: Preview) -> list[str]:
    """How these edits may ask less of the agent."""
    rules, reasons = {rule.id: rule for rule in spec.rules}, []
    for edit in edits:
        if isinstance(edit, RemoveRule):
            reasons.append(f'Nothing would check "{edit.id}" any more.')
        elif isinstance(edit, ChangeRule):
            if edit.severity and _SEVERITIES.index(edit.severity) > _SEVERITIES.index(rules[edit.id].severity):
                reasons.append(f'This makes "{edit.id}" less severe.')
            if cleared := preview.flips.filter(pl.col("rule_id") == edit.id, before="broken").height:
                reasons.append(f'This loosens "{edit.id}": it clears {cleared:,} of its broken verdicts.')
            elif edit.must and not ((old := rules[edit.id].must) and is_no_looser(old, edit.must)):
                reasons.append(f'This may loosen "{edit.id}", though it clears no stored verdict.')
    return [*reasons, "That is right only if the procedure itself has changed."] if reasons else []
