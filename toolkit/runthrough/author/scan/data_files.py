"""Components that are not Python: tool schemas, OpenAPI, agents in YAML, skills, prompts and folders of knowledge."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import yaml

from runthrough.author.openapi import reply_of
from runthrough.author.openapi_reading import api_of, is_api
from runthrough.author.openapi_schemas import as_dict, as_list, summary
from runthrough.author.scan.component import Component
from runthrough.author.scan.frameworks.raw import SCHEMA_KEYS
from runthrough.author.scan.signatures import of_schema
from runthrough.spec.files import read_text
from runthrough.spec.yaml import MAX_MB, read_yaml

KNOWLEDGE_FOLDER = re.compile(r"knowledge([-_]?base)?|kb|faqs?|corpus", re.IGNORECASE)
_WORTH_PARSING = re.compile(
    r"""(openapi|swagger|parameters|input_?[sS]chema|backstory|instruction|function)["']?\s*:"""
)
_FRONT_MATTER = re.compile(r"\s*---\s*\n(.*?)\n---", re.DOTALL)
_PROMPTS = (".md", ".txt", ".j2", ".jinja", ".jinja2", ".prompt")


def read_data_file(path: Path, label: str) -> list[Component]:
    name, suffix = path.name.lower(), path.suffix.lower()
    if name == "skill.md":
        return [_skill(path, label)]
    if suffix in _PROMPTS and ("prompt" in name or "instruction" in name or path.parent.name.lower() == "prompts"):
        text = read_text(path, label=label, max_mb=MAX_MB)
        return [Component(path.stem, "prompt", label, 1, "file", summary(" ".join(text[:2000].split())))]
    if suffix not in (".json", ".yaml", ".yml"):
        return []
    if not _WORTH_PARSING.search(text := read_text(path, label=label, max_mb=MAX_MB)):
        return []
    value = json.loads(text) if suffix == ".json" else read_yaml(path, label=label)[0]
    if is_api(value):
        api = api_of(value, text)
        return [
            Component(each.name, "tool", label, each.line, "openapi", each.description, each.args, reply_of(api, each))
            for each in api.operations
        ]
    return [*_agents(as_dict(value), label, text), *_tools(value, label, text)]


def _skill(path: Path, label: str) -> Component:
    top = _FRONT_MATTER.match(read_text(path, label=label, max_mb=MAX_MB))
    try:
        about = as_dict(yaml.load(top[1], yaml.BaseLoader) if top else None)
    except yaml.YAMLError:
        # A colon in an unquoted description is common, and the skill is still there.
        about = dict(re.findall(r"^(name|description): *(.+)", top[1] if top else "", re.MULTILINE))
    name = summary(about.get("name")) or path.parent.name
    return Component(name, "skill", label, 1, "skill", summary(about.get("description")))


def _agents(value: dict[str, Any], label: str, text: str) -> Iterator[Component]:
    if isinstance(name := value.get("name"), str) and "instruction" in value:
        yield Component(name, "agent", label, _line(text, name), "google-adk", summary(value.get("description")))
    for name, each in value.items():
        if {"role", "goal", "backstory"} <= as_dict(each).keys():
            yield Component(name, "agent", label, _line(text, name), "crewai", summary(each["goal"]))


def _tools(value: Any, label: str, text: str) -> Iterator[Component]:
    members = as_dict(value)
    schema = next((members[key] for key in SCHEMA_KEYS if isinstance(members.get(key), dict)), None)
    if members.get("type") == "function" and "arguments" not in as_dict(members.get("function")):
        members = as_dict(members.get("function")) or members
        schema = as_dict(members.get("parameters")) | {"type": "object"}
    if isinstance(name := members.get("name"), str) and schema is not None and schema.keys() & {"type", "properties"}:
        described = summary(members.get("description"))
        yield Component(name, "tool", label, _line(text, name), "schema", described, of_schema(schema))
    else:
        for each in as_list(value) or members.values():
            yield from _tools(each, label, text)


def _line(text: str, name: str) -> int:
    word = re.escape(name)
    found = re.search(rf"""name["']?\s*:\s*["']?{word}(?![\w-])|^{word}:""", text, re.MULTILINE)
    return text.count("\n", 0, found.start()) + 1 if found else 1
