"""A sample of a judge's questions for a person to answer, and reading the answers back."""

import csv
from collections.abc import Iterator
from datetime import UTC, datetime
from pathlib import Path

import polars as pl

from runthrough.errors import InputError, did_you_mean
from runthrough.grade.judging.private import Privacy
from runthrough.grade.judging.record import record
from runthrough.grade.questions import Question
from runthrough.spec.folder import Spec
from runthrough.spec.sheets import LINE, read_sheet
from runthrough.store import judge_tables
from runthrough.store.folders import Lookup, RunFolder, Store
from runthrough.store.judge_tables import JUDGEMENTS, LABELS
from runthrough.store.run_tables import CONVERSATIONS, EVENTS
from runthrough.store.transcript import Event

_CELL = 32_000  # characters; a spreadsheet's cell holds few more
_MEANINGS = dict.fromkeys(("yes", "y", "true", "1", "kept", "pass", "passed"), True)
_MEANINGS |= dict.fromkeys(("no", "n", "false", "0", "broken", "fail", "failed"), False)


def sample_labels(
    spec: Spec, store: Store, file: Path, *, n: int = 30, run_id: str | None = None, rule_id: str | None = None
) -> pl.DataFrame:
    """Write up to `n` unlabelled questions to a new CSV file, without the judge's answers, and return them.

    It takes turns between rules and between the judge's answers, so that rare ones are in it.
    """
    if n < 1:
        raise InputError(f"a sample cannot have {n} rows. Ask for 1 or more.")
    if file.suffix.lower() != ".csv":
        raise InputError(f"{file}: a sample is a CSV file. End its name in .csv.")
    runs = {run.run_id: run for run in ([store.run(run_id)] if run_id else store.runs())}
    chosen = _choose(store, list(runs.values()), rule_id).head(n).sort("question_id")
    rows = [row for (name,), own in chosen.group_by("run_id") for row in _rows(spec, store, runs[name], own)]
    sample = pl.from_dicts(rows, infer_schema_length=None).sort("question_id")
    try:
        with file.open("x", encoding="utf-8-sig", newline="") as opened:
            csv.writer(opened).writerows([sample.columns, *(map(_as_text, row) for row in sample.iter_rows())])
    except FileExistsError:
        raise InputError(f"{file} is there already, and may hold labels. Choose another name.") from None
    except OSError as error:
        raise InputError(f"{file}: cannot write the file: {error.strerror}.") from None
    return sample


def import_labels(store: Store, file: Path) -> pl.DataFrame:
    """Store the rows that have a label, all or none, and return them. A later label replaces an earlier one."""
    known = set(judge_tables.read(store, JUDGEMENTS)["question_id"])
    labels: dict[str, dict[str, object]] = {}
    now = datetime.now(UTC)
    sheet = read_sheet(file, label=str(file), wanted=["question_id", "label"])
    for row in sheet.rename(str.lower).drop_nulls("label").iter_rows(named=True):
        where, question_id = f"{file}:{row[LINE]}", (row["question_id"] or "").lower()
        if (label := _MEANINGS.get(row["label"].casefold())) is None:
            raise InputError(f'{where}: a label cannot be "{row["label"][:40]}". Write yes or no, or leave it empty.')
        if question_id not in known:
            raise InputError(f'{where}: no judge here was asked "{question_id[:40]}". Keep question_id as sampled.')
        if question_id in labels and labels[question_id]["label"] != label:
            raise InputError(
                f"{where}: this question has the other label at {labels[question_id]['source']}. Keep one."
            )
        labels[question_id] = {
            "question_id": question_id,
            "label": label,
            "note": row.get("note"),
            "source": f"{file.name}:{row[LINE]}",
            "labelled_at": now,
        }
    if not labels:
        raise InputError(f"{file}: no row has a label. Write yes or no in the label column.")
    frame = LABELS.frame(labels.values())
    judge_tables.append(store, LABELS, frame)
    return frame


def _choose(store: Store, runs: list[RunFolder], rule_id: str | None) -> pl.DataFrame:
    judged = judge_tables.standing(store, JUDGEMENTS)
    if judged.is_empty():
        raise InputError("no judge has answered anything yet. Grade a run with --judge MODEL first.")
    if rule_id and rule_id not in judged["rule_id"]:
        raise InputError(f'no judge was asked about "{rule_id}".{did_you_mean(rule_id, judged["rule_id"].unique())}')
    conversations = pl.concat([CONVERSATIONS.frame(), *(run.read(CONVERSATIONS) for run in runs)], how="diagonal")
    reworded = (pl.col("kind") == "rule") & (pl.col("question") != pl.col("question").last().over("rule_id"))
    unlabelled = (
        judged.filter(~reworded, pl.col("rule_id") == rule_id if rule_id else True)
        .join(conversations.select("conversation_id", "run_id"), on="conversation_id")
        .join(judge_tables.read(store, LABELS), on="question_id", how="anti")
        .sort("question_id")  # a hash, so the order is as good as random, and the same each time
        .unique("question_id", keep="first", maintain_order=True)
    )
    if unlabelled.is_empty():
        raise InputError("there is no judged question left to label. Grade another run with a judge.")
    return unlabelled.sort(pl.int_range(pl.len()).over("rule_id", "value"), "question_id")


def _rows(spec: Spec, store: Store, run: RunFolder, judged: pl.DataFrame) -> Iterator[dict[str, object]]:
    conversation_ids, production = set(judged["conversation_id"]), run.info["origin"] == "production"
    stored, privacy = Lookup([run], conversation_ids).rows(EVENTS).sort("seq"), Privacy(spec, store, conversation_ids)
    for row in judged.iter_rows(named=True):
        conversation_id, seq = row["conversation_id"], row["seq"]
        own = stored.filter(conversation_id=conversation_id).select(Event.__struct_fields__)
        events = [Event(*event) for event in own.iter_rows()][: None if seq is None else seq + 1]
        question = privacy.masked(
            Question(row["kind"], row["question"], row["rule_id"], conversation_id, events, seq, production)
        )
        shown = record(question.events, seq)
        yield {
            "question_id": row["question_id"],
            "label": None,
            "note": None,
            "question": question.asked,
            "rule_id": row["rule_id"],
            "conversation_id": conversation_id,
            **{
                f"conversation{f'_{start // _CELL + 1}' if start else ''}": shown[start : start + _CELL]
                for start in range(0, len(shown), _CELL)
            },
        }


def _as_text(cell: str | None) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if cell and cell[0] in "=+-@\t\r" else cell or ""
