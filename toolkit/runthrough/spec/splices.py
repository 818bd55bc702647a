"""Changing one part of a YAML text, and leaving the rest with its comments and order as it is."""

import json
import re
import textwrap
from collections.abc import Sequence
from typing import Any

import yaml

from runthrough.spec.yaml import Steps

Item = dict[str, Any]
REMOVED: Any = object()


def as_yaml(items: Sequence[Item] | Item) -> str:
    """A list of items, or keys and values, as YAML written as a person would."""
    return _dump(items) if isinstance(items, dict) else "\n".join(_dump([item]) for item in items)


def _dump(value: Any) -> str:
    return yaml.dump(value, Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=116)


def changed(text: str, steps: Steps, value: Any) -> str:
    """The text with the key or list item at these steps set, added or `REMOVED`. Raises LookupError if it cannot be."""
    holder = _top(text)
    for step in steps[:-1]:
        holder = _members(holder)[step][1]
    members, last = _members(holder), steps[-1]
    if value is REMOVED:
        if len(members) == 1 and len(steps) > 1:
            return changed(text, steps[:-1], [] if isinstance(last, int) else {})
        return _without(text, holder, last)
    first, final = next(iter(members.values()), None), next(reversed(members.values()), None)
    if holder.flow_style or not (first and final):
        new = json.dumps(value, ensure_ascii=False)
        if last in members:
            node = members[last][1]
            return f"{text[: node.start_mark.index]}{new}{text[node.end_mark.index :]}"
        at = _end(text, final[1]) if final else holder.end_mark.index - 1
        key = f"{json.dumps(last, ensure_ascii=False)}: " if isinstance(last, str) else ""
        return f"{text[:at]}{', ' * bool(final)}{key}{new}{text[at:]}"
    newline = "\r\n" if "\r\n" in text else "\n"
    column: str = " " * first[0].start_mark.column
    lines = _dump({last: value}) if isinstance(last, str) else _dump(value) if isinstance(value, dict) else None
    new = json.dumps(value, ensure_ascii=False) if lines is None else textwrap.indent(lines, column).strip()
    new = new.replace("\n", newline)
    if last in members:
        return text[: members[last][0].start_mark.index] + new + text[_end(text, members[last][1]) :]
    at = _end_of_line(text, _end(text, final[1]))
    if isinstance(last, int):
        column = f"{column[:-2]}- "
    return text[:at] + newline * (text[at - 1] != "\n") + column + new + newline + text[at:]


def _without(text: str, holder: Any, step: str | int) -> str:
    members = _members(holder)
    spans = [(start.start_mark.index, _end(text, node)) for start, node in members.values()]
    index = {each: number for number, each in enumerate(members)}[step]
    start, end = spans[index]
    opener = text.rfind("-", 0, start) if isinstance(step, int) else start
    line = text.rfind("\n", 0, opener) + 1
    if not holder.flow_style and not text[line:opener].strip():
        start, end = line, _end_of_line(text, end)
        if (blank := re.search(r"\n(\r?\n)\Z", text[max(start - 3, 0) : start])) and text[end : end + 1] in "\r\n":
            start -= len(blank[1])
    elif index + 1 < len(spans):
        end = spans[index + 1][0]
    elif index:
        start = spans[index - 1][1]
    return text[:start] + text[end:]


def _top(text: str) -> Any:
    return next((node for node in yaml.compose_all(text, yaml.BaseLoader) if node.value), None)


def _members(node: Any) -> dict[str | int, tuple[Any, Any]]:
    """For each key or index, the node that its text starts with and that of its value."""
    if isinstance(node, yaml.MappingNode):
        return {key.value: (key, value) for key, value in node.value}
    if isinstance(node, yaml.SequenceNode):
        return {index: (item, item) for index, item in enumerate(node.value)}
    raise LookupError


def _end(text: str, node: Any) -> int:
    return len(text[: _last_value(node).end_mark.index].rstrip())


def appended(text: str, key: str, items: Sequence[Item]) -> str:
    """The text with these items at the end of the list `key`."""
    newline = "\r\n" if "\r\n" in text else "\n"
    top: Any = next((node for node in yaml.compose_all(text, yaml.BaseLoader) if node.value), None)
    name, node = next(((name, node) for name, node in (top.value if top else ()) if name.value == key), (None, None))
    is_list = isinstance(node, yaml.SequenceNode)
    if node and is_list and node.flow_style and (node.value or top.flow_style):
        end = node.value[-1].end_mark.index if node.value else node.end_mark.index - 1
        return text[:end] + ", " * bool(node.value) + json.dumps(list(items), ensure_ascii=False)[1:-1] + text[end:]
    if top and top.flow_style and not name:
        return changed(text, (key,), list(items))
    if not (name and node):
        at, lead, indent = len(text), f"{key}:\n", 2
    elif is_list and node.value:
        at, lead = _end_of_line(text, _last_value(node).end_mark.index - 1), "\n"
        first_line = text[text.rfind("\n", 0, text.rfind("-", 0, node.value[0].start_mark.index)) + 1 :]
        indent = len(first_line) - len(first_line.lstrip(" "))
    else:
        text = text[: node.start_mark.index].rstrip(" ") + text[node.end_mark.index :]  # `[]` or `null`
        at, lead, indent = _end_of_line(text, name.end_mark.index), "", name.start_mark.column + 2
    unended = "\n" * (at > 0 and text[at - 1] != "\n")
    added = unended + lead + textwrap.indent(as_yaml(items), " " * indent, lambda line: line != "\n")
    return text[:at] + added.replace("\n", newline) + text[at:]


def _last_value(node: Any) -> Any:
    """A block's own end mark lies past the comments that follow it, which belong to what comes next."""
    while not isinstance(node, yaml.ScalarNode) and not node.flow_style:
        node = node.value[-1] if isinstance(node, yaml.SequenceNode) else node.value[-1][1]
    return node


def _end_of_line(text: str, index: int) -> int:
    return text.find("\n", index) + 1 or len(text)


class _Dumper(yaml.SafeDumper):
    def ignore_aliases(self, data: Any) -> bool:
        return True

    def increase_indent(self, flow: bool = False, indentless: bool = False) -> None:
        super().increase_indent(flow, False)

    def represent_str(self, data: str) -> yaml.ScalarNode:
        """Quotes what our reader would take for a number or a word of YAML's, where PyYAML's own would not."""
        misread = data.lower() in ("null", "true", "false") or set(data) <= set("0123456789.eE+-")
        odd_break = any(char in data for char in "\x85\u2028\u2029") or data.endswith("\n")
        return self.represent_scalar(
            "tag:yaml.org,2002:str", data, '"' if misread or odd_break else "|" if "\n" in data else None
        )

    def represent_sequence(self, tag: str, sequence: Any, flow_style: bool | None = None) -> yaml.SequenceNode:
        words = all(isinstance(item, int) or (isinstance(item, str) and " " not in item) for item in sequence)
        return super().represent_sequence(tag, sequence, words or flow_style)

    def represent_mapping(self, tag: str, mapping: Any, flow_style: bool | None = None) -> yaml.MappingNode:
        """Arguments and records go on one line, so that a replay can be read from top to bottom."""
        node = super().represent_mapping(tag, mapping, flow_style)
        for name, value in node.value:
            if name.value in ("args", "result", "takes", "context") and not isinstance(value, yaml.ScalarNode):
                value.flow_style = True
            elif name.value == "given" and isinstance(value, yaml.MappingNode):
                for record in (record for _, table in value.value for record in getattr(table, "value", ())):
                    if isinstance(record, yaml.MappingNode):
                        record.flow_style = True
        return node


_Dumper.add_representer(str, _Dumper.represent_str)
