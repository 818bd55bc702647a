"""The log of changes to a project's files, and reversing the last one."""

import difflib
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from datetime import UTC, datetime
from pathlib import Path

import polars as pl
from pydantic import BaseModel

from runthrough.errors import InputError
from runthrough.spec.transaction import (
    FOLDER,
    Rewrite,
    Rewrites,
    commit,
    content,
    edit_lock,
    kept_file,
    rewrites_in,
    settle,
    spoilt,
)
from runthrough.store.edit_tables import EDITS
from runthrough.store.folders import Folder


@dataclass(frozen=True)
class Applied:
    """A change that was made. `edit_id` is its row in the table `edits`, or None if no file had to change."""

    edit_id: int | None
    summary: list[str]
    notes: list[str]
    files: list[str]
    diff: str


def log(root: Path) -> pl.DataFrame:
    """The table `edits`, oldest first, with whether each has been `undone`."""
    files = (kept_file(_entry(root, number) / "edits.parquet") for number in range(1, _last_number(root) + 1))
    rows = pl.concat([EDITS.frame(), *(Folder(file.parent).read(EDITS) for file in files)])
    return rows.with_columns(undone=pl.col("edit_id").is_in(rows["undoes"].drop_nulls().to_list()))


def record(
    root: Path,
    action: str,
    summary: list[str],
    rewrites: Rewrites,
    *,
    edits: Sequence[BaseModel] = (),
    notes: Sequence[str] = (),
    undoes: int | None = None,
) -> Applied:
    """Write all these files and their row of the log, or nothing."""
    with edit_lock(root):
        settle(root)
        if edited := _edited_since(root, rewrites):
            raise InputError(f"{edited} changed meanwhile, so nothing was written. Try again.")
        number, diff = _last_number(root) + 1, diff_of(rewrites)
        row = {"edit_id": number, "applied_at": datetime.now(UTC), "action": action, "undoes": undoes}
        typed = [edit.model_dump(mode="json", by_alias=True, exclude_none=True) for edit in edits]
        row |= {"summary": " ".join(summary), "edits": json.dumps(typed), "files": json.dumps(list(rewrites))}
        frame = EDITS.frame([row | {"diff": diff}])
        commit(root, rewrites, _entry(root, number).name, lambda folder: Folder(folder).write(EDITS, frame))
    return Applied(number, summary, list(notes), list(rewrites), diff)


def undo(root: Path) -> Applied:
    """Reverse the latest change that still stands."""
    with edit_lock(root):
        settle(root)
        standing = log(root).filter(pl.col("action") != "undo", ~pl.col("undone"))
        if standing.is_empty():
            raise InputError("there is nothing to undo. Edits made by hand are not logged.")
        number, summary, action, diff = standing.select("edit_id", "summary", "action", "diff").row(-1)
        made = rewrites_in(folder := _entry(root, number))
        if diff_of(made) != diff:
            raise spoilt(folder, "no longer holds the files as they were")
        back = {path: Rewrite(after, before) for path, (before, after) in made.items()}
        if edited := _edited_since(root, back):
            raise InputError(
                f"nothing was undone, since that would overwrite later changes to {edited}. Take those back first, "
                f'or reverse the edit by hand: runthrough sql "select diff from edits where edit_id = {number}"'
            )
        undone = record(root, "undo", [f"Undo: {summary}"], back, undoes=number)
    return replace(undone, diff="") if action == "env" else undone


def diff_of(rewrites: Rewrites) -> str:
    return "".join(_diff(path, rewrite) for path, rewrite in rewrites.items())


def _diff(path: str, rewrite: Rewrite) -> str:
    try:
        before, after = ((held or b"").decode().splitlines() for held in rewrite)
    except UnicodeDecodeError:
        return f"{path} changes, and is not text.\n"
    return "".join(f"{line}\n" for line in difflib.unified_diff(before, after, path, path, n=2, lineterm=""))


def _edited_since(root: Path, rewrites: Rewrites) -> str:
    return ", ".join(path for path, rewrite in rewrites.items() if content(root / path) != rewrite.before)


def _entry(root: Path, number: int) -> Path:
    return root / FOLDER / f"{number:06}"


def _last_number(root: Path) -> int:
    return max((int(path.name) for path in (root / FOLDER).glob("*") if path.name.isdecimal()), default=0)
