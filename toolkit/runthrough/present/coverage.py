"""A run's coverage, as it shows itself."""

from dataclasses import dataclass

import polars as pl

lazy from runthrough.present.charts import Chart, coverage_chart
lazy from runthrough.present.display import render


@dataclass(frozen=True)
class RuleCoverage:
    """`frame` has a row for each rule, and `texts` each rule in plain words, by its id."""

    run_id: str
    frame: pl.DataFrame
    notes: list[str]
    texts: dict[str, str]


@dataclass(frozen=True)
class Coverage(RuleCoverage):
    """Beside the rules' part, `tools` has a row for each tool, and `procedure` for each sentence."""

    tools: pl.DataFrame
    procedure: pl.DataFrame

    @property
    def tools_never_called(self) -> list[str]:
        return self.tools.filter(calls=0)["tool"].to_list()

    @property
    def sentences_without_rule(self) -> pl.DataFrame:
        return self.procedure.filter(status="no_rule").select("file", "line", "sentence")

    def chart(self) -> Chart:
        """An altair chart of each rule's conversations by verdict, with its evidence."""
        return coverage_chart(self.frame)

    def _repr_html_(self) -> str:
        rules = [row | {"text": self.texts[row["rule_id"]]} for row in self.frame.iter_rows(named=True)]
        return render("coverage", coverage=self, rules=rules)._repr_html_()
