"""Which stage a request is about. The model chooses, and the user's own words must bear the choice out."""

import re
from typing import NamedTuple

import msgspec

from runthrough.llm.prompts import tagged
from runthrough.shape.chat import words
from runthrough.shape.chat.asking import Asking, choosing


class Intent(NamedTuple):
    """Where the user's words do not match `cue`, they are asked before anything is changed."""

    means: str
    cue: str = ""


_REMOVES = r"remov|delet|drop|retir|get rid|scrap|no longer need|don.t need"
INTENTS = {
    "question": Intent("ask something, or remark on something, with nothing to change"),
    "change_rule": Intent("change a limit, condition or severity of a rule that exists"),
    "add_rule": Intent("add a new rule for the agent to follow", r"rule|must|never|always|should|only|not\b|n't|check"),
    "remove_rule": Intent("remove a rule", _REMOVES),
    "ground_truth": Intent("correct what a scenario expects: its answer, evidence, target or a check"),
    "record": Intent("add, change or remove a record in the mock data"),
    "mock": Intent("change what a mock tool returns, or make it fail with a status code"),
    "mode": Intent("make a tool live (real) or mocked", r"live|real|mock|fake|stub|simulat"),
    "fact": Intent("correct or add a fact in the knowledge documents"),
    "flow": Intent(
        "add a missing flow to the map of the agent, or correct or remove a wrong one",
        r"flow|map\b|missed|missing|handles",
    ),
    "persona": Intent("add, change or remove a kind of caller", r"persona|caller|customer|people|someone"),
    "mix": Intent("have more or fewer scenarios of some kinds, or generate scenarios"),
    "retire_scenario": Intent("remove one scenario", _REMOVES),
    "run": Intent("run or rehearse the agent", r"run|rehears|play|again|test|try"),
    "fix_plan": Intent("see what to fix, or narrow the fix plan"),
    "apply_fixes": Intent("apply some fixes to the agent", r"appl|make|do\b"),
    "keep_fixes": Intent("keep a failure as a regression scenario", r"keep|regression"),
    "report": Intent("write the report", r"report|pdf|html|sign"),
    "scan": Intent("scan the agent's code", r"scan|map|read"),
    "traces": Intent("import production traces", r"trace|log|import|production"),
    "whole_path": Intent(
        "do everything, from the agent's code to the report",
        r"everything|whole|all\b|end.to.end|scratch|set .*up|start|evaluate|test|ready|through",
    ),
    "undo": Intent("take back the last change", r"undo|revert|back|revers"),
}


class Choice(msgspec.Struct):
    intent: str


def intent_of(asking: Asking) -> tuple[str, list[str]]:
    """The intent, with any doubt of it. A question can only be answered, whatever the model takes it for."""
    if words.is_question(asking.text):
        return "question", []
    listed = "\n".join(f"{name}: {intent.means}" for name, intent in INTENTS.items())
    plan = "A plan for the scenario mix is being refined." if asking.memory.mix else None
    name = asking.fill(
        "intent", choosing(Choice, intent=INTENTS), lambda form: form.intent, *tagged(intents=listed, now=plan)
    )
    borne_out = re.search(INTENTS[name].cue, asking.text, re.IGNORECASE)
    return name, [] if borne_out else [f"I took it that you want to {INTENTS[name].means}."]
