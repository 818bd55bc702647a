"""Two rehearsals side by side, on the scenario versions that they share."""

import json
from dataclasses import dataclass
from typing import Any

import polars as pl

from runthrough.analyze.statistics import (
    CONFIDENCE,
    Counts,
    Difference,
    beyond_noise,
    exact_p,
    paired_interval,
    rate_difference,
)
from runthrough.analyze.summary import scenario_results
from runthrough.errors import InputError
from runthrough.grade.basis import Basis
from runthrough.spec.folder import Spec
from runthrough.store.folders import RunFolder, Store
from runthrough.store.grade_tables import GRADINGS
from runthrough.store.run_tables import SAME_PLAY
from runthrough.store.views import query

CHANGES = ("newly_failing", "fixed", "newly_passing", "flaky", "undecided", "still_failing", "still_passing")
_COUNTS = ("passed", "failed", "incomplete", "ungraded", "conversations")
_MEASURES = ("cost", "model_seconds", "seconds")
_USAGE = {"measure": pl.String, "scenarios": pl.Int64} | dict.fromkeys(
    ("before", "after", "change", "low", "high"), pl.Float64
)

# Means over the conversations that ran to their end, since one that was cut off is cheap and quick for nothing.
_SPENT = """
with agent as (
    select conversation_id, sum(seconds) as model_seconds, case when count(cost) = count(*) then sum(cost) end as cost
    from usage where role = 'agent' group by conversation_id
)
select scenario_id, case when count(cost) = count(*) then avg(cost) end as cost,
       avg(model_seconds) as model_seconds, avg(seconds) as seconds
from conversations left join agent using (conversation_id) where failure_kind is null group by scenario_id
"""
_ALIKE = f"""
select ours.scenario_id from plan ours semi join plan theirs on theirs.run_id = ? and theirs.trial = 1 and {SAME_PLAY}
where ours.run_id = ? and ours.trial = 1
"""


@dataclass(frozen=True, repr=False)
class Compared:
    """`frame` has a row for each shared scenario, and `left_out` for each other one.

    `verdict` is `better`, `worse` or `within_noise`. It and the interval of `difference`, the change in the pass rate,
    hold however the incomplete and ungraded conversations would have ended. `usage` is for one conversation.
    """

    before: str
    after: str
    frame: pl.DataFrame
    left_out: pl.DataFrame
    usage: pl.DataFrame
    verdict: str
    difference: Difference
    p_value: float
    also_changed: list[str]


def compare(spec: Spec, store: Store, before: RunFolder, after: RunFolder) -> Compared:
    """Both runs must be graded by today's rules."""
    old, new = Basis(spec, before).truths, Basis(spec, after).truths
    runs = list({run.run_id: run for run in (before, after)}.values())
    alike = set(query(store, _ALIKE, [before.run_id, after.run_id], runs=runs)["scenario_id"])
    if not (shared := [name for name in old if name in alike and old[name] == new.get(name)]):
        raise InputError(
            f'"{before.run_id}" and "{after.run_id}" share no version of any scenario. Rehearse both on the same ones.'
        )
    left_out = [
        (name, "changed between the runs" if name in old and name in new else f"only in {run.run_id}")
        for name in sorted({*old, *new} - set(shared))
        for run in [before if name in old else after]
    ]
    sides = _side(store, before, "before").join(_side(store, after, "after"), on="scenario_id")
    sides = sides.filter(pl.col("scenario_id").is_in(shared))
    # The two extremes: every undecided conversation went against the later run, or for it.
    worst = _counts(sides, "before", hopeful=True), _counts(sides, "after", hopeful=False)
    best = _counts(sides, "before", hopeful=False), _counts(sides, "after", hopeful=True)
    (least, p_least), (most, p_most) = rate_difference(*worst), rate_difference(*best)
    p = max(p_least, p_most) if least.mean * most.mean > 0 else 1.0
    then, now = _surroundings(before), _surroundings(after)
    return Compared(
        before=before.run_id,
        after=after.run_id,
        frame=_changes(sides, worst, best),
        left_out=pl.DataFrame(left_out, {"scenario_id": pl.String, "why": pl.String}, orient="row"),
        usage=pl.DataFrame([_usage(sides, measure) for measure in _MEASURES], _USAGE),
        verdict="within_noise" if p >= 1 - CONFIDENCE else "better" if least.mean > 0 else "worse",
        difference=Difference(rate_difference(best[0], worst[1])[0].mean, least.low, most.high),
        p_value=p,
        also_changed=[part for part in then if then[part] != now[part]],
    )


def _surroundings(run: RunFolder) -> dict[str, object]:
    """What, beside the agent and the scenarios, can make two runs differ."""
    hashes, settings = (json.loads(run.info[name]) for name in ("hashes", "settings"))
    return {part: hashes[part] for part in ("caller", "tools", "records", "procedure")} | {
        "knowledge": settings.get("details", {}).get("knowledge"),
        "clock": settings["clock"],
        "judge": run.read(GRADINGS)["judge"][0],
    }


def _side(store: Store, run: RunFolder, side: str) -> pl.DataFrame:
    rows = scenario_results(store, run).join(query(store, _SPENT, runs=[run]), on="scenario_id", how="left")
    return rows.select("scenario_id", pl.col("critical", *_COUNTS, *_MEASURES).name.suffix(f"_{side}"))


def _counts(sides: pl.DataFrame, side: str, *, hopeful: bool) -> list[Counts]:
    of = sides[f"conversations_{side}"]
    return list(map(Counts, of - sides[f"failed_{side}"] if hopeful else sides[f"passed_{side}"], of, strict=True))


_Extreme = tuple[list[Counts], list[Counts]]


def _changes(sides: pl.DataFrame, worst: _Extreme, best: _Extreme) -> pl.DataFrame:
    def p_value(row: int) -> float:
        pairs = [(old[row], new[row]) for old, new in (worst, best)]
        rises = [new.passed / new.of - old.passed / old.of for old, new in pairs]
        return max(exact_p([old], [new]) for old, new in pairs) if rises[0] * rises[1] > 0 else 1.0

    real = pl.col("beyond_noise")
    (all_before, failed_before, mixed_before), (all_after, failed_after, mixed_after) = (
        (
            pl.col(f"passed_{side}") == pl.col(f"conversations_{side}"),
            pl.col(f"failed_{side}") > 0,
            (pl.col(f"passed_{side}") > 0) & (pl.col(f"failed_{side}") > 0),
        )
        for side in ("before", "after")
    )
    change = pl.coalesce(
        pl.when(condition).then(pl.lit(name))
        for name, condition in {
            "newly_failing": all_before & failed_after & (real | ~mixed_after),
            "fixed": failed_before & all_after & real,
            "flaky": mixed_before | mixed_after,
            "newly_passing": failed_before & all_after,
            "still_failing": failed_before & failed_after,
            "still_passing": all_before & all_after,
            "undecided": pl.lit(True),
        }.items()
    )
    standing = pl.Series("beyond_noise", beyond_noise([p_value(row) for row in range(sides.height)]))
    counts = (f"{name}_{side}" for side in ("before", "after") for name in _COUNTS)
    rows = sides.with_columns(standing).select(
        "scenario_id", change.alias("change"), "beyond_noise", pl.col("critical_after").alias("critical"), *counts
    )
    return rows.sort(pl.col("change").cast(pl.Enum(CHANGES)), ~pl.col("critical"), "scenario_id")


def _usage(sides: pl.DataFrame, measure: str) -> dict[str, Any]:
    """Over the scenarios in which both runs have the measure. An unknown cost stays null."""
    known = sides.select(before=f"{measure}_before", after=f"{measure}_after").drop_nulls()
    changes = known["after"] - known["before"]
    low, high = paired_interval(changes.to_list()) or (None, None)
    means = known.mean().row(0, named=True)
    return {"measure": measure, "scenarios": known.height, **means, "change": changes.mean(), "low": low, "high": high}
