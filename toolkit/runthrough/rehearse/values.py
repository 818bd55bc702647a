"""Python values as the plain JSON values that are recorded."""

import numbers
from collections.abc import Iterable, Mapping
from pathlib import PurePath
from typing import Any

import msgspec


def _simpler(value: Any) -> Any:
    if hasattr(value, "model_dump"):
        return value.model_dump(mode="json")
    if hasattr(value, "tolist"):  # numpy
        return value.tolist()
    if isinstance(value, str | PurePath):
        return str(value)
    if isinstance(value, numbers.Real):
        return float(value)
    if isinstance(value, Mapping):
        return dict(value)
    if isinstance(value, Iterable):
        return list(value)
    raise TypeError(f"a {type(value).__name__} is not a JSON value")


_encode = msgspec.json.Encoder(enc_hook=_simpler, decimal_format="number").encode
from_json = msgspec.json.Decoder().decode


def to_json(value: object) -> str:
    """Dates become ISO text, and what is not finite becomes null."""
    return _encode(value).decode()


def plain(value: object) -> Any:
    """A deep copy made of plain JSON values."""
    return from_json(_encode(value))


def storable(text: str) -> str:
    """The text without lone surrogates, which no file can hold."""
    return str(text) if text.isascii() else text.encode(errors="replace").decode()


def arguments_json(arguments: object) -> str:
    """A call's arguments as recorded: an object, or a string that holds what is not one."""
    try:
        parsed = from_json(arguments.strip() or "{}") if isinstance(arguments, str) else arguments
        if parsed is None or isinstance(parsed, dict):
            return to_json(parsed or {})
    except TypeError, ValueError, RecursionError, msgspec.MsgspecError:
        pass
    return to_json(storable(str(arguments)))


def settled(new: Any, old: Any) -> Any:
    """`new` with its changed floats at 15 significant digits, so that the order of additions does not show."""
    if new == old:
        return new
    if isinstance(new, float):
        return float(f"{new:.15g}")
    if isinstance(new, dict):
        return {key: settled(each, old.get(key) if isinstance(old, dict) else None) for key, each in new.items()}
    if isinstance(new, list):
        before = dict(enumerate(old)) if isinstance(old, list) else {}
        return [settled(each, before.get(index)) for index, each in enumerate(new)]
    return new
