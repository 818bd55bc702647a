"""Whether the suite replays each failure. The scenario files decide that, so deleting a replay shows at once."""

import polars as pl

from runthrough.spec.folder import Spec
from runthrough.spec.hashes import digest
from runthrough.store.failure_tables import REPLAYS, project_file, put
from runthrough.store.folders import Store


def replayed(spec: Spec) -> dict[str, str]:
    """For each failure that a scenario's provenance names, that scenario."""
    origins = ((each.provenance, each.id) for each in reversed(spec.scenarios))
    return {
        str(origin["failure"]): name for origin, name in origins if isinstance(origin, dict) and "failure" in origin
    }


def replay_status(spec: Spec, store: Store, failure_ids: list[str]) -> pl.DataFrame:
    scenarios = replayed(spec)
    attempts = {row[0]: row[1:] for row in _attempts(spec, store).drop("rules_hash").iter_rows()}
    rows = [
        ("replayed", None, scenarios[name])
        if name in scenarios
        else (*attempts.get(name, ("not_in_suite", None)), None)
        for name in failure_ids
    ]
    return pl.DataFrame(rows, dict.fromkeys(("replay", "reason", "scenario_id"), pl.String), orient="row")


def note_attempts(spec: Spec, store: Store, tried: list[str], unshipped: dict[str, tuple[str, str]]) -> None:
    """Keep the status and reason of those failures `tried` that gave no scenario."""
    new = REPLAYS.frame(
        {"failure_id": name, "replay": status, "reason": reason, "rules_hash": digest(spec.rules)}
        for name, (status, reason) in unshipped.items()
    )
    others = _attempts(spec, store).filter(~pl.col("failure_id").is_in(pl.Series(tried, dtype=pl.String).implode()))
    put(project_file(store, REPLAYS), REPLAYS, pl.concat([others, new]))


def _attempts(spec: Spec, store: Store) -> pl.DataFrame:
    file = project_file(store, REPLAYS)
    return (
        pl.read_parquet(file, glob=False).filter(rules_hash=digest(spec.rules)) if file.is_file() else REPLAYS.frame()
    )
