"""What is said at the end: each decision with how to reverse it, and where the mock world now stands."""

import json

import polars as pl

from runthrough.rehearse.tools import load_tools
from runthrough.shape.chat.turn import Turn
from runthrough.spec.folder import Spec
from runthrough.spec.tools import DeclaredTool, declared_tools
from runthrough.verify.lint import lint


def close(turn: Turn) -> None:
    """End the conversation. A paused run stays paused."""
    memory = turn.memory
    if memory.patched_world:
        spec = turn.project.spec
        turn.tell("What each tool now does:", tools_table(spec))
        ids = {each.id for each in spec.scenarios}
        unsound = [name for name in lint(spec).filter(level="error")["subject"].unique().sort() if name in ids]
        turn.tell(f"Scenarios that need generating again or mending: {', '.join(unsound) or 'none'}.")
    decisions(turn)
    memory.decisions, memory.said, memory.focus, memory.mix, memory.patched_world = [], [], [], None, False
    turn.ended = True


def decisions(turn: Turn) -> None:
    if not turn.memory.decisions:
        turn.tell("I decided nothing for you.")
        return
    standing = turn.project.sql("select edit_id from edits where action != 'undo' and not undone")["edit_id"].to_list()
    rows = []
    for each in turn.memory.decisions:
        if each.edit_id is None:
            rows.append((each.what, each.to_reverse))
        elif each.edit_id in standing:
            times = len(standing) - standing.index(each.edit_id)
            rows.append((each.what, 'say "undo"' + f" {times} times, which reverses the later edits too" * (times > 1)))
    turn.tell("What I decided, and how to reverse it:", pl.DataFrame(rows, ["decision", "to reverse"], orient="row"))


def tools_table(spec: Spec) -> pl.DataFrame:
    declared = {tool.name: tool for tool in declared_tools(spec)}
    rows = [
        (name, "live", "Runs for real.")
        if tool.live
        else (name, "mock", _does(declared[name]) if name in declared else tool.description.partition("\n")[0])
        for name, tool in load_tools(spec).items()
    ]
    return pl.DataFrame(rows, dict.fromkeys(("tool", "mode", "does"), pl.String), orient="row")


def _does(tool: DeclaredTool) -> str:
    for guard in (guard for guard in tool.guards if guard.must == "false"):
        return f"Always fails with {guard.status}: {guard.error}"
    if tool.records:
        does = f"Does a {tool.operation} on {tool.records}"
        does += f", and returns {json.dumps(tool.returns, ensure_ascii=False)}" if tool.returns else ""
    else:
        does = "Searches the knowledge" if tool.passages else f"Replies {json.dumps(tool.reply, ensure_ascii=False)}"
    return " ".join([f"{does}.", *(f"Fails with {guard.status} unless {guard.must}." for guard in tool.guards)])
