"""A checksum in each Parquet file's own footer. Without one, a single changed bit could turn a verdict."""

import io
import mmap
import zlib
from pathlib import Path

import polars as pl

_MARK = b"runthrough-crc32:"
_DIGITS = 8


def write_parquet(frame: pl.DataFrame, file: Path, metadata: dict[str, str]) -> None:
    written = io.BytesIO()
    blank = {"runthrough.checksum": _MARK.decode() + "0" * _DIGITS}
    frame.write_parquet(written, compression="lz4", metadata=metadata | blank)
    content = written.getbuffer()
    footer = len(content) - 8 - int.from_bytes(content[-8:-4], "little")
    at = footer + bytes(content[footer:]).rindex(_MARK) + len(_MARK)
    content[at : at + _DIGITS] = _of_all_but(content, at)
    file.write_bytes(content)


def is_intact(file: Path) -> bool:
    """Whether it matches its checksum. A file that another program has written afresh has none to fail."""
    with file.open("rb") as opened, mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) as mapped:
        if (mark := mapped.rfind(_MARK)) < 0:
            return True
        at = mark + len(_MARK)
        with memoryview(mapped) as content:
            return mapped[at : at + _DIGITS] == _of_all_but(content, at)


def _of_all_but(content: memoryview, at: int) -> bytes:
    return b"%08x" % zlib.crc32(content[at + _DIGITS :], zlib.crc32(content[:at]))
