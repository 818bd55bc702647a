"""Whether the gaps that were kept as regression scenarios are closed."""

import polars as pl

from runthrough.analyze.stale import stale
from runthrough.analyze.summary import scenario_results
from runthrough.spec.folder import Spec
from runthrough.store.folders import RunFolder, Store

TAG = "fix:"
"""A scenario tagged `fix:ID` keeps that gap."""

_COLUMNS = dict.fromkeys(("fix_id", "scenario_id", "status", "run_id", "why"), pl.String) | dict.fromkeys(
    ("passed", "conversations"), pl.Int64
)


def kept(spec: Spec) -> list[tuple[str, str]]:
    """Each kept fix with its scenario."""
    return [(tag.removeprefix(TAG), each.id) for each in spec.scenarios for tag in each.tags if tag.startswith(TAG)]


def gaps(spec: Spec, store: Store, run: RunFolder) -> pl.DataFrame:
    """A row for each kept gap. It is `closed` only if its scenario passed every time, and nothing has changed since.

    Else it is `open`, `undecided` (incomplete or ungraded), `stale` or `not_played` in this run.
    """
    rows = []
    if pairs := kept(spec):
        results = {row["scenario_id"]: row for row in scenario_results(store, run).iter_rows(named=True)}
        changed = set(stale(spec, run)["scenario_id"])
        for fix_id, name in pairs:
            result = results.get(name, {"outcome": None})
            passed = "stale" if changed & {None, name} else "closed"
            status = {None: "not_played", "failed": "open", "passed": passed}.get(result["outcome"], "undecided")
            rows.append(result | {"fix_id": fix_id, "scenario_id": name, "status": status, "run_id": run.run_id})
    return pl.DataFrame(rows, _COLUMNS)
