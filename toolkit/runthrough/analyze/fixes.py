"""The fix plan: a run's failures by root cause, the gravest and most widespread first."""

import re
from collections.abc import Sequence
from typing import Any, get_args

import polars as pl

from runthrough.analyze.failures.conversations import ID
from runthrough.analyze.fixes_causes import findings
from runthrough.analyze.fixes_proposals import Target, propose
from runthrough.errors import InputError, did_you_mean
from runthrough.grade.basis import Basis
from runthrough.spec.folder import Spec
from runthrough.spec.rules import Severity
from runthrough.store.folders import RunFolder, Store
from runthrough.store.views import query
from runthrough.traces.privacy import Masker

COLUMNS = pl.Schema(
    {"rank": pl.Int64}
    | dict.fromkeys(("fix_id", "title", "severity"), pl.String)
    | dict.fromkeys(("conversations", "out_of", "only_cause"), pl.Int64)
    | dict.fromkeys(("target", "change", "prompt_lines", "evidence", "conversation_id"), pl.String)
    | {"seq": pl.Int64}
    | dict.fromkeys(("cause", "rules", "scenarios", "run_id"), pl.String)
)
_SEVERITIES: tuple[str, ...] = get_args(Severity)
_KINDS = " ".join([*_SEVERITIES, *get_args(Target)])
_FILLER = "only just the a an all one fix for of about with to that in on plan failure problem please"


def fix_plan(spec: Spec, store: Store, run: RunFolder) -> pl.DataFrame:
    """A row for each root cause in a run that is graded by today's rules. Production text in it is masked.

    `conversations` is its reach, and `only_cause` how many of those show no other. `evidence` is from
    `conversation_id`, at `seq`. `rules` and `scenarios` have commas between, and `prompt_lines` line ends.
    """
    played = Basis(spec, run).scenarios
    found = findings(store, run, spec.rules, played).with_columns(
        causes=pl.struct("cause", "subject").n_unique().over(ID)
    )
    # The example is the conversation in which least else went wrong.
    groups = (
        found.sort("causes", pl.col("rule_id").is_null(), "scenario_id", ID, "seq")
        .group_by("cause", "subject")
        .agg(
            pl.col(ID, "seq", "why").first(),
            pl.col("rule_id", "scenario_id").drop_nulls().unique(maintain_order=True),
            conversations=pl.col(ID).n_unique(),
            only_cause=pl.col(ID).filter(causes=1).n_unique(),
        )
    )
    out_of = query(store, "select count(*) from conversations", runs=[run]).item()
    rows: list[dict[str, Any]] = []
    for group in groups.iter_rows(named=True):
        rules = [rule for rule in spec.rules if rule.id in group["rule_id"]]
        scenarios = [played[name] for name in group["scenario_id"]]
        proposal = propose(spec, group["cause"], group["subject"], rules, scenarios)
        # A cause that no rule accounts for is as grave as the scenarios that it fails.
        graded = [rule.severity for rule in rules] or ["critical" if any(s.critical for s in scenarios) else "high"]
        rows.append(
            {name: group[name] for name in (ID, "seq", "cause", "conversations", "only_cause")}
            | {"title": proposal.title, "target": proposal.target, "change": proposal.change}
            | {
                "fix_id": "-".join(re.findall(r"[^\W_]+", f"{group['cause']} {group['subject']}")),
                "severity": min(graded, key=_SEVERITIES.index),
                "out_of": out_of,
                "prompt_lines": "\n".join(proposal.lines) or None,
                "evidence": group["why"],
                "rules": ", ".join(rule.id for rule in rules) or None,
                "scenarios": ", ".join(group["scenario_id"]) or None,
                "run_id": run.run_id,
            }
        )
    rows.sort(key=lambda row: (_SEVERITIES.index(row["severity"]), -row["conversations"], row["fix_id"]))
    if run.info["origin"] == "production":
        _mask(spec, store, run, rows)
    return pl.DataFrame([row | {"rank": rank} for rank, row in enumerate(rows, 1)], COLUMNS)


def _mask(spec: Spec, store: Store, run: RunFolder, rows: list[dict[str, Any]]) -> None:
    ids, masker = [[row[ID] for row in rows] or [""]], Masker.of(spec)
    events = query(store, "from events where conversation_id in ?", ids, runs=[run])
    about = query(
        store, "select conversation_id, metadata from conversations where conversation_id in ?", ids, runs=[run]
    )
    metadata = dict(about.iter_rows())
    for row in rows:
        own = events.filter(conversation_id=row[ID])
        row["evidence"] = masker.fresh().learn_events(own, metadata[row[ID]]).text(row["evidence"] or "")


def subset(plan: pl.DataFrame, words: str) -> pl.DataFrame:
    """The fixes that these words describe, such as "timeouts" or "critical tool". Ranks stay those of the whole plan.

    Every word must fit, within any one of the parts that commas, "and" or "or" set apart.
    """
    parts = [own for part in re.split(r",|\b(?:and|or)\s", words.casefold()) if (own := stems(part) - stems(_FILLER))]

    def fits(row: dict[str, Any], wanted: set[str]) -> bool:
        if any(wanted == stems(name) - stems(_FILLER) for name in (row["scenarios"] or "").split(", ")):
            return True
        kind = stems(f"{row['severity']} {row['target']} {row['fix_id']}")
        # "critical" asks for a severity, and not for a rule that has the word in its text.
        return wanted - kind <= stems(f"{row['title']} {row['rules'] or ''}") - stems(_KINDS)

    kept = [not parts or any(fits(row, wanted) for wanted in parts) for row in plan.iter_rows(named=True)]
    return plan.filter(pl.Series(kept, dtype=pl.Boolean))


def stems(text: str) -> set[str]:
    """The words of an English text or an id, without their endings."""
    words = re.findall(r"[^\W_]+", re.sub(r"tim(?:e|es|ed|ing)[ -]out", "timeout", text.casefold()))
    return {re.sub(r"(?<=...)(?:ings?|ed|es|e|s)$", "", word) for word in words}


def named(plan: pl.DataFrame, names: Sequence[str | int]) -> list[dict[str, Any]]:
    """The fixes with these ids or ranks. A rule's id names the fixes for it."""
    if not names:
        raise InputError("name the fixes, by id or rank. runthrough fixes lists them.")
    rows, chosen = plan.to_dicts(), dict[str, dict[str, Any]]()
    for name in map(str, names):
        found = [row for row in rows if name in (row["fix_id"], str(row["rank"]))]
        found = found or [row for row in rows if name in (row["rules"] or "").split(", ")]
        if not found:
            raise InputError(f'no fix "{name}".{did_you_mean(name, plan["fix_id"]) or " The plan is empty."}')
        chosen |= {row["fix_id"]: row for row in found}
    return list(chosen.values())
