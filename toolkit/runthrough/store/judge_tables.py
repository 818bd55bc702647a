"""What judges said, and what people said of the same questions. Both belong to the project, not to a run.

data/judgements/N/judgements.parquet
data/labels/N/labels.parquet
"""

from pathlib import Path

import polars as pl

from runthrough.store.folders import Folder, Store, new_folder, visible_folders
from runthrough.store.table import Table, optional, required

JUDGEMENTS = Table(
    "judgements",
    "a judge's answer to one question about one conversation; of several, the latest stands",
    question_id=required("text", "a hash of the conversation, the event and what was asked"),
    conversation_id=required("text", "the conversation"),
    rule_id=required("text", "the rule or expectation that asked"),
    seq=optional("int", "the event judged; null for the whole conversation"),
    kind=required("text", "what asked", "rule", "ask", "expectation", "secret"),
    question=required("text", "the question, worded so that yes is `value` true"),
    model=required("text", "the judge"),
    prompt_hash=required(
        "text", "a hash of the judge and its prompt before masking, by which its votes are used again"
    ),
    value=optional("bool", "null where the votes do not decide it"),
    why=required("text", "the reason, with the split"),
    yes=required("int", "votes for true"),
    no=required("int", "votes for false"),
    unclear=required("int", "votes that could not tell"),
    failed=required("int", "votes that were lost or unusable, which the next grading asks for again"),
    confidence=required("float", "the larger side's share of all the votes asked for"),
    cited=required("json", "the events that the larger side cited"),
    votes=required("json", "each usable vote, with its reasons and citations"),
    calls=required("int", "requests answered for this row; 0 where stored votes were used"),
    input_tokens=optional("int", "null if the provider did not say"),
    output_tokens=optional("int", "null if the provider did not say"),
    cost=optional("float", "US dollars; null if unknown"),
    seconds=required("float", "time spent waiting for the judge"),
    judged_at=required("time", "when"),
)

LABELS = Table(
    "labels",
    "someone's own answer to a question that a judge was asked; of several, the latest stands",
    question_id=required("text", "the question, as in `judgements`"),
    label=required("bool", "the answer"),
    note=optional("text", "what they wrote beside it"),
    source=required("text", "the file and line"),
    labelled_at=required("time", "when it was imported"),
)


def files(store: Store, table: Table) -> list[Path]:
    """The table's files, oldest first."""
    return [file for folder in _folders(store, table) for file in folder.files(table)]


def read(store: Store, table: Table) -> pl.DataFrame:
    """All its rows, oldest first."""
    return pl.concat([table.frame(), *(folder.read(table) for folder in _folders(store, table))], how="diagonal")


def standing(store: Store, table: Table) -> pl.DataFrame:
    """The latest row for each question, and for each judge and rule where the table has them."""
    key = [name for name in ("question_id", "model", "rule_id") if name in table.columns]
    return read(store, table).unique(key, keep="last", maintain_order=True)


def append(store: Store, table: Table, frame: pl.DataFrame) -> None:
    """Add all these rows or none."""
    with new_folder(store.path / table.name) as folder:
        folder.write(table, frame)


def _folders(store: Store, table: Table) -> list[Folder]:
    return [Folder(path) for path in visible_folders(store.path / table.name)]
