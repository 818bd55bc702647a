"""The tables of production failures. All but `replays` can be worked out again from the runs."""

import uuid
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import polars as pl

from runthrough.errors import InputError
from runthrough.store.files import check_readable
from runthrough.store.folders import Store
from runthrough.store.table import Table, optional, required

KINDS = ("rule", "false_claim", "tool_error", "loop", "judged")
FAULTS = ("agent", "tool", "knowledge", "caller", "unknown")

OCCURRENCES = Table(
    "occurrences",
    "one time that a failure happened",
    failure_id=required("text", "the failure"),
    kind=required("text", "how it was found", *KINDS),
    what=required("text", "the rule, the action claimed, the error without its values, or what was repeated"),
    run_id=required("text", "the import"),
    conversation_id=required("text", "the conversation"),
    seq=required("int", "the event at which it shows"),
    time=optional("time", "when, if known"),
    tool=optional("text", "the tool called there"),
    origin_seq=optional("int", "the event at which it starts; null if that cannot be told"),
    origin=required("text", "that event in words"),
    fault=required("text", "the part at fault", *FAULTS),
)

FAILURES = Table(
    "failures",
    "a distinct production failure",
    failure_id=required("text", "the same from one import to the next"),
    title=required("text", "in plain words, with no personal values"),
    conversations=required("int", "how many it happened in"),
    occurrences=required("int", "how many times"),
    caught_by=optional("text", "the rules that catch it, with commas between; null if some conversation escapes them"),
    origin=required("text", "where it most often starts"),
    fault=required("text", "the part at fault in most conversations", *FAULTS),
    replay=required("text", "whether the suite has it", "replayed", "not_in_suite", "held_back", "did_not_ship"),
    reason=optional("text", "why it is not replayed"),
    scenario_id=optional("text", "the scenario that replays it"),
    kind=required("text", "how it was found", *KINDS),
    what=required("text", "as in `occurrences`"),
    severity=optional("text", "that of the rule broken"),
    caught=required("int", "how many of its conversations a rule catches it in"),
    tools=optional("text", "the tools at whose calls it shows, with commas between"),
    first_seen=optional("time", "the earliest time, if the traces have times"),
    last_seen=optional("time", "the latest"),
    examples=required("text", "up to three conversation ids, with commas between"),
)

REPLAYS = Table(
    "replays",
    "the latest attempt to replay a failure that gave no scenario",
    failure_id=required("text", "the failure"),
    replay=required("text", "what came of it", "held_back", "did_not_ship"),
    reason=required("text", "why, masked"),
    rules_hash=required("text", "a hash of the rules then; after they change, the attempt says nothing"),
)


def kept(file: Path, table: Table, work_out: Callable[[], pl.DataFrame]) -> Path:
    """The file, written now unless it is there and whole. Its name must change with all that it is worked out from."""
    with suppress(InputError):
        return check_readable(file)
    put(file, table, work_out())
    return file


def put(file: Path, table: Table, frame: pl.DataFrame) -> None:
    """Write or replace a file, so that a reader sees all of it or none."""
    file.parent.mkdir(parents=True, exist_ok=True)
    staged = file.with_name(f".writing-{uuid.uuid4().hex}")
    try:
        table.write(frame, staged)
        staged.replace(file)
    finally:
        staged.unlink(missing_ok=True)


def project_file(store: Store, table: Table) -> Path:
    """Where a table that spans all imports is kept: beside the runs, and like them out of git."""
    file = store.path / "runs" / f"{table.name}.parquet"
    return check_readable(file) if file.exists() else file
