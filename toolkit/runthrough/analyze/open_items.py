"""What stands between a run and a sign-off."""

import json
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import polars as pl

from runthrough.analyze.coverage import can_probe, rule_coverage, tool_coverage
from runthrough.analyze.stale import stale
from runthrough.analyze.summary import scenario_results, summarize
from runthrough.errors import InputError
from runthrough.rehearse.tools import load_tools
from runthrough.spec.folder import Spec
from runthrough.spec.versions import Versions
from runthrough.store.draft_tables import unfinished_stage
from runthrough.store.folders import RunFolder, Store
from runthrough.store.run_tables import PLAN


class Item(NamedTuple):
    """`subject` is the id or name of the thing that it is `about`. It arose in `conversations`, out `of` some."""

    kind: str
    about: str | None = None
    subject: str | None = None
    conversations: int | None = None
    of: int | None = None


_COLUMNS = {"kind": pl.String, "about": pl.String, "subject": pl.String, "conversations": pl.Int64, "of": pl.Int64}


def open_items(
    spec: Spec, store: Store, run: RunFolder, probes: Sequence[RunFolder], found: Sequence[Item] = ()
) -> pl.DataFrame:
    """A row for each open item and subject. `found` are those that only testing the suite itself can show."""
    items = [*_of_run(spec, store, run), *_of_rules(spec, store, run, probes), *found]
    if run.info["origin"] == "rehearsal":
        items += [*_of_scenarios(store, run), *_of_changes(spec, run), *_of_probes(run, probes)]
        items += [*_of_live_tools(spec, store, run), *_of_production(store), *_of_versions(spec, run)]
        items += [Item("unfinished")] * bool(unfinished_stage(store))
    return pl.DataFrame(items, _COLUMNS, orient="row")


def _of_run(spec: Spec, store: Store, run: RunFolder) -> Iterator[Item]:
    if run.info["careless"]:
        yield Item("careless")
    if not any(rule.hard for rule in spec.rules):
        yield Item("no_rules")
    if not spec.config.procedure:
        yield Item("no_procedure")
    if run.info["origin"] == "production":
        if (summary := summarize(store, run)).partial:
            yield Item("partial", conversations=summary.partial, of=summary.conversations)
        if json.loads(run.info["settings"] or "{}").get("left_out"):
            yield Item("left_out")


def _of_rules(spec: Spec, store: Store, run: RunFolder, probes: Sequence[RunFolder]) -> Iterator[Item]:
    yield from (Item("draft", "rule", rule.id) for rule in spec.rules if rule.state == "awaiting_review")
    probed = any(map(can_probe, probes))
    hard = rule_coverage(store, run, probes).filter(pl.col("evidence") != "reported")
    rows = hard.select("rule_id", pl.col("severity") == "critical", "checked", "broken", "unknown", "evidence")
    for rule, critical, checked, broken, unknown, evidence in rows.iter_rows():
        prefix = "critical_" if critical else ""
        if broken:
            yield Item(f"{prefix}broken", "rule", rule, broken, checked)
        if unknown:
            yield Item(f"{prefix}unknown", "rule", rule, unknown, checked + unknown)
        elif not checked:
            yield Item(f"{prefix}not_checked", "rule", rule)
        if probed and checked and not broken and evidence != "caught":
            yield Item("not_shown_caught", "rule", rule)


def _of_scenarios(store: Store, run: RunFolder) -> Iterator[Item]:
    for row in scenario_results(store, run).filter(pl.col("outcome") != "passed").iter_rows(named=True):
        for outcome in filter(row.get, ("failed", "incomplete", "ungraded")):
            kind = "critical_failed" if outcome == "failed" and row["critical"] else outcome
            yield Item(kind, "scenario", row["scenario_id"], row[outcome], row["conversations"])


def _of_changes(spec: Spec, run: RunFolder) -> Iterator[Item]:
    for part, change, scenario in stale(spec, run).iter_rows():
        if scenario is None:
            yield Item("stale" if change == "changed" else change, "part", part)
        else:
            yield Item(change if change == "not_played" else f"scenario_{change}", "scenario", scenario)


def _of_versions(spec: Spec, run: RunFolder) -> Iterator[Item]:
    versions, played = Versions(spec), dict(run.read(PLAN, "scenario_id", "version").iter_rows())
    for latest in (own[-1] for name in versions.moves if (own := versions.of(name))):
        if latest.state == "awaiting_review":
            yield Item("awaiting_review", "scenario", latest.id)
        if latest.state != "archived" and latest.number > played.get(latest.id, latest.number):
            yield Item("newer_draft", "scenario", latest.id)


def _of_probes(run: RunFolder, probes: Sequence[RunFolder]) -> Iterator[Item]:
    usable = list(filter(can_probe, probes))
    if not usable:
        yield Item("noop_probe" if {probe.info["agent"] for probe in probes} == {"noop"} else "no_probe")
    ours = json.loads(run.info["hashes"])
    for probe in usable:
        theirs = json.loads(probe.info["hashes"])
        if any(theirs[part] != ours[part] for part in ("tools", "records")):
            yield Item("stale_probe", "run", probe.run_id)


def _of_live_tools(spec: Spec, store: Store, run: RunFolder) -> Iterator[Item]:
    try:
        live = {name for name, tool in load_tools(spec).items() if tool.live}
    except InputError:
        live = set()  # `stale` reports that the tools cannot be loaded
    offered = json.loads(run.info["tools"] or "[]")
    for tool, calls, successful in tool_coverage(spec, store, run).iter_rows():
        # Only the agent's own code can have answered a tool that the project does not have.
        if (calls and tool in live) or (successful and tool not in offered):
            yield Item("live", "tool", tool)


def _of_production(store: Store) -> Iterator[Item]:
    for other in store.runs():
        if other.info["origin"] == "production" and (summary := summarize(store, other)).broke_hard_rule:
            yield Item("production", "run", other.run_id, summary.broke_hard_rule, summary.conversations)
