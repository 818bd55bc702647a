"""The one way that the product adds to a user's YAML: all or nothing, and what they wrote stays byte for byte."""

import json
import textwrap
from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import yaml
from filelock import FileLock

from runthrough.errors import InputError
from runthrough.spec.files import write_text
from runthrough.spec.folder import Spec
from runthrough.spec.yaml import read_yaml

Item = dict[str, Any]
_BOM = "\ufeff"


def add_items(root: Path, items: Mapping[str, Sequence[Item]], *, own_file: str) -> list[Path]:
    """Add to the lists `rules` and `scenarios`, and return the files changed.

    Items go at the end of `rules.yaml`, or of `rules/OWN_FILE.yaml` where the project has that folder. If the project
    would not load afterwards, every file is left as it was.
    """
    with FileLock(root / "data" / "edit.lock"):
        files = {key: _file_for(root, key, own_file) for key, added in items.items() if added}
        before = {file: file.read_bytes() if file.exists() else None for file in files.values()}
        after = {
            file: _appended(file, file.relative_to(root).as_posix(), key, items[key]) for key, file in files.items()
        }
        try:
            for file, content in after.items():
                write_text(file.resolve(), content)
            edited = Spec(root)
            for key in files:
                getattr(edited, key)
        except BaseException:
            for file, old in before.items():
                file.unlink(missing_ok=True) if old is None else write_text(file.resolve(), old)
            raise
    return list(files.values())


def as_yaml(items: Sequence[Item]) -> str:
    """The items as a YAML list, written as a person would."""
    texts = (yaml.dump([item], Dumper=_Dumper, sort_keys=False, allow_unicode=True, width=116) for item in items)
    return "\n".join(texts)


def _file_for(root: Path, key: str, own_file: str) -> Path:
    if (root / key).is_dir():
        return root / key / f"{own_file}.yaml"
    there = (file for file in sorted(root.glob("*.*")) if file.name.lower() in (f"{key}.yaml", f"{key}.yml"))
    return next(there, root / f"{key}.yaml")


def _appended(file: Path, label: str, key: str, items: Sequence[Item]) -> bytes:
    """The file's content with the items added, checked by reading it back."""
    old = (read_yaml(file, label=label)[0] or {}) if file.exists() else {}
    if not isinstance(old, dict) or not isinstance(old.get(key) or [], list):
        raise InputError(f'{label}: the file should start with "{key}:" and a list. Nothing was added.')
    text = file.read_bytes().decode() if file.exists() else ""
    content = (_BOM * text.startswith(_BOM) + _spliced(text.removeprefix(_BOM), key, items)).encode()
    with TemporaryDirectory() as folder:
        Path(folder, "edited").write_bytes(content)
        try:
            new = read_yaml(Path(folder, "edited"), label=label)[0]
        except InputError:
            new = None
    if new != old | {key: [*(old.get(key) or []), *items]}:
        raise InputError(
            f'{label}: nothing was added, since it would not read back right. Write "{key}:" as a plain list.'
        )
    return content


def _spliced(text: str, key: str, items: Sequence[Item]) -> str:
    newline = "\r\n" if "\r\n" in text else "\n"
    top: Any = next((node for node in yaml.compose_all(text, yaml.BaseLoader) if node.value), None)
    name, node = next(((name, node) for name, node in (top.value if top else ()) if name.value == key), (None, None))
    is_list = isinstance(node, yaml.SequenceNode)
    if node and is_list and node.flow_style and (node.value or top.flow_style):
        end = node.value[-1].end_mark.index if node.value else node.end_mark.index - 1
        return text[:end] + ", " * bool(node.value) + json.dumps(list(items), ensure_ascii=False)[1:-1] + text[end:]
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
