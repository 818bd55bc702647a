"""Judging the suite, not the agent: check, mend, and check again until a pass has nothing left to mend."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from runthrough.author.audit import faults
from runthrough.author.audit.checks import code_checks
from runthrough.author.audit.faults import CRITERIA, Fault
from runthrough.author.audit.mending import Mend, mends_by_code, mends_by_model
from runthrough.author.audit.rehearsed import Rehearsed
from runthrough.author.audit.reviewer import Reviewer
from runthrough.author.proposing import Proposer
from runthrough.errors import InputError
from runthrough.spec.edit import Item, edit
from runthrough.spec.folder import Spec
from runthrough.store.draft_tables import AUDITS, GENERATIONS, log, unfinished_stage
from runthrough.store.folders import Store

MAX_PASSES = 10


@dataclass(frozen=True)
class Audit:
    """`frame` holds the rows of the `audits` table that this one added."""

    status: str
    frame: pl.DataFrame
    model: str | None
    cost: float | None


def audit(
    root: Path,
    store: Store,
    proposer: Proposer | None,
    rehearsed: Callable[[], Rehearsed | None],
    *,
    mend: bool,
    passes: int,
) -> Audit:
    """The last pass mends nothing, so the report is always of the suite as it is left."""
    if not 1 <= passes <= MAX_PASSES:
        raise InputError(f"passes cannot be {passes}. Give a number from 1 to {MAX_PASSES}.")
    reviewer, asked = proposer and Reviewer(proposer), set[str]()
    mended: list[Mend] = []
    for number in range(1, passes + 1):
        spec = Spec(root)
        found = code_checks(spec, store, rehearsed())
        if not (loads := all(fault.cause != faults.UNLOADABLE for fault in found)):
            break
        found += reviewer.review(spec) if reviewer else [Fault(faults.NOT_READ, None, "all of the suite. Try --model.")]
        if not mend or number == passes:
            break
        mends = list(mends_by_code(spec, found))
        if proposer:
            asked |= {each.fault.subject or "" for each in mends}
            mends += mends_by_model(spec, found, proposer, asked)
        if not mends:
            break
        edit(root, [change for each in mends for change in each.changes])
        mended += mends
    criteria = list(_criteria(found, loads, reviewed=proposer is not None))
    unmet = {row["cause"] for row in criteria if not row["met"]}
    status = "not yet qualified" if "qualified" in unmet else "qualified" if unmet else "validated"
    if status != "not yet qualified" and unfinished_stage(store):
        log(store, GENERATIONS, [{"stage": "final", "kept": 0, "note": "An audit has checked it."}])
    said = f"Passes: {number} of at most {passes}. Faults mended: {len(mended)}."
    rows = [
        {"section": "status", "message": said},
        *criteria,
        *(_row(each.fault) | {"section": "changed", "message": each.said.strip()} for each in mended),
        *map(_row, sorted(found, key=lambda fault: fault.cause.section, reverse=True)),
    ]
    frame = log(store, AUDITS, (row | {"status": status} for row in rows))
    return Audit(status, frame, *((proposer.model, proposer.door.cost) if proposer else (None, 0.0)))


def _criteria(found: Sequence[Fault], loads: bool, *, reviewed: bool) -> Iterator[Item]:
    """`met` is None for what there was nothing to check on, which never counts as met."""
    causes = {fault.cause for fault in found}
    blind = not loads or faults.EMPTY in causes
    unread = any(fault.cause == faults.NOT_READ and (fault.where or not fault.subject) for fault in found)
    for status, text, own in CRITERIA:
        by_model = faults.DOUBTED_RULE in own
        if by_model and not reviewed:
            continue
        # A rule that is not even in play cannot have been caught.
        failed = causes & {*own, *([faults.NOT_IN_PLAY] if faults.NOT_CAUGHT in own else [])}
        met = False if failed else None if blind or (by_model and unread) else True
        yield {"section": "criterion", "cause": status, "message": text, "met": met}


def _row(fault: Fault) -> Item:
    area, section, title = fault.cause
    return fault._asdict() | {"section": section, "area": area, "cause": title}
