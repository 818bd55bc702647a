"""A shrunk failure, as it shows itself."""

from collections.abc import Iterator
from functools import cached_property

import polars as pl

from runthrough.present.page import Page
from runthrough.present.words import count
from runthrough.verify.shrink import Shrinking


class Shrunk(Page, Shrinking):
    @cached_property
    def frame(self) -> pl.DataFrame:  # type: ignore[override]
        about = {"scenario_id": self.scenario["id"], "rule_id": self.rule_id, "minimal": self.minimal}
        return pl.DataFrame(
            about | {"piece": piece, "before": before, "after": after} for piece, (before, after) in self.sizes.items()
        )

    def parts(self) -> Iterator[str | pl.DataFrame]:
        yield (
            f'Cut "{self.origin}" down in {count(self.plays, "conversation")}. It still breaks {self.rule_id}. '
            + ("No single piece more could go." if self.minimal else "The budget ran out, so it may go smaller.")
        )
        yield self.frame.select("piece", "before", "after")
        start = ", starting at the turn on which the rule broke" if "history" in self.scenario else ""
        yield f'Added the draft scenario "{self.scenario["id"]}" to {self.file}{start}.'
        if any("judge" in item for item in self.scenario.get("expect", ())):
            yield "Its expectation needs a judge, since no part of a reference fits it. Read it, and write your own."
