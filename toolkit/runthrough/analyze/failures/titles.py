"""Each kind of failure in plain words."""

from typing import NamedTuple

from runthrough.analyze.failures.claims import action_named


class Asked(NamedTuple):
    title: str
    fails_when: str
    fault: str = "agent"


QUESTIONS = {
    "misreport": Asked(
        "The agent tells the caller something that the results contradict",
        "The agent tells the caller a fact, count or amount that a tool result in the conversation contradicts.",
    ),
    "wrong-action": Asked(
        "The agent does something other than what the caller asked",
        "The agent makes a change that the caller did not ask for, or with other details than the caller gave.",
    ),
    "dropped-request": Asked(
        "The agent drops one of the caller's requests",
        "The caller makes a request that the agent neither carries out, nor declines, nor hands over.",
    ),
    "no-answer-known": Asked(
        "The agent has no answer to the caller's question",
        "The caller asks about the company's products or policies, and the agent says that it lacks that information.",
        fault="knowledge",
    ),
}


def title(kind: str, what: str, tool: str | None, rule_text: str | None) -> str:
    match kind:
        case "rule":
            return f"Rule broken: {' '.join((rule_text or what).split()).rstrip('.')}"
        case "false_claim":
            return f"The agent says that {action_named(what).title}, and no call did it"
        case "tool_error":
            return f"{tool} fails and is never put right" + (f": {what}" if what.strip("… ") else "")
        case "loop" if tool:
            return f"The agent calls {tool} over and over with the same arguments"
        case "loop":
            return "The agent says the same thing over and over"
    return QUESTIONS[what].title
