"""The forms in which a model proposes a rule and its examples, and the rule that a proposal stands for."""

from typing import Any, Literal

import msgspec

from runthrough.author.examples import Record, Step
from runthrough.author.proposing import Refused


class Name(msgspec.Struct):
    """A binding. `of` is its tools, or its table; `sql` its filter, summed term or key."""

    name: str
    kind: Literal["last", "next", "count", "sum", "record"]
    of: list[str]
    same: list[str] = []
    sql: str = ""


class Example(msgspec.Struct):
    records: list[Record] = []
    steps: list[Step] = []


class RuleForm(msgspec.Struct, kw_only=True):
    """`check` is the condition, the secret, what fails it for a judge, or why the sentence needs no rule."""

    quote: str = ""
    text: str = ""
    id: str = ""
    checker: Literal["sql", "secret", "judge", "no_tool", "no_requirement"]
    severity: Literal["critical", "high", "medium", "low"] = "high"
    tools: list[str] = []
    names: list[Name] = []
    only_if: str = ""
    check: str
    right: Example = msgspec.field(default_factory=Example)
    wrong: Example = msgspec.field(default_factory=Example)


def checker_of(form: RuleForm) -> dict[str, Any]:
    """The keys of the rule that say where and how it is checked."""
    if form.checker == "secret":
        return {"secret": form.check.strip()}
    keys: dict[str, Any] = {}
    if form.tools:
        keys["tool"] = _one_or_more(form.tools)
    else:
        keys["each"] = "message" if form.checker == "sql" else "conversation"
    if form.names:
        keys["with"] = {name.name: _binding(name) for name in form.names}
    if form.only_if.strip():
        keys["if"] = form.only_if.strip()
    return keys | ({"must": form.check.strip()} if form.checker == "sql" else {"judge": {"fails_when": [form.check]}})


def _binding(name: Name) -> dict[str, Any]:
    if not name.of:
        raise Refused(f'the name "{name.name}" needs the tool or table that it is of.')
    if name.kind == "record":
        return {"record": name.of[0], "key": name.sql}
    extras = {"same": name.same, "of" if name.kind == "sum" else "where": name.sql.strip()}
    return {name.kind: _one_or_more(name.of)} | {key: value for key, value in extras.items() if value}


def _one_or_more(names: list[str]) -> str | list[str]:
    return names[0] if len(names) == 1 else names
