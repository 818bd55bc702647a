"""Generating scenarios: calibrate, write and validate each, see which rules they put in play, and check the whole."""

from collections.abc import Collection, Iterator
from dataclasses import dataclass

import polars as pl

from runthrough.author.briefing import Briefing
from runthrough.author.generate.boundaries import boundary_variants
from runthrough.author.generate.calibration import calibrate
from runthrough.author.generate.in_play import in_play
from runthrough.author.generate.plan import Aim, plan, ranked
from runthrough.author.generate.writing import ScenarioForm, Writer, Written
from runthrough.author.proposing import Proposer
from runthrough.errors import InputError
from runthrough.spec.edit import Item, add_items
from runthrough.spec.files import write_text
from runthrough.spec.folder import Spec
from runthrough.store.draft_tables import DRAFTS, GENERATIONS, log
from runthrough.store.folders import Store
from runthrough.verify.lint import lint
from runthrough.verify.wiring import check_rules, check_scenarios

MAX_SCENARIOS = 1000
Landed = tuple[Item, Written | None]
"""A row of `drafts`, and its scenario if it was kept."""


@dataclass(frozen=True)
class Generation:
    """`frame` has a row for each scenario tried, and `calibration` for each check of the simulator.

    `note` says what holds the suite at its `stage`. `unplayed` are the rules that no scenario puts in play.
    """

    frame: pl.DataFrame
    calibration: pl.DataFrame
    stage: str
    note: str | None
    unplayed: list[str]
    model: str | None
    cost: float | None


def generate(spec: Spec, store: Store, proposer: Proposer | None, *, n: int, caught: Collection[str]) -> Generation:
    """Add up to `n` validated scenarios. `caught` are the rules that a careless agent has been shown to break."""
    if not 1 <= n <= MAX_SCENARIOS:
        raise InputError(f"n cannot be {n}. Give a number of scenarios from 1 to {MAX_SCENARIOS:,}.")
    check_rules(spec, production=False)
    check_scenarios(spec)
    briefing, before = Briefing(spec), in_play(spec, store)
    if proposer:
        if not (aims := plan(briefing, n, before | set(caught), caught)):
            raise InputError("there is nothing to aim a scenario at. Add tools (runthrough scan) or rules (draft).")
        batches = _by_model(briefing, proposer, aims)
    elif any(scenario.reference for scenario in spec.scenarios):
        batches = _by_code(spec, n, before, caught)
    else:
        raise InputError(
            "with no model, generate varies scenarios that have a reference, and there is none. "
            "Write one in scenarios.yaml, or name a model with --model."
        )
    tried: list[Item] = []

    def reach(stage: str, note: str | None = None) -> tuple[str, str | None]:
        log(store, GENERATIONS, [{"stage": stage, "kept": sum(row["status"] == "kept" for row in tried), "note": note}])
        return stage, note

    calibration, after = log(store, DRAFTS, calibrate(briefing, proposer)), before
    fault = next(calibration.filter(status="refused").iter_rows(named=True), None)
    if fault:
        reached = reach("calibrating", f"It could not be shown that {fault['about']}: {fault['reason']}")
    else:
        reach("calibrating")
        for batch in batches:
            tried += _land(spec, store, batch)
            if any(written for _, written in batch):
                reach("scenarios landed")
        after = in_play(spec := Spec(spec.root), store)
        reach("rules landed")
        reach("being checked")
        errors = lint(spec).filter(level="error").select(pl.format("{}: {}", "where", "message")).to_series()
        problem = errors[0] if len(errors) else None if spec.scenarios else "The suite has no scenarios."
        reached = reach("being checked", problem) if problem else reach("final")
    columns = dict.fromkeys(("id", "about", "status", "reason"), pl.String)
    unplayed = [rule.id for rule in spec.rules if rule.id not in after]
    model, cost = (proposer.model, proposer.door.cost) if proposer else (None, 0.0)
    return Generation(pl.DataFrame(tried, columns), calibration.select(*columns), *reached, unplayed, model, cost)


def _by_model(briefing: Briefing, proposer: Proposer, aims: list[Aim]) -> Iterator[list[Landed]]:
    writer = Writer(briefing)
    for batch in proposer.propose("Generating", aims, writer.ask, ScenarioForm, writer.verify, briefing.choices):
        yield [
            (
                {"about": str(each.subject), "status": each.status, "reason": each.reason}
                | {"model": proposer.model, "requests": each.requests},
                each.kept,
            )
            for each in batch
        ]


def _by_code(spec: Spec, n: int, played: Collection[str], caught: Collection[str]) -> Iterator[list[Landed]]:
    for about, written, reason in boundary_variants(spec, ranked(spec.rules, played, caught)):
        yield [({"about": about, "status": "kept" if written else "refused", "reason": reason}, written)]
        if not (n := n - bool(written)):
            return


def _land(spec: Spec, store: Store, batch: list[Landed]) -> list[Item]:
    kept = [written for _, written in batch if written]
    for path, text in (file for written in kept for file in written.files.items()):
        write_text(spec.root / path, text)
    add_items(spec.root, {"scenarios": [written.definition for written in kept]}, own_file="generated")
    rows = [
        row
        | {"kind": "scenario", "evidence": written.evidence if written else {}}
        | ({"id": written.definition["id"], "definition": written.definition} if written else {})
        for row, written in batch
    ]
    log(store, DRAFTS, rows)
    return rows
