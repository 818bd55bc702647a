"""Starting a rehearsal, and resuming one. A rehearsal only records: grading comes afterwards."""

import json
import shutil
from dataclasses import asdict, replace
from datetime import UTC, datetime
from typing import Any

import polars as pl

from runthrough.errors import InputError
from runthrough.llm.door import Door
from runthrough.llm.errors import ModelRefused
from runthrough.llm.names import model_name
from runthrough.progress import notice
from runthrough.rehearse.cast import agent_name
from runthrough.rehearse.details import clock_of, details
from runthrough.rehearse.journal import playing, recover
from runthrough.rehearse.lineup import Lineup, as_written
from runthrough.rehearse.model_agent import dropped_tools_warning
from runthrough.rehearse.options import RunOptions
from runthrough.rehearse.rehearsal import Players, Rehearsal
from runthrough.rehearse.resume import Slot, slots_left
from runthrough.rehearse.values import to_json
from runthrough.spec.flows import map_of
from runthrough.spec.folder import Spec
from runthrough.spec.version_files import FROZEN
from runthrough.spec.versions import Versions
from runthrough.store.folders import RunFolder, Store
from runthrough.store.probe_tables import is_injected
from runthrough.store.run_tables import FIXTURES, PLAN, RECORDS, RUNS

__all__ = ["as_planned", "describe", "play_run", "recover", "resume_run", "write_plan"]

MAX_CONVERSATIONS = 5_000_000


def play_run(
    spec: Spec,
    store: Store,
    options: RunOptions,
    *,
    door: Door | None = None,
    lineup: Lineup | None = None,
    players: Players | None = None,
) -> RunFolder:
    """Play each scenario `k` times into a new run. A refusal leaves nothing behind; Ctrl-C keeps what was played.

    Without a `lineup` of versions, it plays `options.scenarios` as the YAML has them.
    """
    options = options.with_defaults(spec.config)
    lineup = _playable(lineup or as_written(spec, options.scenarios), options)
    run_id = store.run_name(options.name, about=agent_name(options.agent or ""))
    now = spec.config.now or datetime.now(UTC).replace(microsecond=0)
    rehearsal = Rehearsal(spec, options, lineup, now, door or Door(spec.config.models, options.budget))
    if players:
        players.check(rehearsal)
    # Trial by trial, so that a run which is stopped early has seen every scenario.
    slots = [Slot(name, trial) for trial in range(1, options.k + 1) for name in rehearsal.scenarios]
    with store.new_run(run_id) as new:
        describe(new, run_id, spec, options, rehearsal, lineup)
    run = store.run(run_id)
    try:
        with playing(run):
            rehearsal.play(run, slots, players)
    except ModelRefused:  # only a first request can show that a key or a model's name is wrong
        shutil.rmtree(run.path)
        raise
    if warning := dropped_tools_warning(run):
        notice(warning)
    return run


def resume_run(
    spec: Spec,
    store: Store,
    run_id: str,
    *,
    agent: str | None = None,
    concurrency: int | None = None,
    budget: float | None = None,
    timeout: float | None = None,
    door: Door | None = None,
    players: Players | None = None,
) -> RunFolder:
    """Play what a run has left, each conversation once. Grade it first: see `slots_left`.

    `agent` is needed only for an address with credentials, which are never stored. `budget` is for this call.
    """
    run = store.run(run_id)
    if run.info["origin"] != "rehearsal":
        raise InputError(f'"{run_id}" is an import of traces, so there is nothing to resume.')
    if is_injected(run):
        raise InputError(f'"{run_id}" is a probe, so there is nothing to resume. Run runthrough probe again.')
    if agent is None and "…" in run.info["agent"]:
        raise InputError(f"the credentials in {run.info['agent']} were not stored. Give the address with --agent.")
    door = door or Door(spec.config.models, budget)
    rehearsal = as_planned(spec, run, door, agent=agent, concurrency=concurrency, timeout=timeout)
    if players:
        players.check(rehearsal)
    with playing(run):
        slots, standing = slots_left(run, rehearsal.toolbox)
        if standing:
            notice(
                f"Not played again: {standing:,} cut-off conversations in which the agent broke a rule, "
                "called a live tool, or did something that has not been graded."
            )
        if slots:
            rehearsal.play(run, slots, players)
    return run


def as_planned(spec: Spec, run: RunFolder, door: Door, **changed: object) -> Rehearsal:
    """The rehearsal that the run began as, with these options changed. Refused if it would not play the same."""
    settings = json.loads(run.info["settings"])
    options = RunOptions(**settings["options"] | {name: value for name, value in changed.items() if value is not None})
    played = {row["scenario_id"]: row for row in run.read(PLAN).filter(trial=1).iter_rows(named=True)}
    lineup = _planned_versions(Versions(spec), played)
    rehearsal = Rehearsal(spec, options, lineup, run.info["now"], door)
    then = json.loads(run.info["hashes"]) | {"clock": settings["clock"]}
    changes = [
        f"the {name}" for name, hash in (rehearsal.hashes | {"clock": clock_of(spec)}).items() if then[name] != hash
    ]
    changes += [f"the scenario {id}" for id in played if id not in rehearsal.scenarios]
    if changes:
        raise InputError(
            f'"{run.run_id}" cannot be resumed, since what it plays has changed: {", ".join(changes[:10])}. '
            "Undo that, or start a new run."
        )
    return rehearsal


def _planned_versions(versions: Versions, plan: dict[str, dict[str, Any]]) -> Lineup:
    """Those of a run's versions that would still play as they did."""
    same = []
    for name, row in plan.items():
        for version in versions.of(name)[row["version"] - 1 : row["version"]]:
            if row["state"] in FROZEN:
                same += [version] * (version.hash == row["version_hash"])
            elif version.scenario.play_hash == row["play_hash"]:
                same.append(replace(version, frozen=None))  # begun as a draft, so in the project's own world
    return Lineup(versions, same)


def _playable(lineup: Lineup, options: RunOptions) -> Lineup:
    chosen = [version for version in lineup.played if version.scenario.reference or options.agent != "reference"]
    if not chosen:
        lacking = "no scenario has a reference" if lineup.played else "there are no scenarios to play"
        raise InputError(f"{lacking}. Add one in scenarios.yaml.")
    if len(chosen) * options.k > MAX_CONVERSATIONS:
        raise InputError(
            f"a run can hold {MAX_CONVERSATIONS:,} conversations, not {len(chosen) * options.k:,}. Lower k."
        )
    return replace(lineup, played=chosen)


def _plays_drafts(lineup: Lineup) -> bool:
    """Whether a draft is played in place of a published version."""
    drafts = (version for version in lineup.played if version.state not in FROZEN)
    return any(lineup.versions.current(version.id) != version for version in drafts)


def describe(
    run: RunFolder,
    run_id: str,
    spec: Spec,
    options: RunOptions,
    rehearsal: Rehearsal,
    lineup: Lineup,
    earlier: RunFolder | None = None,
) -> None:
    """Write what the run plays. It takes the place of the `earlier` generation, if it is a redo."""
    spellings = {rehearsal.name, rehearsal.name.replace("python:agents:", "scripted:")}
    named_careless = not spellings.isdisjoint(map(agent_name, spec.config.careless))
    caller = model_name(options.caller) if options.caller and options.agent != "reference" else None
    stored = asdict(options) | {"agent": rehearsal.name, "scenarios": None}
    members = [member.model_dump() for member in lineup.suite.scenarios] if lineup.suite else []
    settings = {
        "options": stored,
        "clock": clock_of(spec),
        "members": members,
        "newer_drafts": lineup.newer_drafts,
        "chosen": options.scenarios and list(options.scenarios),
        "drafts": _plays_drafts(lineup),
        "details": details(spec, lineup, options),
        "map": map_of(spec, json.loads(earlier.info["settings"]).get("map") if earlier else None),
        "redone_at": earlier and datetime.now(UTC).isoformat(),
    }
    row = {
        "run_id": run_id,
        "origin": "rehearsal",
        "started_at": earlier.info["started_at"] if earlier else datetime.now(UTC),
        "agent": rehearsal.name,
        "careless": options.careless or options.without_policy or bool(options.without_rule) or named_careless,
        "without_policy": options.without_policy,
        "without_rule": options.without_rule,
        "suite": lineup.suite and lineup.suite.name,
        "caller": caller,
        "judge": options.judge and model_name(options.judge),
        "k": options.k,
        "now": rehearsal.stage.now.astimezone(UTC),
        "tools": to_json(rehearsal.toolbox.names),
        "hashes": to_json(rehearsal.hashes),
        "settings": to_json(settings),
    }
    run.write(RUNS, RUNS.frame([row]))
    write_plan(run, run_id, spec, lineup, options.k)


def write_plan(run: RunFolder, run_id: str, spec: Spec, lineup: Lineup, k: int) -> None:
    """The conversations to play, and the worlds that they start in."""
    worlds = {version.id: lineup.versions.fixture(version) for version in lineup.played}
    scenarios = PLAN.frame(
        {
            "run_id": run_id,
            "scenario_id": version.id,
            "play_hash": version.scenario.play_hash,
            "scenario": version.as_played.model_dump_json(by_alias=True, exclude_defaults=True),
            "version": version.number,
            "state": version.state,
            "version_hash": version.hash,
            "fixture": (fixture := worlds[version.id]) and fixture.id,
        }
        for version in lineup.played
    )
    trials = pl.select(trial=pl.int_range(1, k + 1))
    plan = trials.join(scenarios.drop("trial"), how="cross", maintain_order="left_right")
    run.write(PLAN, plan.with_columns(scenario=pl.when(trial=1).then("scenario")))
    records = (
        {"run_id": run_id, "records": name, "key": key, "value": to_json(record)}
        for name, table in spec.seeds.items()
        for key, record in table.items()
    )
    run.write(RECORDS, RECORDS.frame(records))
    if fixtures := {each.id: each for each in worlds.values() if each}.values():
        rows = (
            {"run_id": run_id, "fixture": each.id, "now": each.now.astimezone(UTC)}
            | {"keys": to_json(each.keys), "seeds": to_json(each.seeds)}
            for each in fixtures
        )
        run.write(FIXTURES, FIXTURES.frame(rows))
