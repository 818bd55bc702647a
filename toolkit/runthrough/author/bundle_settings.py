"""Adding a bundle's settings to `runthrough.yaml`, with all that was there kept byte for byte."""

import json
from pathlib import Path
from typing import Any

import yaml

from runthrough.errors import InputError
from runthrough.spec.yaml import parse_yaml, read_yaml


def with_keys(file: Path, top: dict[str, Any], records: dict[str, Any]) -> bytes:
    """The file's content with these keys, and these tables under `records`, checked by reading it back."""
    old, text = read_yaml(file, label=file.name)[0], file.read_bytes().decode()
    bom, text = text[: text.startswith("\ufeff")], text.removeprefix("\ufeff")
    if records:
        text = text if "records" in old else _inserted(text, None, {"records": records})
        text = _inserted(text, "records", records) if old.get("records") else text
    text = _inserted(text, None, top) if top else text
    try:
        new = parse_yaml(text, label=file.name)[0]
    except InputError:
        new = None
    if new != old | top | ({"records": (old.get("records") or {}) | records} if records else {}):
        wanted = ", ".join([*top, *["records"] * bool(records)])
        raise InputError(f"{file.name}: nothing was imported, since {wanted} cannot be added. Remove any empty key.")
    return (bom + text).encode()


def _inserted(text: str, under: str | None, added: dict[str, Any]) -> str:
    """At the end of the file, or first under a key."""
    node: Any = next(node for node in yaml.compose_all(text, yaml.BaseLoader) if node.value)
    if under:
        node = next(value for name, value in node.value if name.value == under)
    first = node.value[0][0].start_mark
    if node.flow_style:
        return f"{text[: first.index]}{_json(added)[1:-1]}, {text[first.index :]}"
    lines = [line for key, value in added.items() for line in _lines(key, value, nested=not under)]
    newline = "\r\n" if "\r\n" in text else "\n"
    block = "".join(f"{' ' * first.column}{line}{newline}" for line in lines)
    at = first.index - first.column if under else len(text)
    return text[:at] + newline * (not text[:at].endswith("\n")) + block + text[at:]


def _lines(key: str, value: Any, *, nested: bool) -> list[str]:
    name = key if key.isidentifier() else _json(key)
    if nested and isinstance(value, dict):
        return [f"{name}:", *(f"  {line}" for pair in value.items() for line in _lines(*pair, nested=False))]
    return [f"{name}: {_json(value)}"]


def _json(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False)
