"""Declared tools and their records, drafted from an OpenAPI description."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any


@dataclass(frozen=True)
class OpenApiDraft:
    """`files` is the text of each file to create, by its path in the project: `tools.yaml` and the seed files.

    `records` goes under that key of `runthrough.yaml`. `notes` are lines for the user, on what was left to them.
    """

    files: dict[str, str]
    records: dict[str, dict[str, Any]]
    tools: list[str]
    notes: list[str]


def draft_from_openapi(file: Path) -> OpenApiDraft:
    """One tool for each operation, named by its `operationId`. Writes nothing."""
    raise NotImplementedError
