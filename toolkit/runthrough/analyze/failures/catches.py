"""Which rules catch a failure that was found without one."""

import json
import re
from typing import Any

import polars as pl

from runthrough.store.failure_tables import KINDS


def catches(occurrences: pl.DataFrame, rules: dict[str, dict[str, Any]]) -> pl.DataFrame:
    """Each such occurrence's number `n`, with each `rule` that catches it. `c` numbers the conversations.

    A hard rule catches it if it was drafted for it, or broke at the same event and looks at such things. A call that
    lacked a confirmation and also timed out does not mean that some rule watches for time-outs.
    """
    pairs = [
        (kind, name)
        for name, rule in rules.items()
        for kind in KINDS
        if rule["hard"] and _looks_at(kind, json.loads(rule["definition"]))
    ]
    able = pl.LazyFrame(pairs, {"kind": pl.Categorical, "rule": pl.Categorical}, orient="row")
    broken = occurrences.lazy().filter(kind="rule").select("c", "seq", rule="what")
    found = occurrences.lazy().filter(pl.col("kind") != "rule").select("n", "failure_id", "kind", "c", "seq")
    at_event = found.join(broken, on=["c", "seq"]).join(able, on=["kind", "rule"])
    drafted = found.with_columns(rule="failure_id").join(broken, on=["c", "rule"], how="semi")
    return pl.concat([each.select("n", "rule") for each in (at_event, drafted)]).collect()


def _looks_at(kind: str, rule: dict[str, Any]) -> bool:
    bindings = rule.get("with", {}).values()
    own = set(rule.get("tool", ["agent"]))

    def binds(*how: str) -> set[str]:
        return {target for binding in bindings for key in how for target in binding.get(key, ())}

    match kind:
        case "tool_error":
            return bool(re.search(r"\berror\b", rule.get("must", "")) or own & binds("next"))
        case "loop":
            return bool(own & binds("count", "all", "last"))
        case "false_claim":
            return rule.get("each") == "message" and bool(binds("count", "all", "last") - {"caller", "agent"})
    return False
