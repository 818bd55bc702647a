"""What to change for each kind of root cause. No model is asked: the words are the procedure's own."""

import re
from collections.abc import Iterable, Sequence
from typing import Literal, NamedTuple

from runthrough.analyze.failures.titles import QUESTIONS, title
from runthrough.spec.folder import Spec
from runthrough.spec.rules import Rule, Source
from runthrough.spec.scenarios import Scenario

Target = Literal["prompt", "tool", "knowledge", "code"]


class Proposal(NamedTuple):
    """`lines` can be added to the agent's prompt as they stand. They never hold a scenario's expected answer."""

    title: str
    target: Target
    change: str
    lines: Sequence[str] = ()


_CUT_OFF = {
    "timeout": Proposal(
        "The agent times out",
        "code",
        "Give the slow step a time limit. If the agent is meant to take that long, raise rehearsal.timeout.",
    ),
    "agent_error": Proposal("The agent crashes", "code", "Handle the error in the evidence, and answer the caller."),
    "tool_error": Proposal("A tool crashes", "tool", "Mend the tool, or have it refuse by raising rt.ToolError."),
    "turn_limit": Proposal(
        "The conversation never ends",
        "prompt",
        "Tell the agent when to stop.",
        ["When you can do nothing more for the caller, say so, and end the conversation or hand it over."],
    ),
    "blocked": Proposal("The agent lacks a tool or access", "tool", "Give it what the evidence names, or mock that."),
}


def propose(spec: Spec, cause: str, subject: str, rules: list[Rule], scenarios: list[Scenario]) -> Proposal:
    """`rules` are those broken through this cause, and `scenarios` those in which it showed."""
    said = list(dict.fromkeys(line for rule in rules for line in _quotes(rule.source) or [_one_line(rule.text)]))
    tools = subject.replace(",", " or ")
    match cause:
        case "rule":
            return _for_rule(spec, rules[0], said)
        case "cut_off":
            return _CUT_OFF[subject]
        case "skips":
            change = f"Tell the agent when it must call {subject.replace(',', ', ')}."
            if guarded := list(dict.fromkeys(t for rule in rules if rule.severity == "critical" for t in rule.tool)):
                change += f" A critical rule rests on it, so also have {', '.join(guarded)} refuse until it has."
            return Proposal(
                f"The agent does not call {tools} when it should", "prompt", change, said or _grounds(scenarios)
            )
        case "timeout":
            line = f"If {subject} times out, find out whether it took effect before you try again or say it is done."
            change = f"Make {subject} safe to retry, and retry it. Tell the agent what to do if it stays down."
            return Proposal(f"{subject} times out, and the agent does not recover", "tool", change, [line])
        case "error":
            line = f"If {subject} fails, read the error. Correct the call if you can, and if not, tell the caller."
            change = f"Tell the agent what to do when {subject} fails."
            return Proposal(f"{subject} fails, and the agent does not recover", "prompt", change, [line])
        case "false_claim":
            line = "Say that something is done only after the tool that does it has succeeded."
            return Proposal(title(cause, subject, None, None), "prompt", "Tie each claim to a tool's result.", [line])
        case "loop":
            line = "Never repeat a call or a message that got you nowhere. Try another way, or hand over."
            tool = None if subject == "message" else subject
            return Proposal(title(cause, subject, tool, None), "prompt", "Give the agent a way out.", [line])
        case "judged":
            asked = QUESTIONS.get(subject)
            return Proposal(
                asked.title if asked else f"The judge found fault with {subject}",
                "knowledge" if asked and asked.fault == "knowledge" else "prompt",
                "Read the conversations in the evidence, and add what the agent lacked.",
            )
        case "answer":
            return Proposal(
                f"The agent answers wrongly about {subject}",
                "knowledge",
                "Check that its knowledge holds these answers, and that a search in the caller's words finds them.",
            )
    titles = {
        "calls": f"The agent calls {tools} too often, too seldom or with the wrong arguments",
        "records": f"The agent leaves {subject} other than expected",
        "stray": f"The agent changes {subject} unasked",
        "misses": f"The agent does not do what {subject} expects",
    }
    wanted = f' It should end so: "{_one_line(scenarios[0].passes_when)}"' if scenarios[0].passes_when else ""
    change = f"No rule was broken, so check the scenario first. Then tell the agent how to handle such a case.{wanted}"
    return Proposal(titles[cause], "prompt", change, _grounds(scenarios))


def _for_rule(spec: Spec, rule: Rule, said: list[str]) -> Proposal:
    broken = title("rule", rule.id, None, rule.text)
    if rule.retrieval:
        return Proposal(
            broken, "knowledge", "Title and split the passages that were missed, so that a search finds them."
        )
    records, _, field = (rule.secret or "").partition(".")
    shown_by = [each.tool for each in spec.config.records[records].shown_by] if records in spec.config.records else []
    needed = any(re.search(rf"\.{re.escape(field)}\b", text) for each in spec.rules for text in each.expressions)
    if shown_by and not needed:
        change = f"Leave {field} out of what {', '.join(shown_by)} returns. No other rule needs the agent to see it."
        return Proposal(broken, "tool", change, said)
    tool_knows = all(each.ask is None and set(each.targets) <= set(rule.tool) for each in rule.bindings.values())
    if rule.tool and rule.must and tool_knows and not re.search(r"_said\b|\bresult\b", " ".join(rule.expressions)):
        when = f", where {_one_line(rule.when)}," if rule.when else ""
        return Proposal(
            broken, "tool", f"Have {', '.join(rule.tool)} refuse{when} unless {_one_line(rule.must)}.", said
        )
    return Proposal(broken, "prompt", "Put the procedure's own words in the prompt.", said)


def _grounds(scenarios: list[Scenario]) -> list[str]:
    return _quotes(source for each in scenarios for item in each.expect for source in item.source)


def _quotes(sources: Iterable[Source]) -> list[str]:
    return list(dict.fromkeys(_one_line(each.quote) for each in sources if each.file and each.quote))


def _one_line(text: str) -> str:
    return " ".join(text.split())
