"""Reading and writing a user's text files."""

import uuid
from pathlib import Path

from runthrough.errors import InputError


def read_text(path: Path, *, label: str, max_mb: int) -> str:
    """The file as text with plain newlines. `label` is how messages name it."""
    try:
        if path.stat().st_size > max_mb * 2**20:
            raise InputError(f"{label}: the file is over the limit of {max_mb} MB. Split it.")
        return path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{label}: cannot read the file: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{label}:{line}: the file is not UTF-8 text. Save it as UTF-8.") from None


def write_text(path: Path, content: str | bytes) -> None:
    """Write the whole file or none of it, making its folder if need be."""
    staged = path.parent / f".writing-{uuid.uuid4().hex}"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        staged.write_bytes(content if isinstance(content, bytes) else content.encode())
        staged.replace(path)
    except OSError as error:
        raise InputError(f"{path}: cannot write the file: {error.strerror}.") from None
    finally:
        if staged.exists():
            staged.unlink()
