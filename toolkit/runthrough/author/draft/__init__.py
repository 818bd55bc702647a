"""Drafting rules from the procedure, a sentence at a time."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import partial
from typing import Any

import polars as pl

from runthrough.author.briefing import Briefing
from runthrough.author.draft.forms import RuleForm
from runthrough.author.draft.sentences import Need, needs
from runthrough.author.draft.verifier import RuleVerifier, Verified
from runthrough.author.proposing import Proposal, Proposer
from runthrough.errors import InputError
from runthrough.llm.prompts import prompt, tagged
from runthrough.spec.edit import add_items
from runthrough.spec.folder import Spec
from runthrough.store.draft_tables import DRAFTS, latest_drafts, log
from runthrough.store.folders import Store

_COLUMNS = dict.fromkeys(("where", "sentence", "unquoted", "status", "id", "reason"), pl.String)


@dataclass(frozen=True)
class Drafting:
    """`frame` has a row for each sentence that needed a rule. `cost` is None where it is unknown."""

    frame: pl.DataFrame
    model: str | None
    cost: float | None
    has_tools: bool


def draft_rules(spec: Spec, store: Store, proposer: Proposer | None, *, limit: int | None = None) -> Drafting:
    """Add a verified draft for each sentence that the model can write one for. Each batch is kept as it lands."""
    if not spec.procedure:
        raise InputError("the project names no procedure. Add one: runthrough draft --sop FILE")
    if limit is not None and limit < 1:
        raise InputError(f"the limit cannot be {limit}. Give a number of sentences, such as 10.")
    briefing, waivers, open_ = Briefing(spec), latest_drafts(store, "waiver"), needs(spec)
    rows = {need: _row(need, "partly_covered" if need.unquoted else "needs_rule") for need in open_}
    for need in open_:
        if (waiver := waivers.get(need.waiver_id)) and waiver["status"] == "kept":
            rows[need] = _row(need, "waiver_proposed", need.waiver_id, waiver["definition"]["reason"])
    if proposer:
        rejected = [
            row for row in (*latest_drafts(store, "rule").values(), *waivers.values()) if row["status"] == "rejected"
        ]
        asked = [need for need in open_ if rows[need]["status"] != "waiver_proposed"][:limit]
        verify = RuleVerifier(briefing, proposer)
        ask = partial(_ask, briefing, rejected=rejected)
        for batch in proposer.propose("Drafting", asked, ask, RuleForm, verify, briefing.choices):
            rules = [p.kept.definition for p in batch if isinstance(p.kept, Verified) and p.kept.kind == "rule"]
            add_items(spec.root, {"rules": rules}, own_file="drafted")
            log(store, DRAFTS, (_logged(proposal) | {"model": proposer.model} for proposal in batch))
            rows |= {proposal.subject: _outcome(proposal) for proposal in batch}
    frame = pl.DataFrame(list(rows.values()), _COLUMNS)
    model, cost = (proposer.model, proposer.door.cost) if proposer else (None, 0.0)
    return Drafting(frame, model, cost, bool(briefing.arguments))


def _ask(briefing: Briefing, need: Need, rejected: Collection[dict[str, Any]]) -> tuple[str, str]:
    declined = (
        f"{row['definition'].get('text', 'It needs no rule.')} {row['reason'] or ''}"
        for row in rejected
        if row["about"] == need.sentence.text
    )
    request = tagged(
        heading=need.heading,
        paragraph=need.paragraph if need.paragraph != need.sentence.text else None,
        rejected_before="\n".join(declined),
        sentence=need.sentence.text,
        part_with_no_rule=need.unquoted,
    )
    return "\n\n".join([prompt(__name__, "rule"), *briefing.world]), "\n\n".join(request)


def _row(need: Need, status: str, id: str | None = None, reason: str | None = None) -> dict[str, str | None]:
    return dict(zip(_COLUMNS, (need.where, need.sentence.text, need.unquoted, status, id, reason), strict=True))


def _outcome(proposal: Proposal[Need, Verified | str]) -> dict[str, str | None]:
    need, kept = proposal.subject, proposal.kept
    if not isinstance(kept, Verified):
        return _row(need, "needs_tool" if kept else proposal.status, None, kept or proposal.reason)
    return _row(need, "drafted" if kept.kind == "rule" else "waiver_proposed", kept.id, kept.definition.get("reason"))


def _logged(proposal: Proposal[Need, Verified | str]) -> dict[str, Any]:
    row, kept = {"about": proposal.subject.sentence.text, "requests": proposal.requests}, proposal.kept
    if isinstance(kept, Verified):
        return row | kept._asdict() | {"status": "kept"}
    return row | {"kind": "rule", "status": "refused" if kept else proposal.status, "reason": kept or proposal.reason}
