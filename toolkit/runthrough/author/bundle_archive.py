"""A bundle's file: a zip of a small project with no code, under a manifest of hashes."""

import hashlib
import io
import json
import re
import zipfile
import zlib
from collections.abc import Mapping
from pathlib import Path

from runthrough.errors import InputError
from runthrough.spec.folder import CONFIG_FILE

FORMAT = 1
MANIFEST = "manifest.json"
MAX_MB = 200
MAX_FILES = 20_000

_PART = re.compile(
    r'(?!(con|prn|aux|nul|com\d|lpt\d)(\.|$))[^./\\:*?"<>|\x00-\x1f][^/\\:*?"<>|\x00-\x1f]{0,199}(?<![. ])', re.I
)


def is_plain_path(name: str) -> bool:
    """Whether it stays inside a project on every system, and is not hidden."""
    return len(name) <= 500 and all(_PART.fullmatch(part) for part in name.split("/"))


def pack(files: Mapping[str, bytes], *, project: str) -> bytes:
    """The same files give the same bytes."""
    hashes = {name: hashlib.sha256(files[name]).hexdigest() for name in sorted(files)}
    manifest = json.dumps({"format": FORMAT, "project": project, "files": hashes}, indent=1).encode()
    if problem := _too_big(len(files) + 1, len(manifest) + sum(map(len, files.values()))):
        raise InputError(f"nothing was exported: {problem}. Export fewer scenarios at a time, with --scenario.")
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        for name, content in {MANIFEST: manifest, **{name: files[name] for name in hashes}}.items():
            archive.writestr(zipfile.ZipInfo(name), content, zipfile.ZIP_DEFLATED)
    return packed.getvalue()


def unpack(file: Path) -> dict[str, bytes]:
    """Every file but the manifest, once all have been checked against it."""
    try:
        if problem := _too_big(1, file.stat().st_size):
            raise refused(file, problem)
        with zipfile.ZipFile(file) as archive:
            entries = [entry for entry in archive.infolist() if not entry.is_dir()]
            if problem := _too_big(len(entries), sum(entry.file_size for entry in entries)):
                raise refused(file, problem)
            if len({entry.filename.casefold() for entry in entries}) < len(entries):
                raise refused(file, "it has two files of one name")
            files = {entry.filename: _read(file, archive, entry) for entry in entries}
        manifest = json.loads(files.pop(MANIFEST))
        version, hashes = manifest["format"], dict(manifest["files"])
    except FileNotFoundError:
        raise InputError(f'no file "{file}".') from None
    except zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ValueError, KeyError, TypeError:
        raise refused(file, "it is damaged, or was not made by runthrough bundle export") from None
    if version != FORMAT:
        raise refused(file, f"it has format {version}, and this runthrough reads {FORMAT}")
    for name in sorted(files.keys() | hashes.keys()):
        if name not in files or hashes.get(name) != hashlib.sha256(files[name]).hexdigest():
            raise refused(file, f'it is damaged: "{name}" does not match its manifest')
    return files


def is_bundle(file: Path) -> bool:
    """Whether it is one by its list of files. A workbook is a zip file too."""
    try:
        with zipfile.ZipFile(file) as archive:
            return {MANIFEST, CONFIG_FILE} <= set(archive.namelist())
    except zipfile.BadZipFile, OSError:
        return False


def refused(file: Path, why: str) -> InputError:
    return InputError(f"{file} was refused, and nothing was imported: {why.rstrip('.')}.")


def _read(file: Path, archive: zipfile.ZipFile, entry: zipfile.ZipInfo) -> bytes:
    if not is_plain_path(entry.filename):
        raise refused(file, f'"{entry.filename}" is not a plain path inside a project')
    if entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):  # the others unpack with no limit
        raise refused(file, f'"{entry.filename}" is compressed in a way that bundles never are')
    with archive.open(entry) as opened:
        return opened.read(entry.file_size + 1)


def _too_big(files: int, size: int) -> str | None:
    if files > MAX_FILES:
        return f"a bundle holds at most {MAX_FILES:,} files"
    return f"it is over a bundle's limit of {MAX_MB} MB" if size > MAX_MB * 2**20 else None
