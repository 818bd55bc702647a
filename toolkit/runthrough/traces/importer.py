"""`traces import`: read, leave out copies, and publish one run, all or nothing."""

import sqlite3
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import polars as pl
from filelock import FileLock

from runthrough.errors import InputError
from runthrough.spec.folder import Spec
from runthrough.store.folders import RunFolder, Store
from runthrough.store.run_tables import CONVERSATIONS, EVENTS, REPLACED, RUNS
from runthrough.traces.copies import find_copies
from runthrough.traces.imported import Imported
from runthrough.traces.json_values import dumps
from runthrough.traces.parts import PartWriter
from runthrough.traces.reading import Elsewhere, Reading
from runthrough.traces.sources import File, Sources, find_sources

_SOURCES_NAMED = 5


class _NothingNew(Exception):
    """Ends `new_run` without publishing."""


def import_traces(
    spec: Spec, store: Store, sources: Sources, *, name: str | None = None, elsewhere: Elsewhere | None = None
) -> Imported:
    """Store the conversations of these files, folders, globs or frames as a new run, not yet graded."""
    found = find_sources(sources, spec.root)
    labels = [source.label if isinstance(source, File) else "frame" for source in found]
    about = f"import {Path(labels[0]).name.partition('.')[0]}"
    store.path.mkdir(parents=True, exist_ok=True)
    with FileLock(store.path / "import.lock"), _writing_in(store.path):
        run_id = store.run_name(name, about=about)
        earlier = [run for run in store.runs() if run.info["origin"] == "production"]
        started_at = datetime.now(UTC)
        with suppress(_NothingNew), store.new_run(run_id) as run, TemporaryDirectory(dir=run.path) as scratch:
            parts = PartWriter(run, run_id)
            reading = Reading(spec.config, parts, Path(scratch))
            reading.read(found, elsewhere)
            copies, sequels = find_copies(run, run_id, earlier, Path(scratch))
            if len(needless := copies.filter("new")["conversation_id"]) or len(sequels):
                parts.rewrite(without=needless, lost_start=sequels)
            imported = _account(run, run_id, earlier, reading, copies)
            if not imported.added:
                raise _NothingNew
            if imported.replaced:
                run.write(REPLACED, copies.filter(~pl.col("new")).select("conversation_id", replaced_by="keeper"))
            run.write(RUNS, RUNS.frame([_run_row(imported, labels, started_at)]))
    return imported


@contextmanager
def _writing_in(folder: Path) -> Iterator[None]:
    """The scratch databases each have an error of their own for a full disk."""
    try:
        yield
    except (sqlite3.OperationalError, duckdb.IOException) as error:
        raise InputError(f"nothing was imported: cannot write in {folder} ({error}). Is the disk full?") from None


def _account(run: RunFolder, run_id: str, earlier: list[RunFolder], reading: Reading, copies: pl.DataFrame) -> Imported:
    known = copies.filter("new", ~pl.col("keeper_is_new"))
    completeness, events = _tally(run.files(CONVERSATIONS), "completeness"), _tally(run.files(EVENTS), "kind")
    added, already_there = completeness.total(), known["keeper"].n_unique()
    holders = set(known["keeper_run"])
    return Imported(
        run_id=run_id if added else next(old.run_id for old in reversed(earlier) if old.run_id in holders),
        read=added + already_there,
        added=added,
        already_there=already_there,
        replaced=copies.height - int(copies["new"].sum()),
        merged=reading.parts.count - added - already_there,
        partial=completeness["partial"],
        events=dict(events),
        formats=tuple(sorted(reading.formats)),
        left_out=tuple(reading.left_out),
        left_out_count=reading.left_out_count,
    )


def _tally(files: list[Path], column: str) -> Counter[str]:
    counts: Counter[str] = Counter()
    for file in files:
        counts.update(dict(pl.read_parquet(file, columns=[column], glob=False)[column].value_counts().iter_rows()))
    return counts


def _run_row(imported: Imported, labels: list[str], started_at: datetime) -> dict[str, object]:
    more = f" and {len(labels) - _SOURCES_NAMED:,} more" if len(labels) > _SOURCES_NAMED else ""
    return {
        "run_id": imported.run_id,
        "origin": "production",
        "started_at": started_at,
        "careless": False,
        "source": ", ".join(labels[:_SOURCES_NAMED]) + more,
        "settings": dumps({"formats": imported.formats, "left_out": imported.left_out_count}),
    }
