"""How much of the knowledge the planted questions touch."""

from dataclasses import dataclass

import polars as pl

from runthrough.spec.folder import Spec
from runthrough.spec.passages import passages

_PLANTED = pl.Schema({"scenario_id": pl.String, "number": pl.Int64, "question": pl.String, "passage": pl.String})


@dataclass(frozen=True)
class KnowledgeCoverage:
    """`documents` has a row for each: `document_id`, `title`, `passages`, those `touched`, and its `questions`.

    `unplaced` are the questions that name no passage, or one that is not there.
    """

    questions: int
    documents: pl.DataFrame
    unplaced: pl.DataFrame

    @property
    def never_tested(self) -> pl.DataFrame:
        return self.documents.filter(questions=0).select("document_id", "title", "passages")

    def __str__(self) -> str:
        touched, total = (self.documents[name].sum() for name in ("touched", "passages"))
        asked = "1 planted question touches" if self.questions == 1 else f"{self.questions:,} planted questions touch"
        return (
            f"{asked} {touched:,} of {total:,} passages. "
            f"Documents never tested: {self.never_tested.height:,} of {self.documents.height:,}."
        )


def knowledge_coverage(spec: Spec) -> KnowledgeCoverage:
    """A question that names a whole document of several passages tests the document, but no one passage of it."""
    rows = [
        (scenario.id, number, planted.question, name)
        for scenario in spec.scenarios
        if not scenario.calibration
        for number, planted in enumerate(scenario.questions, 1)
        for name in list[str | None](planted.passage) or [None]
    ]
    planted = pl.DataFrame(rows, schema=_PLANTED, orient="row")
    every = passages(spec)
    alone = pl.when(pl.len().over("document_id") == 1).then("passage_id")
    names = pl.concat(
        [
            every.select("document_id", "passage_id", passage="passage_id"),
            every.select("document_id", passage_id=alone, passage="document_id").unique(),
        ]
    )
    tested = planted.join(names, on="passage").group_by("document_id")
    counts = tested.agg(
        touched=pl.col("passage_id").drop_nulls().n_unique(), questions=pl.struct("scenario_id", "number").n_unique()
    )
    documents = every.group_by("document_id", "title", maintain_order=True).len("passages")
    return KnowledgeCoverage(
        planted.select("scenario_id", "number").unique().height,
        documents.join(counts, on="document_id", how="left", maintain_order="left").fill_null(0),
        planted.join(names, on="passage", how="anti"),
    )
