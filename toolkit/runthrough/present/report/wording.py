"""Scenarios and rules in an engineer's words."""

import json
from collections.abc import Iterator
from typing import Any, NamedTuple

from runthrough.present.conversation import in_words, shortened
from runthrough.spec.expectations import Expectation
from runthrough.spec.rules import Binding, Rule
from runthrough.spec.scenarios import Scenario

MOST_LINES, LONGEST = 30, 600
# The card's heading has these.
_IN_HEADING = {"id", "name", "critical", "provenance", "tags"}
_FIRST = ("goal", "persona", "opening", "passes_when", "expect")
_FOLDED = ("script", "reference", "history", "given", "recorded")
_LABELS = {"expect": "Expects", "given": "Own records", "recorded": "Recorded tools", "rules": "Only these rules"}
_ORIGINS = {
    "written": "Written",
    "brief": "Generated from the brief",
    "production": "Replayed from production",
    "regression": "Kept as a regression",
}


class Field(NamedTuple):
    """`folded` ones are long, and open on request."""

    label: str
    lines: list[str]
    folded: bool


def scenario_fields(scenario: Scenario) -> list[Field]:
    """Every field that it sets, whatever fields scenarios come to have."""
    given = scenario.model_dump(mode="json", exclude=_IN_HEADING, exclude_defaults=True)
    given |= {"expect": [line for each in scenario.expect for line in _expectation(each)] or ["Nothing"]}
    if scenario.route:
        given["route"] = " → ".join(scenario.route)
    fields = []
    for name in dict.fromkeys(name for name in (*_FIRST, *given) if name in given):
        lines = _lines(given[name]) or ["none"]
        more = [f"and {len(lines) - MOST_LINES:,} more"] if lines[MOST_LINES:] else []
        label = _LABELS.get(name, name.replace("_", " ").capitalize())
        fields.append(Field(label, [shortened(line, LONGEST) for line in lines[:MOST_LINES]] + more, name in _FOLDED))
    return fields


def provenance(scenario: Scenario) -> dict[str, Any]:
    """Its `origin` in words, the `failure` that it replays, and any other `details`."""
    given = dict(scenario.provenance) if isinstance(scenario.provenance, dict) else {"from": scenario.provenance}
    origin = str(given.pop("from", "derived" if "shrunk_from" in given else "production"))
    details = shortened(_words(given), LONGEST) if given else ""
    return {"origin": _ORIGINS.get(origin, origin.capitalize()), "failure": given.get("failure"), "details": details}


def _lines(value: object) -> list[str]:
    if isinstance(value, dict):
        return [_words({key: each}) for key, each in value.items()]
    return [_line(each) for each in value] if isinstance(value, list) else [_words(value)]


def _line(item: object) -> str:
    match item:
        case {"tool": tool, "args": dict(args), **rest}:
            return f"{tool}({_words(args)}) {_words(rest) if rest else ''}".strip()
        case {"say": words, **rest}:
            return f"“{words}” {f'({_words(rest)})' if rest else ''}".strip()
    return _words(item)


def _words(value: object) -> str:
    return in_words(json.dumps(value)) or ""


def _expectation(item: Expectation) -> Iterator[str]:
    where = f" where {item.where}" if item.where else ""
    number = {None: "At least one", 0: "No"}.get(item.count, f"Exactly {item.count}")
    words = {
        "records": f"{number} of {item.records}{where}" + (f", with {item.must}" if item.must else ""),
        "calls": f"{number} call of {' or '.join(item.calls or ())}{where}",
        "says": f"The agent says “{item.says}”",
        "judge": f"A model finds that: {item.judge}",
        "same_as": "The records end as the reference leaves them",
    }[item.kind]
    sources = [_words(source.model_dump(exclude_none=True)) for source in item.source]
    yield words.replace("No of", "None of", 1) + "".join(f" (source, {source})" for source in sources)


class RuleWords(NamedTuple):
    """`fails` is the condition or question, after the words `fails_lead`. `names` are its bindings."""

    scope: str
    fails_lead: str
    fails: list[str]
    names: list[str]
    judged_by: str
    scoring: str


def rule_words(rule: Rule) -> RuleWords:
    scope = f"Each call of {', '.join(rule.tool)}" if rule.tool else f"Each {rule.site}"
    asks = any(binding.ask for binding in rule.bindings.values())
    judged_by, scoring = "Code, with a model reading the words" if asks else "Code", "Pass or fail"
    if judge := rule.judge:
        judged_by, votes = "Model", f"{judge.confidence:.0%} of {judge.votes} votes must agree"
        if judge.fails_when:
            lead, fails, scoring = "A model finds any of", judge.fails_when, f"Pass or fail; {votes}"
        else:
            lead, fails = f"A model scores under {judge.at_least:g} on", [judge.score or ""]
            scoring = f"From {judge.bounds[0]:g} to {judge.bounds[1]:g}; {votes}"
    elif found := rule.retrieval:
        top = f" in the top {found.top}" if found.top else ""
        lead, fails = "The passages fetched have", [f"{found.measure}{top} < {found.at_least:g}"]
        judged_by, scoring = "Retrieval measure", f"From 0 to 1; at least {found.at_least:g}"
    elif rule.secret:
        lead, fails, judged_by = "The agent gives away", [rule.secret], "Code, with a model for doubtful cases"
    elif rule.python:
        lead, fails = "This function says so", [rule.python]
    else:
        lead, fails = "This is false", [rule.must or ""]
    names = [f"{name} = {_binding(binding)}" for name, binding in rule.bindings.items()]
    return RuleWords(scope.replace("Each message", "Each agent message"), lead, fails, names, judged_by, scoring)


def _binding(binding: Binding) -> str:
    given = binding.model_dump(exclude_defaults=True)
    return "; ".join(f"{key} {', '.join(each) if isinstance(each, list) else each}" for key, each in given.items())
