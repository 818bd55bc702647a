"""Reading and writing a user's text files."""

import os
import re
import uuid
import zlib
from pathlib import Path
lazy from zipfile import ZipFile

from runthrough.errors import InputError

# An exporter that cuts text inside an emoji leaves half a character, which cannot be stored or printed.
_JSON_ESCAPE = re.compile(r"\\(?:\\|ud[89ab]\w\w\\ud[c-f]\w\w|(?P<half>ud[89a-f]\w\w))", re.IGNORECASE)


def read_text(path: Path, *, label: str, max_mb: int) -> str:
    """The file as text with plain newlines. `label` is how messages name it."""
    try:
        check_size(path, label=label, max_mb=max_mb)
        text = path.read_text(encoding="utf-8-sig")
    except OSError as error:
        raise InputError(f"{label}: cannot read the file: {error.strerror}.") from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(f"{label}:{line}: the file is not UTF-8 text. Save it as UTF-8.") from None
    if "\0" in text[:4]:  # UTF-16 with no byte-order mark decodes, to nonsense
        raise InputError(f"{label}:1: the file is not UTF-8 text. Save it as UTF-8.")
    if path.suffix.lower() in (".json", ".jsonl", ".ndjson"):
        return _JSON_ESCAPE.sub(lambda escape: r"\ufffd" if escape["half"] else escape[0], text)
    return text


def check_size(path: Path, *, label: str, max_mb: int) -> None:
    if path.stat().st_size > max_mb * 2**20:
        raise InputError(f"{label}: the file is over the limit of {max_mb} MB. Split it.")


def check_unpacked_size(archive: ZipFile, *, label: str, max_mb: int) -> None:
    if sum(part.file_size for part in archive.infolist()) > max_mb * 2**20:
        raise InputError(f"{label}: unpacked, the file is over the limit of {max_mb} MB. Split it.")


def write_text(path: Path, content: str | bytes) -> None:
    """Write the whole file or none of it, making its folder if need be."""
    staged = path.parent / f"{_half_written(path)}{uuid.uuid4().hex}"
    try:
        if path.exists() and not path.is_file():  # the rename would put a plain file over a device or pipe
            raise InputError(f"{path}: cannot write the file: it is a folder, a device or a pipe.")
        path.parent.mkdir(parents=True, exist_ok=True)
        staged.write_bytes(content if isinstance(content, bytes) else content.encode())
        staged.replace(path)
    except OSError as error:
        raise InputError(f"{path}: cannot write the file: {error.strerror}.") from None
    finally:
        if staged.exists():
            staged.unlink()


def remove_half_written(path: Path) -> None:
    """Remove what a process left beside the file when it was killed in `write_text`."""
    for staged in path.parent.glob(f"{_half_written(path)}*"):
        staged.unlink(missing_ok=True)


def _half_written(path: Path) -> str:
    return f".writing-{zlib.crc32(os.fsencode(path.name)):08x}-"
