"""JSON schemas as the arguments of declared tools, and as made-up values."""

import keyword
import re
from typing import Any
from urllib.parse import unquote

from runthrough.traces.personal_patterns import KEY, SAID_SECRET

Json = dict[str, Any]

SECRET_NAME = re.compile(r"(?i)secret|passw|credential|(api|access|private|auth).?key|(^|_)key$|token($|[^s])")
_WRITTEN_SECRET = re.compile(r"""(?i)(?<=://)[^\s/@]{1,200}(?=@)|(?:secret|token|key)["']? ?[:=] ?["']?[^\s"'{]{8,}""")
_TYPES = ("string", "number", "integer", "boolean", "array", "object")
_FORMATS = {"date": "2027-01-0{}", "date-time": "2027-01-0{}T09:00:00Z", "email": "person{}@example.com"}
_DEEPEST = 3
_MOST_MERGED = 200


def as_dict(value: Any) -> Json:
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else []


def identifier(name: str) -> str:
    """The nearest name that a Python function's argument can have."""
    name = name if name.isidentifier() else re.sub(r"[^A-Za-z0-9_]+", "_", name).strip("_")
    return f"{name}_" if keyword.iskeyword(name) else name if name.isidentifier() else f"arg_{name}"


def tool_name(name: str) -> str:
    """The nearest name that models accept for a tool."""
    return name if re.fullmatch(r"[A-Za-z0-9_-]{1,64}", name) else "_".join(re.findall(r"[A-Za-z0-9-]+", name))[:64]


def without_keys(text: str) -> str:
    for pattern in KEY, SAID_SECRET, _WRITTEN_SECRET:
        text = pattern.sub("[removed]", text)
    return text


def summary(text: Any) -> str:
    """The first paragraph, on one line."""
    return " ".join(without_keys(str(text or "").strip().split("\n\n")[0][:2000]).split())[:500]


def brief_argument(argument: Json) -> Json | str:
    """The argument as its type alone, where there is no more to say."""
    plain = argument.keys() <= {"type", "required"}
    return argument["type"] + "?" * ("required" in argument) if plain else argument


class Schemas:
    """The schemas of one document. A `$ref` to anywhere else is never followed; `unfollowed` lists them."""

    def __init__(self, document: Json) -> None:
        self._document = document
        self.unfollowed: set[str] = set()

    def resolved(self, value: Any) -> Json:
        found, seen = as_dict(value), set()
        while isinstance(ref := found.get("$ref"), str) and ref not in seen:
            seen.add(ref)
            target: Any = self._document if ref.startswith("#") else None
            for step in ref.split("/")[1:]:
                members = {str(n): each for n, each in enumerate(target)} if isinstance(target, list) else target
                target = as_dict(members).get(unquote(step).replace("~1", "/").replace("~0", "~"))
            if target is None:
                self.unfollowed.add(ref)
            found = as_dict(target) | {key: each for key, each in found.items() if key != "$ref"}
        return found

    def merged(self, value: Any) -> Json:
        """One schema for all of `allOf`, `oneOf` and `anyOf`. What only one choice requires is optional."""
        merged: Json = {}
        properties: Json = {}
        required: list[Any] = []
        types: list[Any] = []
        parts = [(value, True)]
        for written, certain in parts:
            part = self.resolved(written)
            merged, properties = part | merged, properties | as_dict(part.get("properties"))
            required += as_list(part.get("required")) * certain
            types += as_list(part.get("type")) or [part.get("type")]
            if len(parts) < _MOST_MERGED:
                parts += [(each, certain) for each in as_list(part.get("allOf"))]
                parts += [(each, False) for key in ("oneOf", "anyOf") for each in as_list(part.get(key))]
        if not merged:
            return {}
        known = [kind for kind in _TYPES if kind in types] or ["object"] * bool(properties)
        kind = known[0] if len(known) == 1 else "array" if not known and "items" in merged else "any"
        if any(not certain and "enum" in self.resolved(each) for each, certain in parts):
            merged.pop("enum", None)
        plain = {key: each for key, each in merged.items() if key not in ("$ref", "allOf", "oneOf", "anyOf")}
        return plain | {"type": kind, "properties": properties, "required": required}

    def arguments(self, schema: Any) -> dict[str, Json]:
        """An argument for each property that a request may set."""
        schema = self.merged(schema)
        return {
            identifier(name): self.argument(each, required=name in schema["required"], name=name)
            for name, each in as_dict(schema.get("properties")).items()
            if self.resolved(each).get("readOnly") is not True
        }

    def argument(self, schema: Any, *, required: bool, name: str = "") -> Json:
        schema = self.merged(schema)
        argument: Json = {"type": "date" if schema.get("format") == "date" else schema.get("type", "any")}
        if description := summary(schema.get("description")):
            argument["description"] = description
        choices = [each for each in as_list(schema.get("enum")) if each is not None]
        if choices and all(type(each) in (str, int) for each in choices) and not SECRET_NAME.search(name):
            argument["enum"] = [str(each) for each in choices] if argument["type"] == "string" else choices
        return argument if required else argument | {"required": False}

    def example(self, schema: Any, number: int = 1, name: str = "", depth: int = 0) -> Any:
        """A made-up value, from the schema's own example where it has one. `number` tells several apart."""
        schema = self.merged(schema)
        given = schema.get("example", next(iter(as_list(schema.get("examples"))), schema.get("const")))
        is_id = bool(re.search(r"(^|_)(?i:id)$|[a-z]I[dD]$", name))
        if choices := as_list(schema.get("enum")):
            return _cleaned(choices[(number - 1) % len(choices)], name)
        if given is not None and (number == 1 or not (is_id or isinstance(given, dict))):
            return _cleaned(given, name)
        match schema.get("type"):
            case "object":
                fields = schema["properties"].items() if depth < _DEEPEST else ()
                shown = [(key, each) for key, each in fields if self.resolved(each).get("writeOnly") is not True]
                return {key: self.example(each, number, key, depth + 1) for key, each in shown[: 8 if depth else None]}
            case "array":
                return [self.example(schema.get("items"), number, name, depth + 1)] if depth < _DEEPEST else []
            case "integer" | "number":
                return number
            case "boolean":
                return number % 2 == 1
        if (form := str(schema.get("format"))) in _FORMATS:
            return _FORMATS[form].format(number)
        return str(number) if is_id else f"{name or 'text'} {number}"


def _cleaned(value: Any, name: str) -> Any:
    if isinstance(value, dict):
        return {key: _cleaned(each, key) for key, each in value.items()}
    if isinstance(value, list):
        return [_cleaned(each, name) for each in value]
    return ("[removed]" if SECRET_NAME.search(name) else without_keys(value)) if isinstance(value, str) else value
