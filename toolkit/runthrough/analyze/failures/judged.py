"""What a judge finds where no rule looks. It runs only for a model that the user named for production text."""

import copy
from collections.abc import Sequence

import polars as pl

from runthrough.analyze.failures.conversations import ID
from runthrough.analyze.failures.occurrences import by_part
from runthrough.analyze.failures.titles import QUESTIONS
from runthrough.conditions.sandbox import connect
from runthrough.grade.batch import Batch
from runthrough.grade.judging import Judging
from runthrough.grade.questions import Decider
from runthrough.grade.rules import CompiledRules
from runthrough.llm.door import Door
from runthrough.progress import notice
from runthrough.spec.folder import Spec
from runthrough.spec.rules import Rule
from runthrough.store.failure_tables import OCCURRENCES, put
from runthrough.store.folders import Folder, RunFolder, Store

_NOTHING_LEFT_OUT = pl.DataFrame(schema={"scenario_id": pl.String, "position": pl.UInt32})


def ask_judge(spec: Spec, store: Store, runs: Sequence[RunFolder], model: str, budget: float | None) -> None:
    """Put `QUESTIONS` about each conversation to the model, and keep what it finds. It is paid for each only once."""
    door = Door(spec.config.models, budget)
    door.preflight(model)
    judge = Judging(spec, store, model, door)
    if unsettled := sum(_ask(spec, run, judge) for run in runs):
        notice(f"The judge left {unsettled:,} questions unsettled, so there may be more failures than are shown.")


def _ask(spec: Spec, run: RunFolder, judge: Decider) -> int:
    asking = copy.copy(spec)
    asking.rules = [
        Rule.model_validate(
            {
                "id": name,
                "text": asked.title,
                "source": {"asked": asked.title},
                "judge": {"fails_when": asked.fails_when},
            }
        )
        for name, asked in QUESTIONS.items()
    ]
    compiled, unsettled = CompiledRules(asking, production=True), []

    def find(part: Folder) -> pl.DataFrame:
        with connect(spec.config.timezone) as connection:
            batch = Batch(connection, spec.config, run.info, [part])
            checks = compiled.check(batch, judge, _NOTHING_LEFT_OUT)
        unsettled.append(checks["held"].null_count())
        name = pl.lit(pl.Series(list(QUESTIONS))).gather("position")
        return checks.filter(~pl.col("held")).select(
            pl.lit(batch.conversations[ID]).gather("c").alias(ID),
            "seq",
            kind=pl.lit("judged"),
            what=name,
            origin_seq="seq",
            fault=name.replace_strict({name: asked.fault for name, asked in QUESTIONS.items()}),
        )

    put(run.path / "occurrences" / "judged.parquet", OCCURRENCES, by_part(run, find))
    return sum(unsettled)
