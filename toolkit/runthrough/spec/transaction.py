"""Changing several of a project's files all at once, or not at all, even if the process is killed.

Before any file is touched, what each holds and will hold is put in `data/edits/.pending/`. Renaming that folder
ends the change. Whoever next reads the project and finds it still there puts the files back.
"""

import json
import os
import shutil
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from pathlib import Path
from typing import NamedTuple

lazy from filelock import FileLock

from runthrough.errors import InputError
from runthrough.spec.files import remove_half_written, write_text

FOLDER = Path("data", "edits")
_PENDING = FOLDER / ".pending"
_STAGING = FOLDER / ".staging"
_ABSENT = ".absent"  # said outright, or a copy that was lost would pass for a file that never existed


class Rewrite(NamedTuple):
    """A file's bytes before and after; None where it does not exist."""

    before: bytes | None
    after: bytes | None


Rewrites = Mapping[str, Rewrite]
"""By each file's path from the project's folder."""


def content(file: Path) -> bytes | None:
    return file.read_bytes() if file.is_file() else None


def edit_lock(root: Path) -> AbstractContextManager[object]:
    return FileLock(root / "data" / "edit.lock", is_singleton=True)


def replace_all(root: Path, contents: Mapping[str, bytes], then: Callable[[], object] = tuple) -> None:
    """Write these files as one change, of which no log is kept. If what comes `then` fails, it is taken back."""

    def write(rewrites: Rewrites) -> None:
        commit(root, rewrites, _STAGING.name, lambda folder: None)
        shutil.rmtree(root / _STAGING)

    with edit_lock(root):
        _roll_back(root)
        rewrites = {path: Rewrite(content(root / path), after) for path, after in contents.items()}
        write(rewrites)
        try:
            then()
        except BaseException:
            write({path: Rewrite(each.after, each.before) for path, each in reversed(rewrites.items())})
            raise


def commit(root: Path, rewrites: Rewrites, name: str, describe: Callable[[Path], None]) -> None:
    """Make the change, and keep it as `data/edits/NAME` with whatever `describe` adds. Hold `edit_lock`."""
    staged = root / _STAGING
    shutil.rmtree(staged, ignore_errors=True)
    write_text(staged / "files.json", json.dumps(list(rewrites)))
    for number, rewrite in enumerate(rewrites.values()):
        for side, held in rewrite._asdict().items():
            write_text(staged / f"{number}.{side}{_ABSENT * (held is None)}", held or b"")
    describe(staged)
    for file in staged.iterdir():
        _flush(file)
    staged.rename(root / _PENDING)
    try:
        for path, rewrite in rewrites.items():
            _put(root / path, rewrite.after)
        (root / _PENDING).rename(root / FOLDER / name)
    finally:
        _roll_back(root)


def rewrites_in(folder: Path) -> dict[str, Rewrite]:
    """What a change that was kept in this folder did."""

    def held(name: str) -> bytes | None:
        return None if (folder / f"{name}{_ABSENT}").exists() else kept_file(folder / name).read_bytes()

    try:
        paths = json.loads(kept_file(folder / "files.json").read_bytes())
    except ValueError:
        raise spoilt(folder / "files.json", "is damaged") from None
    return {path: Rewrite(*(held(f"{number}.{side}") for side in Rewrite._fields)) for number, path in enumerate(paths)}


def kept_file(file: Path) -> Path:
    if not file.is_file():
        raise spoilt(file, "is missing")
    return file


def spoilt(path: Path, how: str) -> InputError:
    return InputError(f"{path} {how}. Restore it, or remove {FOLDER.as_posix()}/, after which nothing can be undone.")


def settle(root: Path) -> None:
    """Wait for a change that is under way, and take back one whose process was killed."""
    if (root / _PENDING).exists():
        with edit_lock(root):
            _roll_back(root)


def _roll_back(root: Path) -> None:
    if not (pending := root / _PENDING).exists():
        return
    for path, rewrite in rewrites_in(pending).items():
        if content(root / path) == rewrite.after:  # anything else was never written, or has been edited by hand
            _put(root / path, rewrite.before)
        remove_half_written((root / path).resolve())
    shutil.rmtree(pending.rename(root / _STAGING))


def _put(file: Path, held: bytes | None) -> None:
    if held is None:
        file.unlink(missing_ok=True)
        return
    mode = file.stat().st_mode if file.exists() else None
    write_text(file.resolve(), held)
    _flush(file)
    if mode is not None:
        file.chmod(mode)


def _flush(file: Path) -> None:
    with file.open("rb+") as opened:
        os.fsync(opened.fileno())
