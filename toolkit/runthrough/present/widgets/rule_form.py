"""The workbench's fields as a rule, and that rule into the project's files."""

import re
from pathlib import Path
from typing import Any

from runthrough.errors import InputError
from runthrough.spec import edit
from runthrough.spec.folder import Spec
from runthrough.spec.procedure import Document
from runthrough.spec.rules import Rule
from runthrough.spec.yaml import Place, parse_yaml

CONDITION = ("on", "bindings", "when", "must")
EMPTY = dict.fromkeys((*CONDITION, "id", "text", "source"), "") | {"severity": "high"}
EACH = ("each message", "each conversation")
_LABEL = "<workbench>"
Form = dict[str, Any]


def filled(rule: Rule) -> Form:
    bindings = rule.model_dump(by_alias=True, exclude_defaults=True).get("with")
    return EMPTY | {
        "on": ", ".join(rule.tool) or f"each {rule.each}",
        "bindings": edit.as_yaml(bindings).strip() if bindings else "",
        "when": rule.when or "",
        "must": rule.must,
        "id": rule.id,
        "text": rule.text,
        "severity": rule.severity,
    }


def trial_rule(form: Form) -> Rule:
    """The condition as a rule. It needs no id, wording or source until it is saved."""
    about = {"id": form["rule"] or "workbench", "text": "This condition", "source": {"asked": "in the workbench"}}
    return Rule.parse(about | _condition(form), Place(_LABEL))


def problem(error: InputError) -> str:
    """The message without a file and line, which a form does not have."""
    return re.sub(rf"{_LABEL}:\d+: ", "", str(error))


def save(spec: Spec, form: Form) -> Path:
    name, text = form["id"].strip(), form["text"].strip()
    if not (name and text):
        raise InputError("give the rule an id, and say it in plain words.")
    old = next((rule for rule in spec.rules if rule.id == name), None)
    if old and name != form["rule"]:
        raise InputError(f'there is a rule "{name}" already, at {old.place}. Choose another id, or start from it.')
    source = {"source": _source(spec, form["source"].strip())} if form["source"].strip() or not old else {}
    item = {"id": name, "text": text, **source, "severity": form["severity"], **_condition(form)}
    new = Rule.parse({"source": old and old.model_dump()["source"]} | item, Place(_LABEL))
    if not old:
        return edit.add_items(spec.root, {"rules": [item]}, own_file="workbench")[0]
    was, now = (rule.model_dump(by_alias=True, exclude={"state", "soft"}) for rule in (old, new))
    changes = [edit.Change(old.place.at(key), item.get(key, edit.REMOVED)) for key in now if now[key] != was[key]]
    edit.edit(spec.root, changes)
    return spec.root / old.place.file


def _condition(form: Form) -> dict[str, Any]:
    if not (on := " ".join(form["on"].split())):
        raise InputError(f'say where it is checked: a tool, "{EACH[0]}" or "{EACH[1]}".')
    tools = [name.strip() for name in on.split(",") if name.strip()]
    where = {"each": on.lower().split()[1]} if on.lower() in EACH else {"tool": on if tools == [on] else tools}
    bindings, _ = parse_yaml(form["bindings"], label=_LABEL)
    fields = {"with": bindings, "if": form["when"].strip(), "must": form["must"].strip()}
    return where | {key: value for key, value in fields.items() if value}


def _source(spec: Spec, words: str) -> dict[str, str]:
    """A quote where the procedure has these words, else a note of who asked. A name alone is no quote."""
    if not words:
        raise InputError("give its source: a sentence of the procedure, or who asked for the rule.")
    for file, text in spec.procedure.items():
        if (found := (document := Document(text)).find(words)) and (
            len(words.split()) > 3 or words == document.sentences[min(found)].text
        ):
            return {"file": file, "quote": words}
    return {"asked": words}
