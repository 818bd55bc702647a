"""Whether the gaps that were kept as regression scenarios are closed."""

import polars as pl

from runthrough.analyze.stale import stale
from runthrough.analyze.summary import scenario_results
from runthrough.spec.folder import Spec
from runthrough.spec.scenarios import Scenario
from runthrough.store.folders import RunFolder, Store

TAG = "fix:"
"""A scenario tagged `fix:ID` keeps that gap."""
RULE_TAG = "shown-by:"
"""And `shown-by:ID` names each rule that the gap broke."""

COLUMNS = dict.fromkeys(("fix_id", "scenario_id", "status", "run_id", "why"), pl.String) | dict.fromkeys(
    ("passed", "conversations"), pl.Int64
)


def kept(spec: Spec) -> list[tuple[str, str]]:
    """Each kept fix with its scenario."""
    return [(tag.removeprefix(TAG), each.id) for each in spec.scenarios for tag in each.tags if tag.startswith(TAG)]


def gaps(spec: Spec, store: Store, run: RunFolder) -> pl.DataFrame:
    """A row for each kept gap. It is `closed` only if its scenario passed every time, and nothing has changed since.

    Else it is `open`, `undecided` (incomplete, ungraded, or its rule is gone), `stale` or `not_played`.
    """
    rows = []
    if pairs := kept(spec):
        results = {row["scenario_id"]: row for row in scenario_results(store, run).iter_rows(named=True)}
        changed = set(stale(spec, run)["scenario_id"])
        hard = {rule.id for rule in spec.rules if rule.hard}
        unheld = {each.id: _no_longer_held_to(each, hard) for each in spec.scenarios}
        for fix_id, name in pairs:
            result = results.get(name, {"outcome": None})
            passed = "stale" if changed & {None, name} else "closed"
            status = {None: "not_played", "failed": "open", "passed": passed}.get(result["outcome"], "undecided")
            if status == "closed" and (gone := unheld[name]):
                status, result = "undecided", result | {"why": f"it is no longer held to the rule {', '.join(gone)}"}
            rows.append(result | {"fix_id": fix_id, "scenario_id": name, "status": status, "run_id": run.run_id})
    return pl.DataFrame(rows, COLUMNS)


def _no_longer_held_to(scenario: Scenario, hard: set[str]) -> list[str]:
    """Without the rule that showed it, a gap's scenario passes whether or not the gap is closed."""
    held = hard if scenario.rules is None else hard & set(scenario.rules)
    shown_by = (tag.removeprefix(RULE_TAG) for tag in scenario.tags if tag.startswith(RULE_TAG))
    return [name for name in shown_by if name not in held]
