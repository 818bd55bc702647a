"""All that a report says about a run, each part worked out when a section first asks for it."""

import json
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

import polars as pl

from runthrough.analyze import coverage, examples, injected
from runthrough.analyze.knowledge import KnowledgeCoverage, knowledge_coverage
from runthrough.analyze.open_items import Item, open_items
from runthrough.analyze.procedure import procedure_coverage
from runthrough.analyze.signoff import Signoff, signoff_status
from runthrough.analyze.statistics_of_runs import rule_bounds
from runthrough.analyze.summary import summarize
from runthrough.errors import InputError
from runthrough.grade.basis import Basis
from runthrough.present.page import at_most
from runthrough.present.words import suite_lines
from runthrough.spec.fixtures import with_scenarios
from runthrough.spec.folder import Spec
from runthrough.spec.scenarios import Scenario
from runthrough.store.folders import RunFolder, Store
from runthrough.store.grade_tables import GRADINGS
from runthrough.store.probe_tables import is_injected
from runthrough.verify.quotes import wrong_quotes
from runthrough.verify.trials import noop_outcomes


class Facts:
    def __init__(self, spec: Spec, store: Store, run: RunFolder, probes: Sequence[RunFolder]) -> None:
        self.spec, self.store, self.run, self.probes = spec, store, run, probes
        self.production = run.info["origin"] == "production"
        self.summary = summarize(store, run)
        self.grading = run.read(GRADINGS).row(0, named=True)
        self.probed = [summarize(store, probe) for probe in probes if coverage.can_probe(probe)]
        self.imports = [each.run_id for each in store.runs() if each.info["origin"] == "production"]

    @cached_property
    def rules(self) -> pl.DataFrame:
        """`rule_coverage` with each rule's `text`, numbered with those that need attention first."""
        written = pl.DataFrame(
            [(rule.id, rule.text) for rule in self.spec.rules], {"rule_id": pl.String, "text": pl.String}, orient="row"
        )
        status, broken = pl.col("status"), pl.col("broken") > 0
        order = [pl.col("evidence") == "reported", ~broken, ~(broken & (pl.col("severity") == "critical"))]
        return (
            coverage.rule_coverage(self.store, self.run, self.probes)
            .join(written, on="rule_id", maintain_order="left")
            .sort(*order, status != "not checked", status == "kept", maintain_order=True)
            .with_row_index("number", 1)
        )

    @cached_property
    def scenarios(self) -> dict[str, Scenario]:
        """Those that the run played, as it was graded by them."""
        return Basis(self.spec, self.run).scenarios

    @cached_property
    def names(self) -> dict[str, str]:
        """What to call each scenario, played or not."""
        today = [] if self.production else self.spec.scenarios
        return {each.id: each.name or each.id for each in (*today, *self.scenarios.values())}

    @cached_property
    def rule_scenarios(self) -> pl.DataFrame:
        return examples.rule_scenarios(self.store, self.run)

    @cached_property
    def procedure(self) -> pl.DataFrame:
        return procedure_coverage(self.spec)

    @cached_property
    def signoffs(self) -> list[Signoff]:
        return signoff_status(self.spec, self.store, self.run)

    def opened_since(self, signed: Signoff) -> bool:
        then = {(item["kind"], item["subject"]) for item in signed.open_items}
        return not then.issuperset(self.open_items.select("kind", "subject").rows())

    @cached_property
    def knowledge(self) -> KnowledgeCoverage:
        """What the questions of the scenarios that this run played touch."""
        return knowledge_coverage(with_scenarios(self.spec, list(self.scenarios.values())))

    @property
    def left_out(self) -> int:
        """How many records of an import could not be read."""
        return int(json.loads(self.run.info["settings"] or "{}").get("left_out", 0))

    @property
    def suite_score(self) -> list[str]:
        return suite_lines(self.summary.suite) if self.summary.suite else []

    @cached_property
    def wrong_quotes(self) -> dict[tuple[str | None, str], str]:
        """What is wrong, by the rule or scenario that quotes and the quote's place."""
        return {(each.subject, each.where): each.message for each in wrong_quotes(self.spec)}

    @cached_property
    def noop(self) -> dict[str, str] | None:
        """How an agent that does nothing fares in each of the run's scenarios; None if they cannot be played."""
        played = [each.id for each in self.spec.scenarios if each.id in self.scenarios]
        try:
            return noop_outcomes(self.spec, played) if played else {}
        except InputError:
            return None

    @cached_property
    def open_items(self) -> pl.DataFrame:
        found = [Item("wrong_quote", "quote", message) for message in self.wrong_quotes.values()]
        if self.noop is None:
            found.append(Item("noop_untried"))
        found += [Item("noop_passes", "scenario", name) for name, how in (self.noop or {}).items() if how == "passed"]
        return open_items(self.spec, self.store, self.run, self.probes, [*found, *self._found_by_injecting()])

    @property
    def out_of_date(self) -> bool:
        return bool(self.open_items["kind"].is_in(["stale", "unreadable", "scenario_changed"]).any())

    @cached_property
    def bounds(self) -> dict[str, dict[str, Any]]:
        """The upper bound of each rule that was checked and never seen broken."""
        rows = rule_bounds(self.store, self.run).filter(pl.col("broken") == 0, pl.col("units") > pl.col("undecided"))
        return {row["rule_id"]: row | {"share": at_most(row["upper_bound"])} for row in rows.to_dicts()}

    @cached_property
    def injections(self) -> pl.DataFrame:
        """The mistake behind each rule whose evidence is `injected`."""
        only = self.rules.filter(evidence="injected")
        return injected.injections(self.store, self.run, self.probes).join(only, on="rule_id", how="semi")

    def _found_by_injecting(self) -> Iterator[Item]:
        unshown = set(self.rules.filter(evidence="not_shown_caught", broken=0)["rule_id"])
        for probe in [] if self.production else list(filter(is_injected, self.probes))[-1:]:
            ours, theirs = (json.loads(run.info["hashes"]) for run in (self.run, probe))
            if any(ours[part] != theirs[part] for part in ("tools", "records")):
                yield Item("stale_injected", "run", probe.run_id)
            unbroken = injected.probed_rules(self.store, probe).filter(status="never broken")["rule_id"]
            yield from (Item("never_broken", "rule", rule) for rule in unbroken if rule in unshown)
            blind = injected.blind_mistakes(self.store, probe).filter(pl.col("scenario_id").is_in(list(self.scenarios)))
            for example, unnoticed, tried in injected.holes(blind).select("example", "unnoticed", "tried").rows():
                yield Item("holes", "mistake", example[:1].upper() + example[1:], unnoticed, tried)
