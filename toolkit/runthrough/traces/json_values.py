"""JSON in and out, with every number's digits kept."""

import ast
import json
import re
import warnings
from collections.abc import Container, Iterable, Mapping
from decimal import Decimal
from typing import Any

import msgspec

Json = dict[str, Any]

_decode = msgspec.json.Decoder(float_hook=Decimal).decode
_skim = msgspec.json.Decoder(msgspec.Raw).decode
_members = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode
_encode = msgspec.json.Encoder(decimal_format="number", enc_hook=str).encode

# Python's loggers write NaN and raw control characters. NaN becomes text, which no rule reads as a number.
LENIENT = json.JSONDecoder(parse_float=Decimal, parse_constant=str, strict=False)
_HALF_CHARACTER = re.compile("[\ud800-\udfff]")
_HALF_ESCAPE = re.compile(r"\\u[dD][89a-fA-F]")
_PYTHON_LITERAL = re.compile(r"""\[?\{\s*['"]|\['""")
_MAX_LITERAL = 1_000_000


def loads(text: str | bytes) -> Any:
    """The value of JSON text. Raises ValueError."""
    try:
        return _decode(text)
    except ValueError, RecursionError:
        source = text if isinstance(text, str) else text.decode()
    try:
        return mended(LENIENT.decode(source), source)
    except RecursionError:
        raise ValueError("it is nested too deeply") from None


def mended(value: Any, source: str) -> Any:
    """The value without the half characters that a logger leaves when it cuts text inside an emoji."""
    return _mend(value) if _HALF_ESCAPE.search(source) else value


def _mend(value: Any) -> Any:
    if isinstance(value, str):
        return _HALF_CHARACTER.sub("\ufffd", value)
    if isinstance(value, dict):
        return {_mend(key): _mend(inner) for key, inner in value.items()}
    return [_mend(inner) for inner in value] if isinstance(value, list) else value


def dumps(value: object) -> str:
    return _encode(value).decode()


def is_json(text: str) -> bool:
    """Whether the text is strict JSON, found without building its value."""
    try:
        _skim(text)
    except ValueError, RecursionError:
        return False
    return True


def object_text(text: str) -> str | None:
    """Strict JSON of an object, with the last value of a repeated key: a tool would get that, and DuckDB the first."""
    try:
        return dumps(_members(text))
    except ValueError, RecursionError:
        return None


def unpacked(value: Any) -> Any:
    """The object or list that text spells as JSON or as Python prints it. Anything else comes back unchanged."""
    if not isinstance(value, str) or not (text := value.strip()).startswith(("{", "[", '"{', '"[')):
        return value
    try:
        return unpacked(loads(text))
    except ValueError:
        if len(text) > _MAX_LITERAL or not _PYTHON_LITERAL.match(text):
            return value
    try:
        with warnings.catch_warnings(action="ignore"):
            return _decode(_encode(ast.literal_eval(text)))
    except ValueError, SyntaxError, TypeError, RecursionError, MemoryError:
        return value


def as_object(value: Any) -> Json:
    """The object that a value is or spells, else an empty one."""
    value = unpacked(value)
    return value if isinstance(value, dict) else {}


def as_list(value: Any) -> list[Any]:
    """The list that a value is or spells, else an empty one."""
    value = unpacked(value)
    return value if isinstance(value, list) else []


def as_text(value: Any) -> str | None:
    """An id or a name as text; None if it is empty."""
    if value is None or value == "":
        return None
    return value if isinstance(value, str) else dumps(value)


def first(record: Mapping[str, Any], keys: Iterable[str]) -> Any:
    """The value of the first of these keys that is set."""
    for key in keys:
        if (value := record.get(key)) is not None and value != "":
            return value
    return None


def without(record: Json, keys: Container[str]) -> Json:
    return {key: value for key, value in record.items() if key not in keys and value is not None}


def at_path(record: Any, path: str) -> Any:
    """The value at a dotted path. Keys may hold dots themselves, as span attributes do."""
    record = as_object(record)
    if path in record:
        return record[path]
    inner = (at_path(value, path[len(key) + 1 :]) for key, value in record.items() if path.startswith(f"{key}."))
    return next((value for value in inner if value is not None), None)
