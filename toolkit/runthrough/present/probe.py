"""A probe, as it shows itself."""

from collections.abc import Iterator

import polars as pl

from runthrough.analyze import injected
from runthrough.present.page import Page
from runthrough.present.words import count, some
from runthrough.store.folders import RunFolder, Store

_GAPS = {
    "never broken": "Never broken, so they may be vacuous. Read each condition",
    "not tried": "Not tried, since no conversation kept them. Add a scenario that puts each in play",
    "needs a judge": "Not tried in full, since a probe calls no judge",
    "changed since": "Changed or added since this probe. Probe again",
}


class Probe(Page):
    """`frame` has a row for each rule, `blind` for each blind mistake, and `holes` for each kind not noticed."""

    def __init__(self, store: Store, folder: RunFolder) -> None:
        self.run_id = folder.run_id
        self.frame, self.blind = injected.probed_rules(store, folder), injected.blind_mistakes(store, folder)
        self.holes = injected.holes(self.blind)

    def parts(self) -> Iterator[str | pl.DataFrame]:
        hard = self.frame.filter(pl.col("evidence") != "reported")
        yield (
            f'Probe "{self.run_id}": an injected mistake broke {hard.filter(evidence="injected").height} of '
            f"{count(hard.height, 'hard rule')} and failed its conversation.\n"
            "That shows that their checks work, and not that the scenarios would tempt an agent."
        )
        if self.frame.height:
            yield self.frame.select("rule_id", "status", "evidence", "tried", "scenario_id", "mistake")
        for status, words in _GAPS.items():
            if names := self.frame.filter(status=status)["rule_id"].to_list():
                yield f"{words}: {some(names)}"
        tally = ", ".join(
            f"{n:,} {status}"
            for status in ("noticed", "unnoticed", "undecided", "no effect")
            if (n := self.blind.filter(status=status).height)
        )
        yield f"Writes dropped, doubled or altered with no regard to the rules: {tally or 'none could be tried'}."
        if self.holes.height:
            yield "Holes in the suite. These conversations passed with the mistake: add a rule or an expectation."
            scenarios = pl.Series("scenarios", [some(names, most=3) for names in self.holes["scenarios"].to_list()])
            yield self.holes.select("subject", "kind", "unnoticed", "tried", "example", scenarios)
