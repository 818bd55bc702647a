"""The layout of `data/`, and writes that are all or nothing.

    data/runs/RUN/runs.parquet, plan.parquet, records.parquet, replaced.parquet
                  parts/N/conversations.parquet, events.parquet, changes.parquet, usage.parquet
                  gradings/N/gradings.parquet, rules.parquet, results.parquet, checks-N.parquet, scores-N.parquet

A run, a part and a grading are each built in a hidden folder and then renamed, so a reader sees all of one or
none of it. No file is ever changed. A part holds whole conversations. Each folder lists its files in `files.txt`, so
that one which goes missing is noticed.
"""

import os
import re
import shutil
import time
import uuid
from bisect import bisect_left, bisect_right
from collections.abc import Collection, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from datetime import datetime
from functools import lru_cache
from pathlib import Path
from typing import Any

import polars as pl
lazy from filelock import FileLock

from runthrough.errors import InputError, did_you_mean
from runthrough.store.files import check_readable, footer, identity, read_file
from runthrough.store.grade_tables import GRADINGS
from runthrough.store.run_tables import CONVERSATIONS, RUNS
from runthrough.store.table import Table

_LISTING = "files.txt"
_RUN_NAME = re.compile(r"\w([\w .+@=,()-]{0,98}[\w)])?")


class Folder:
    """Parquet files that were written together."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def files(self, table: Table) -> list[Path]:
        """The table's files here. One that is missing, damaged or of a later format is refused by name."""
        return list(map(check_readable, self._paths(table)))

    def _paths(self, table: Table) -> list[Path]:
        try:
            names = (self.path / _LISTING).read_text(encoding="utf-8", errors="replace").split()
        except FileNotFoundError:  # it is still being built
            names = []
        names += [entry.name for entry in _listed(self.path)]
        stems = {name.removesuffix(".parquet") for name in names if name.endswith(".parquet")}
        return [self.path / f"{stem}.parquet" for stem in sorted(stems) if stem.partition("-")[0] == table.name]

    def write(self, table: Table, frame: pl.DataFrame) -> None:
        """Add rows to a folder that is still being built."""
        number = len(self._paths(table))
        table.write(frame, self.path / (f"{table.name}-{number:05}.parquet" if number else f"{table.name}.parquet"))

    def read(self, table: Table, *columns: str) -> pl.DataFrame:
        """The table's rows here: these columns, or all."""
        frames = [table.frame().select(columns or pl.all()), *(read_file(file, columns) for file in self.files(table))]
        return pl.concat(frames, how="diagonal")

    def height(self, table: Table) -> int:
        """How many rows the table has here. None is read."""
        return int(table.scan(self.files(table)).select(pl.len()).collect().item())

    def size(self, table: Table) -> int:
        """The bytes that the table's rows take once read. Repeated texts can make a file a hundred times smaller."""
        return sum(footer(file).bytes for file in self._paths(table))


class Part(Folder):
    """Whole conversations of a run. Every query asks each part for its files, so it is listed only once."""

    def _paths(self, table: Table) -> list[Path]:
        return _paths_in_part(self.path, table, *identity(self.path))

    def may_hold(self, conversation_ids: Sequence[str]) -> bool:
        """Whether any of these sorted ids lies between its first and last."""
        ranges = (footer(file).ids for file in self._paths(CONVERSATIONS))
        return any(
            not ids or bisect_left(conversation_ids, ids[0]) < bisect_right(conversation_ids, ids[1]) for ids in ranges
        )


@lru_cache(maxsize=2**16)
def _paths_in_part(path: Path, table: Table, *identity: int) -> list[Path]:
    return Folder(path)._paths(table)


class RunFolder(Folder):
    """One run: what it recorded, and each grading of that."""

    @property
    def info(self) -> dict[str, Any]:
        """Its row of `runs`, read again once a redo has replaced it under a notebook's feet."""
        return _only_row(self.path, RUNS)

    @property
    def graded(self) -> dict[str, Any] | None:
        """Its latest grading's row of `gradings`."""
        return _only_row(grading.path, GRADINGS) if (grading := self.grading()) else None

    @property
    def run_id(self) -> str:
        return str(self.info["run_id"])

    def parts(self) -> list[Part]:
        """Refused if there are fewer than were graded. The grading is read first, since a writer only adds parts."""
        graded = row["parts"] if (row := self.graded) else 0
        if len(paths := visible_folders(self.path / "parts")) < graded:
            missing = f"{self.path / 'parts'} has {len(paths)} of its {graded} folders"
            raise InputError(f"{missing}. Restore the rest, or remove the run that they belong to.")
        return list(map(Part, paths))

    def grading(self) -> Folder | None:
        """The latest grading, if it has had one."""
        gradings = visible_folders(self.path / "gradings")
        return Folder(gradings[-1]) if gradings else None

    def files(self, table: Table, parts: Sequence[Part] | None = None) -> list[Path]:
        """The table's current files: the run's own, else its latest grading's, else those of these or all parts."""
        found = super().files(table) or (grading.files(table) if (grading := self.grading()) else [])
        return found or [file for part in (self.parts() if parts is None else parts) for file in part.files(table)]

    def new_part(self) -> AbstractContextManager[Folder]:
        return new_folder(self.path / "parts")

    def new_grading(self) -> AbstractContextManager[Folder]:
        return new_folder(self.path / "gradings")


class Store:
    """A project's `data/` folder. It is made by the first write."""

    def __init__(self, path: Path) -> None:
        self.path = path

    @property
    def spill(self) -> Path:
        """Where a query that outgrows memory keeps its rows: they are as private as the tables."""
        return self.path / "runs" / f".spill-{uuid.uuid4().hex}"

    def folders(self) -> list[RunFolder]:
        """Every run, by name. No file is opened."""
        return [RunFolder(path) for path in visible_folders(self.path / "runs")]

    def runs(self) -> list[RunFolder]:
        """Every run, oldest first."""
        return sorted(self.folders(), key=lambda run: run.info["started_at"])

    def real_runs(self) -> list[RunFolder]:
        """Those that are not careless, oldest first."""
        return [run for run in self.runs() if not run.info["careless"]]

    def real_rehearsals(self) -> list[RunFolder]:
        return [run for run in self.real_runs() if run.info["origin"] == "rehearsal"]

    def run(self, run_id: str) -> RunFolder:
        paths = {path.name: path for path in visible_folders(self.path / "runs")}
        if run_id not in paths:
            raise InputError(f'no run "{run_id}".{did_you_mean(run_id, paths)}')
        return RunFolder(paths[run_id])

    def run_name(self, wanted: str | None, *, about: str) -> str:
        """The wanted name, refused if it is taken or unsafe as a folder's; else a new one from `about`."""
        if wanted is None:
            words = "-".join(re.findall(r"\w+", about))[-60:].strip("-") or "run"
            return f"{words}-{datetime.now():%Y%m%d-%H%M%S}-{uuid.uuid4().hex[:4]}"
        if not _RUN_NAME.fullmatch(wanted):
            raise InputError(f'a run cannot be named "{wanted}". Use up to 100 letters, digits, spaces, "-" and "_".')
        if wanted.casefold() in {path.name.casefold() for path in visible_folders(self.path / "runs")}:
            raise _name_taken(wanted)
        return wanted

    @contextmanager
    def new_run(self, run_id: str) -> Iterator[RunFolder]:
        """A folder to build the run in. It becomes `self.run(run_id)` if the block ends without an error."""
        target = self.path / "runs" / run_id
        with staging(target.parent) as path:
            yield RunFolder(path)
            if target.exists():
                raise _name_taken(run_id)
            publish(path, target)


def scan(runs: Sequence[RunFolder], table: Table) -> pl.LazyFrame:
    """The table's rows in these runs, not yet read."""
    return table.scan([file for run in runs for file in run.files(table)])


class Lookup:
    """The rows of some conversations, read from only the parts that may hold them."""

    def __init__(self, runs: Sequence[RunFolder], conversation_ids: Collection[str]) -> None:
        self._ids = sorted(conversation_ids)
        self._parts = [(run, [part for part in run.parts() if part.may_hold(self._ids)]) for run in runs]

    def rows(self, table: Table) -> pl.DataFrame:
        files = [file for run, parts in self._parts for file in run.files(table, parts)]
        return table.scan(files).filter(pl.col("conversation_id").is_in(self._ids)).collect()


def _name_taken(name: str) -> InputError:
    return InputError(f'there is already a run named "{name}". Choose another name.')


def visible_folders(parent: Path) -> list[Path]:
    names = (entry.name for entry in _listed(parent) if entry.is_dir() and not entry.name.startswith("."))
    return [parent / name for name in sorted(names)]


def _listed(folder: Path) -> list[os.DirEntry[str]]:
    try:
        return list(os.scandir(folder))  # a query lists the parts of every run, and pathlib is slow at it
    except FileNotFoundError:
        return []


@contextmanager
def staging(parent: Path) -> Iterator[Path]:
    parent.mkdir(parents=True, exist_ok=True)
    # Each of our own folders ignores itself, since `data/` may also hold seed files that belong in git.
    if not (parent / ".gitignore").exists() and parent.name not in ("parts", "gradings"):
        (parent / ".gitignore").write_text("*\n", encoding="utf-8")
    for left in filter(Path.is_dir, parent.glob(".writing-*")):
        with suppress(TimeoutError, PermissionError), _held(left):
            pass
    with _held(path := parent / f".writing-{uuid.uuid4().hex}"):
        path.mkdir()
        yield path


@contextmanager
def _held(staged: Path) -> Iterator[None]:
    """Hold a hidden folder, and then remove it. The system frees the lock of a writer that was killed."""
    lock = staged.with_name(f"{staged.name}.lock")
    (held := FileLock(lock)).acquire(timeout=0)
    try:
        yield
    finally:
        shutil.rmtree(staged, ignore_errors=True)
        held.release()
        with suppress(OSError):
            lock.unlink()


@contextmanager
def new_folder(parent: Path) -> Iterator[Folder]:
    with staging(parent) as path:
        yield Folder(path)
        # The count orders them whatever the clock does; the time keeps two writers apart.
        publish(path, parent / f"{len(visible_folders(parent)):06}-{time.time_ns():x}")


def publish(staged: Path, target: Path) -> None:
    files = sorted(staged.glob("*.parquet"))
    (staged / _LISTING).write_text("".join(f"{file.name}\n" for file in files), encoding="utf-8")
    for file in files:
        with file.open("rb+") as opened:
            os.fsync(opened.fileno())
    staged.rename(target)


def _only_row(folder: Path, table: Table) -> dict[str, Any]:
    """Every query asks this of every run, so it is read once."""
    file = folder / f"{table.name}.parquet"
    return dict(_row_in(file, table, *identity(file)))


@lru_cache(maxsize=2**14)
def _row_in(file: Path, table: Table, *identity: int) -> dict[str, Any]:
    return dict.fromkeys(table.columns) | read_file(check_readable(file), ()).row(0, named=True)
