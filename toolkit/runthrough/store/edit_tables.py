"""The log of changes that the product made to a project's files: `data/edits/N/edits.parquet`."""

from runthrough.store.table import Table, optional, required

EDITS = Table(
    "edits",
    "some typed edits that were applied together, an undo, or a switch of environment",
    edit_id=required("int", "its number, from 1"),
    applied_at=required("time", "when"),
    action=required("text", "which of the three it is", "apply", "undo", "env"),
    summary=required("text", "what it did, in words"),
    edits=required("json", "the typed edits"),
    files=required("json", "the files changed"),
    diff=required("text", "the change to them"),
    undoes=optional("int", "the `edit_id` that an undo reversed"),
)
