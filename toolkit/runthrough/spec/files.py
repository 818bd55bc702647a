"""Reading a user's text file."""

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
