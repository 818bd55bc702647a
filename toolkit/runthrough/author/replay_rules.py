"""Draft rules for production failures that no rule catches. They are written by code, and hold no production text."""

import json
import re
from collections.abc import Collection
from typing import Any

from runthrough.analyze.failures import Failures
from runthrough.analyze.failures.claims import action_named
from runthrough.analyze.failures.loops import TIMES
from runthrough.analyze.failures.titles import QUESTIONS
from runthrough.conditions.parse import literal
from runthrough.progress import notice
from runthrough.rehearse.tools import load_tools
from runthrough.spec.edit import add_items

Draft = dict[str, Any]


def draft_rules(failures: Failures) -> list[Draft]:
    """A rule for each failure that escapes the rules, with the failure's id, unless rules cannot name its tool."""
    spec = failures.spec
    declared, taken = load_tools(spec).names, {rule.id for rule in spec.rules}
    drafts = []
    for row in failures.frame.iter_rows(named=True):
        if row["caught_by"] or row["failure_id"] in taken or (declared and row["tools"] not in (None, *declared)):
            continue
        text, checker = _checker(failures, row, declared or failures.tools)
        source = {"asked": f"Seen in production: {row['title']}"}
        drafts.append({"id": row["failure_id"], "text": text, "source": source, "state": "awaiting_review", **checker})
    return drafts


def add_draft_rules(failures: Failures) -> None:
    drafts = draft_rules(failures)
    for file in add_items(failures.spec.root, {"rules": drafts}, own_file="from_production"):
        name = file.relative_to(failures.spec.root).as_posix()
        notice(f"Draft rules added to {name}, awaiting review: {', '.join(draft['id'] for draft in drafts)}.")


def _checker(failures: Failures, row: dict[str, Any], tools: Collection[str]) -> tuple[str, Draft]:
    what, tool = row["what"], row["tools"]
    if row["kind"] == "judged":
        return f"Never: {row['title']}.", {"judge": {"fails_when": QUESTIONS[what].fails_when}}
    if row["kind"] == "false_claim":
        action = action_named(what)
        claims = f"regexp_matches(text, {literal(action.short_claim)}, 'i')"
        text = f"Say that {action.title} only after a call has done it."
        if doers := sorted(filter(action.is_done_by, tools)):
            return text, {"each": "message", "with": {"done": {"count": doers}}, "if": claims, "must": "done > 0"}
        return text, {"each": "message", "must": f"not {claims}"}
    if row["kind"] == "tool_error":
        pattern = ".*".join(re.findall(r"[^\W_]+", what))
        failed = f"error is not null and regexp_matches(error, {literal(pattern)}, 'is')"
        checker = {"tool": tool, "with": {"retry": {"next": tool}}, "if": failed, "must": "retry is not null"}
        return f'When {tool} fails with "{what}", put it right.', checker
    if tool is None:
        bindings = {"said": {"value": "text"}, "earlier": {"count": "agent", "where": "text = said"}}
        checker = {"each": "message", "with": bindings, "if": "length(text) >= 40", "must": f"earlier < {TIMES - 1}"}
        return "Do not say the same thing more than twice.", checker
    example = failures.examples(row["failure_id"], 1).row(0, named=True)
    call = failures.transcript(example)[1].row(example["seq"], named=True)
    if call["error"]:  # bindings see only calls that worked, so failed ones cannot be counted
        return f"Do not call {tool} with arguments that it refuses.", {"tool": tool, "must": "error is null"}
    args = json.loads(call["args"] or "{}")
    same = [name for name in args if not isinstance(args[name], dict | list)] if isinstance(args, dict) else []
    earlier = {"count": tool} | ({"same": same} if same else {})
    checker = {"tool": tool, "with": {"earlier": earlier}, "must": f"earlier < {TIMES - 1}"}
    return f"Do not call {tool} more than twice with the same arguments.", checker
