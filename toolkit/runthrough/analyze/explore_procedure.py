"""What stands behind each sentence of the procedure."""

import polars as pl

STANDINGS = pl.Enum(
    [
        "no_rule",
        "broken",
        "not_checked",
        "partly_checked",
        "not_shown_caught",
        "reported",
        "injected",
        "caught",
        "waived",
    ]
)
"""From the least reassuring. A waived sentence has no rule, so it is never compared with the others."""


def rule_standings(coverage: pl.DataFrame) -> pl.DataFrame:
    """`rule_coverage` with a `standing`. Evidence counts only for a rule that the run kept wherever it applied."""
    status = pl.col("status").str.replace(" ", "_")
    return coverage.with_columns(standing=pl.when(status == "kept").then("evidence").otherwise(status).cast(STANDINGS))


def sentence_standings(procedure: pl.DataFrame, rules: pl.DataFrame) -> pl.DataFrame:
    """`procedure_coverage` with a `standing`: that of the sentence's weakest rule.

    A rule that `rules` lacks is not checked. A sentence of which only a part is quoted is at best partly checked.
    """
    ranks = {name: rank for rank, name in enumerate(STANDINGS.categories)}
    known = dict(rules.select("rule_id", "standing").iter_rows())

    def standing(status: str, rule_ids: list[str], unquoted: str | None) -> str:
        own = [known.get(name, "not_checked") for name in rule_ids] + ["partly_checked"] * bool(unquoted)
        return str(min(own, key=ranks.__getitem__, default=status))

    rows = procedure.select("status", "rule_ids", "unquoted").iter_rows()
    return procedure.with_columns(pl.Series("standing", [standing(*row) for row in rows], STANDINGS))
