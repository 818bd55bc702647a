"""A procedure or knowledge document as text."""

from pathlib import Path

from runthrough.spec.files import read_text

MAX_MB = 20


def read_document(path: Path, *, label: str) -> str:
    return read_text(path, label=label, max_mb=MAX_MB)
