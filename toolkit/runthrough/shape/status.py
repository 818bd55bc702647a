"""What is stale in the runs that speak for the project, and what redoing it would cost."""

import json

from runthrough.store.folders import RunFolder, Store


def current_runs(store: Store) -> list[RunFolder]:
    """Every import, and the latest rehearsal of each agent on each suite. Earlier ones are history."""
    return list({_kind(run): run for run in store.runs()}.values())


def _kind(run: RunFolder) -> tuple[object, ...]:
    if run.info["origin"] == "production":
        return (run.run_id,)
    chosen = json.dumps(json.loads(run.info["settings"]).get("chosen"))
    return (*(run.info[key] for key in ("agent", "suite", "careless", "without_policy", "without_rule")), chosen)
