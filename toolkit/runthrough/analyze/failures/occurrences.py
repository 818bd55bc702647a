"""Each time that something went wrong in an import. It is worked out a part at a time, and kept with the run."""

import json
import re
from collections.abc import Callable
from pathlib import Path

import polars as pl

from runthrough.analyze.failures.claims import false_claims
from runthrough.analyze.failures.conversations import ID, Conversations
from runthrough.analyze.failures.loops import loops
from runthrough.analyze.failures.tool_errors import unrecovered_errors
from runthrough.analyze.failures.tool_names import words_of
from runthrough.progress import progress_bar
from runthrough.spec.hashes import digest
from runthrough.store.failure_tables import OCCURRENCES, kept
from runthrough.store.folders import Folder, RunFolder, scan
from runthrough.store.grade_tables import CHECKS, RULES
from runthrough.store.run_tables import CONVERSATIONS, EVENTS

_VERSION = 1  # raise it when a finder changes, so that what was kept is worked out again


def occurrence_files(run: RunFolder) -> list[Path]:
    """Files of `occurrences`: what the run's latest grading found broken, and what needs no rule to be seen."""
    folder, grading = run.path / "occurrences", run.grading()
    files = [kept(folder / f"patterns-{_VERSION}.parquet", OCCURRENCES, lambda: _patterns(run))]
    if grading:
        name = f"rules-{_VERSION}-{grading.path.name}.parquet"
        files.append(kept(folder / name, OCCURRENCES, lambda: _broken_rules(run, grading)))
    return files + sorted(folder.glob("judged.parquet"))


def records_calls(run: RunFolder) -> bool:
    """Whether a call would be in these traces had it been made. A log of only the words cannot show that."""
    if json.loads(run.info["settings"] or "{}").get("formats") != ["chat_log"]:
        return True
    return bool(scan([run], EVENTS).filter(kind="tool_call").head(1).collect().height)


def by_part(run: RunFolder, find: Callable[[Folder], pl.DataFrame]) -> pl.DataFrame:
    """What `find` gives for each part (a conversation, `seq`, `kind`, `what`, `origin_seq`, `fault`), in full."""
    frames = [OCCURRENCES.frame()]
    with progress_bar("Finding failures", total=len(run.parts()), unit=" parts") as bar:
        for part in run.parts():
            frames.append(_described(find(part), part).with_columns(run_id=pl.lit(run.run_id)))
            bar.update()
    return pl.concat(frames, how="diagonal_relaxed")


def _patterns(run: RunFolder) -> pl.DataFrame:
    finders = {"tool_error": unrecovered_errors, "loop": loops} | (
        {"false_claim": false_claims} if records_calls(run) else {}
    )

    def find(part: Folder) -> pl.DataFrame:
        batch = Conversations(part)
        return pl.concat(
            [finder(batch).with_columns(kind=pl.lit(kind)) for kind, finder in finders.items()], how="diagonal"
        )

    return by_part(run, find)


def _broken_rules(run: RunFolder, grading: Folder) -> pl.DataFrame:
    rules = [json.loads(definition) for definition in grading.read(RULES)["definition"]]
    # Such a rule is checked at the last event, which says nothing of where things went wrong. A judge cites one.
    whole = [
        r["id"] for r in rules if not (r.get("tool") or r.get("secret") or r.get("judge") or r.get("each") == "message")
    ]
    checks = CHECKS.scan(grading.files(CHECKS))
    broken = checks.filter(verdict="broken").select(
        *(ID, "seq"),
        kind=pl.lit("rule"),
        what="rule_id",
        origin_seq=pl.when(~pl.col("rule_id").is_in(pl.Series(whole, dtype=pl.String).implode())).then("seq"),
        fault=pl.lit("agent"),
    )
    found = broken.collect(engine="streaming").sort(ID, maintain_order=True)

    def near(part: Folder) -> pl.DataFrame:
        ids = part.read(CONVERSATIONS, ID)[ID].sort()
        return found[found[ID].search_sorted(ids[0], "left") : found[ID].search_sorted(ids[-1], "right")]

    return by_part(run, near)


def _described(found: pl.DataFrame, part: Folder) -> pl.DataFrame:
    events = part.read(EVENTS, ID, "seq", "time", "tool", "kind").rename({"kind": "event"})
    events = events.filter(pl.col(ID).is_in(found[ID].implode()))
    started = part.read(CONVERSATIONS, ID, "started_at")
    origin = pl.coalesce(pl.format("the call of {}", "tool"), pl.format("a message from the {}", "event"))
    rows = (
        found.join(started, on=ID)
        .join(events.drop("event"), on=[ID, "seq"], how="left")
        .join(events.select(ID, origin_seq="seq", origin=origin), on=[ID, "origin_seq"], how="left")
        .with_columns(pl.col("origin").fill_null("cannot be told"), pl.col("time").fill_null(pl.col("started_at")))
    )
    keys = rows.select("kind", "what", "tool").unique()
    ids = keys.with_columns(failure_id=pl.Series([failure_id(*key) for key in keys.iter_rows()], dtype=pl.String))
    return rows.drop("started_at").join(ids, on=keys.columns, nulls_equal=True)


def failure_id(kind: str, what: str, tool: str | None) -> str:
    """It depends on what went wrong and on nothing else, so it is the same in every import."""
    name = words_of(tool or what).replace("_", "-")
    if kind == "tool_error":
        return f"error-{name}-{digest(tool, re.findall(r'[^… ]+', what))[:6]}"
    return f"loop-{name}" if kind == "loop" else f"{kind.removeprefix('false_')}-{what}"
