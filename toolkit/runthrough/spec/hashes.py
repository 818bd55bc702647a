"""Content hashes: what a result names as its origin."""

import hashlib
import json

from pydantic import BaseModel


def digest(*parts: object) -> str:
    """16 hex digits that change when the meaning of any part does, and not with key order or unset options."""
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=_plain).encode()).hexdigest()[:16]


def _plain(value: object) -> object:
    if isinstance(value, BaseModel):
        return value.model_dump(mode="json", by_alias=True, exclude_defaults=True)
    if isinstance(value, bytes):
        return hashlib.sha256(value).hexdigest()
    return str(value)
