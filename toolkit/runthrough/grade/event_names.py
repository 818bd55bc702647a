"""What a condition can name at an event."""

from runthrough.conditions.terms import NUMBER, Term, document

MEMBERS = ("tool", "args", "result", "error", "text", "step")
NAMES = (*MEMBERS, "caller_said", "agent_said", "now", "context")
COLUMNS = (*MEMBERS, "kind", "answered_at")
"""The columns of an event that its members are read from."""

IS_CALL = "{0}kind in ('tool_call', 'tool_result')"
SUCCEEDED = f"case when not {IS_CALL} then true when {{0}}answered_at is not null then {{0}}error is null end"
"""Whether the event with this column prefix is a message or a successful call; NULL if its result was lost."""


def event_members(prefix: str, *, missing: str = "null") -> dict[str, Term]:
    """The members of the event whose columns have this prefix. `missing` is whether it is known to be no event."""
    is_call, succeeded = IS_CALL.format(prefix), SUCCEEDED.format(prefix)

    def absent(when: str) -> str:
        return f"case when {prefix}kind is null then {missing} else {when} end"

    def text(name: str, when_null: str) -> Term:
        return Term(prefix + name, "text", name, absent=absent(f"{prefix}{name} is null and ({when_null})"))

    # Arguments that did not parse are stored as a string, and nothing can be told of them.
    args = f"(case when rt_opens_object({prefix}args) then {prefix}args end)"
    return {
        "tool": text("tool", f"nullif(not {is_call}, false)"),
        "args": document(args, "args", absent=absent(f"nullif(not {is_call}, false)")),
        "result": document(f"{prefix}result", "result", absent=absent(f"nullif({succeeded} is not null, false)")),
        "error": text("error", f"nullif({succeeded} is not null, false)"),
        "text": text("text", "true"),
        "step": Term(f"{prefix}step::{NUMBER}", "number", "step", absent=absent("false")),
    }


def event_names(prefix: str) -> dict[str, Term]:
    return event_members(prefix) | {
        "caller_said": Term(f"{prefix}caller_said", "text", "caller_said"),
        "agent_said": Term(f"{prefix}agent_said", "text", "agent_said"),
        "now": Term(f"{prefix}now", "time", "now"),
        "context": document(f"{prefix}context", "context"),
    }


LOST_START = "the start of the conversation is missing"
LOST_END = "the end of the conversation is missing"
_NO_RESULT = (f"{IS_CALL.format('')} and answered_at is null", "'the result of this call is missing'")
_NOT_SAID = f"case when lost_start then '{LOST_START}' else '{LOST_END}' end"
DOUBTS = {
    "args": ("not rt_opens_object(args)", "'the arguments do not parse: ' || rt_show(args)"),
    "result": _NO_RESULT,
    "error": _NO_RESULT,
    "caller_said": ("caller_said is null", _NOT_SAID),
    "agent_said": ("agent_said is null", _NOT_SAID),
    "now": ("now is null", "'the trace has no time here; set traces.now in runthrough.yaml'"),
}
"""For a name at the event being checked: when it cannot be told, and why."""
