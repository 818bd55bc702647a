"""Keeping each conversation the moment it ends, so that not even `kill -9` loses it.

A playing run appends a line to `journal.jsonl` for each conversation, and holds `playing.lock`. Folding turns the
lines into a part. The system frees the lock when the process dies, and the next reader then folds what is left.
"""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime

import msgspec
import polars as pl
lazy from filelock import FileLock, Timeout

from runthrough.errors import InputError
from runthrough.rehearse.played import Played
from runthrough.store.folders import Folder, RunFolder, Store
from runthrough.store.generations import take_places
from runthrough.store.run_tables import CHANGES, CONVERSATIONS, EVENTS, REPLACED, USAGE
from runthrough.store.table import Table
from runthrough.store.transcript import events_frame

_JOURNAL = "journal.jsonl"
_BYTES_IN_A_PART = 32 * 2**20
_SECONDS_FOR_A_READER_TO_FOLD = 3


class Journal:
    """Appends to a run that this process is playing."""

    def __init__(self, run: RunFolder) -> None:
        self._run = run
        self._encode = msgspec.json.Encoder().encode
        self._open()

    def add(self, played: Played) -> None:
        line = self._encode(played)
        self._file.write(line + b"\n")
        self._file.flush()
        self._bytes += len(line)
        if self._bytes > _BYTES_IN_A_PART:
            self.close()
            fold(self._run)
            self._open()

    def close(self) -> None:
        self._file.close()

    def _open(self) -> None:
        self._file, self._bytes = (self._run.path / _JOURNAL).open("ab"), 0


@contextmanager
def playing(run: RunFolder, *, wait: float = _SECONDS_FOR_A_READER_TO_FOLD) -> Iterator[None]:
    """Be the only one to add to the run, with whatever a killed process left behind already folded."""
    try:
        held = FileLock(run.path / "playing.lock").acquire(timeout=wait)
    except Timeout:
        raise StillPlaying(f'the run "{run.path.name}" is still playing. Wait for it, or stop it.') from None
    with held:
        fold(run)
        yield


class StillPlaying(InputError):
    """Another process, or another thread, holds the run."""


def recover(store: Store) -> None:
    """Fold the journals of killed runs. A run that is still playing is left alone."""
    take_places(store)
    for journal in store.path.glob(f"runs/[!.]*/{_JOURNAL}"):
        with suppress(StillPlaying), playing(RunFolder(journal.parent), wait=0):
            pass


def fold(run: RunFolder) -> None:
    """Turn the journal into a part. A kill during this neither loses nor repeats a conversation."""
    journal = run.path / _JOURNAL
    if not journal.exists():
        return
    decode, conversations = msgspec.json.Decoder(Played).decode, []
    with journal.open("rb") as lines:
        for line in lines:
            with suppress(msgspec.DecodeError):  # the kill cut it short
                conversations.append(decode(line))
    folded = {id for part in run.parts()[-1:] for id in part.read(CONVERSATIONS)["conversation_id"]}
    if new := sorted((c for c in conversations if c.conversation_id not in folded), key=lambda c: c.conversation_id):
        with run.new_part() as part:
            _write(part, run.run_id, new)
    journal.unlink()


def _write(part: Folder, run_id: str, conversations: list[Played]) -> None:
    names = ("conversation_id", "scenario_id", "trial", "metadata", "seconds", "failure_kind", "failure")
    columns = {name: [getattr(each, name) for each in conversations] for name in (*names, "set_up", "setup_seconds")}
    columns["started_at"] = [datetime.fromtimestamp(played.started, UTC) for played in conversations]
    cut = pl.col("failure_kind").is_not_null()
    frame = pl.DataFrame(columns, schema={name: CONVERSATIONS.dtypes[name] for name in columns}).with_columns(
        run_id=pl.lit(run_id),
        completeness=pl.when(cut).then(pl.lit("partial")).otherwise(pl.lit("complete")),
        lost_start=False,
        lost_end=cut,
    )
    part.write(CONVERSATIONS, frame)
    part.write(EVENTS, events_frame([(played.conversation_id, played.events) for played in conversations]))
    for table in CHANGES, USAGE:
        part.write(table, _rows_of(table, conversations))
    if again := [
        {"conversation_id": c.replaces, "replaced_by": c.conversation_id} for c in conversations if c.replaces
    ]:
        part.write(REPLACED, REPLACED.frame(again))


def _rows_of(table: Table, conversations: list[Played]) -> pl.DataFrame:
    return table.frame(
        {"conversation_id": played.conversation_id, **msgspec.structs.asdict(row)}
        for played in conversations
        for row in getattr(played, table.name)
    )
