"""What was proposed for the suite and what became of it, how far each generation got, and what audits found."""

import json
from collections.abc import Iterable, Mapping
from datetime import UTC, datetime
from typing import Any

import polars as pl

from runthrough.store.folders import Store
from runthrough.store.judge_tables import append, read
from runthrough.store.table import Table, optional, required

STAGES = ("calibrating", "scenarios landed", "rules landed", "being checked", "final")

DRAFTS = Table(
    "drafts",
    "something that happened to a proposal; of several for one id, the latest stands",
    kind=required("text", "what was proposed", "rule", "waiver", "scenario", "calibration"),
    id=optional("text", "its id; null if it never got one"),
    about=required("text", "the sentence that it is for, or what the scenario aims at"),
    status=required(
        "text",
        "`kept` and `refused` are the verifier's word, `approved` and `rejected` the reviewer's",
        *("kept", "refused", "not_tried", "approved", "rejected"),
    ),
    reason=optional("text", "why"),
    definition=optional("json", "the proposal as it is written in the project"),
    evidence=optional("json", "what it was verified on, and what could not be verified"),
    model=optional("text", "the model that proposed it; null for code"),
    requests=optional("int", "replies that it took"),
    at=required("time", "when"),
)

GENERATIONS = Table(
    "generations",
    "a stage that a generation of scenarios reached; the suite is a draft until the latest is `final`",
    stage=required("text", "the stage", *STAGES),
    kept=required("int", "scenarios kept by then"),
    note=optional("text", "what holds it there"),
    at=required("time", "when"),
)

AUDITS = Table(
    "audits",
    "a line of an audit's report",
    section=required("text", "its part", "status", "criterion", "changed", "needs", "agent_bug", "limit"),
    area=optional("text", "scenarios, harness, setup, rules, corpus or memory"),
    cause=optional("text", "the root cause, which groups the lines; for a criterion, the status that needs it"),
    subject=optional("text", "the rule, scenario or other thing that it is about"),
    where=optional("text", "the file and line"),
    message=required("text", "what was found or changed, and why"),
    met=optional("bool", "whether a criterion is met"),
    status=required("text", "the audit's status", "validated", "qualified", "not yet qualified"),
    at=required("time", "when the audit ended"),
)


def log(store: Store, table: Table, rows: Iterable[Mapping[str, Any]]) -> pl.DataFrame:
    """Store these rows with the time, and return them as stored."""
    now = datetime.now(UTC)
    as_json = [name for name, column in table.columns.items() if column.type == "json"]
    frame = table.frame(
        {**row, "at": now} | {name: json.dumps(row[name]) for name in as_json if row.get(name) is not None}
        for row in rows
    )
    if frame.height:
        append(store, table, frame)
    return frame


def latest_drafts(store: Store, kind: str) -> dict[str, dict[str, Any]]:
    """For each id of that kind, its latest row, with the JSON columns read."""
    rows = (
        read(store, DRAFTS).filter(pl.col("id").is_not_null(), kind=kind).unique("id", keep="last", maintain_order=True)
    )
    return {
        row["id"]: row | {name: json.loads(row[name] or "{}") for name in ("definition", "evidence")}
        for row in rows.iter_rows(named=True)
    }


def unfinished_stage(store: Store) -> str | None:
    """The stage at which the latest generation stands, unless it is final or there has been none."""
    stages = read(store, GENERATIONS)["stage"]
    return stages[-1] if len(stages) and stages[-1] != "final" else None
