"""What a resumed run has still to play."""

from typing import NamedTuple

import polars as pl

from runthrough.rehearse.conversation import NO_SUCH_TOOL
from runthrough.rehearse.tools import Toolbox
from runthrough.store.folders import RunFolder
from runthrough.store.grade_tables import RESULTS, SCORES
from runthrough.store.run_tables import CONVERSATIONS, EVENTS, PLAN, REPLACED

_NOT_THE_AGENTS_DOING = ["provider_error", "budget", "cancelled"]


class Slot(NamedTuple):
    """A conversation to play. `replaces` is an earlier attempt at it."""

    scenario_id: str
    trial: int
    replaces: str | None = None


def slots_left(run: RunFolder, toolbox: Toolbox) -> tuple[list[Slot], int]:
    """What never finished, and how many cut-off conversations stand because a new attempt could hide something.

    An attempt in which the agent acted is played again only if the latest grading saw it and found no rule broken,
    and it called nothing that may have had a real effect.
    """
    conversations = run.read(CONVERSATIONS).join(run.read(REPLACED), on="conversation_id", how="anti")
    cut = set(conversations.filter(pl.col("failure_kind").is_in(_NOT_THE_AGENTS_DOING))["conversation_id"])
    acted, real = set[str](), set[str]()
    mocks = [name for name, tool in toolbox.items() if not tool.live]
    for part in run.parts() if cut else []:
        events = part.read(EVENTS).filter(
            pl.col("conversation_id").is_in(cut), pl.col("kind") != "caller", pl.col("history").is_null()
        )
        acted.update(events["conversation_id"])
        made_up = pl.col("error").str.starts_with(NO_SUCH_TOOL).fill_null(False)
        real.update(events.filter(~pl.col("tool").is_in(mocks), ~made_up)["conversation_id"])
    graded = set(run.read(RESULTS).filter(outcome="incomplete")["conversation_id"])
    broke = set(run.read(SCORES).filter(kind="rule", verdict="broken")["conversation_id"])
    again = cut - (acted - graded) - broke - real
    plan = run.read(PLAN).join(conversations, on=["scenario_id", "trial"], how="left", maintain_order="left")
    slots = [Slot(*row) for row in plan.select("scenario_id", "trial", "conversation_id").iter_rows()]
    return [slot for slot in slots if slot.replaces is None or slot.replaces in again], len(cut - again)
