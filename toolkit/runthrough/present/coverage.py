"""A run's coverage, as it shows itself."""

from dataclasses import dataclass

import polars as pl


@dataclass(frozen=True)
class Coverage:
    """`frame` has a row for each rule, `tools` for each tool, and `procedure` for each sentence."""

    run_id: str
    frame: pl.DataFrame
    tools: pl.DataFrame
    procedure: pl.DataFrame
    notes: list[str]

    @property
    def tools_never_called(self) -> list[str]:
        return self.tools.filter(calls=0)["tool"].to_list()

    @property
    def sentences_without_rule(self) -> pl.DataFrame:
        return self.procedure.filter(status="no_rule").select("file", "line", "sentence")
