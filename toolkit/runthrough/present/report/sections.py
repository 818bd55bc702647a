"""The sections that a report notebook shows, one to a cell."""

import re
from collections.abc import Sequence
from datetime import UTC, date, datetime
from functools import cached_property
from typing import Any

import polars as pl

from runthrough.analyze.coverage import tool_coverage
from runthrough.analyze.examples import rule_examples, scenario_examples
from runthrough.analyze.summary import scenario_results
from runthrough.present.conversation import BRIEF, WIDE, Conversations, shortened
from runthrough.present.display import Html, render, without_folders
from runthrough.present.report.advice import ADVICE
from runthrough.present.report.facts import Facts
from runthrough.rehearse.cast import is_model
from runthrough.spec.folder import Spec
from runthrough.spec.rules import Rule
from runthrough.store.folders import RunFolder, Store

# These keep the page small whatever the size of the run. The page says what each leaves out.
MOST_CAUGHT, MOST_LISTED, MOST_UNCOVERED = 5, 8, 400
MOST_SCENARIOS_A_RULE, MOST_SCENARIO_ROWS, MOST_SCENARIO_EXAMPLES = 60, 200, 12

_PARTS = {
    "agent": "The agent's code",
    "tools": "The tools",
    "records": "The simulated records",
    "procedure": "The written procedure",
    "knowledge": "The knowledge documents",
    "caller": "The simulated caller",
    "clock": "The simulated date and time",
    "suite": "The suite",
}
Row = dict[str, Any]


class Report:
    """A run and its probes, both graded by today's rules. Each method gives a section that shows itself."""

    def __init__(self, spec: Spec, store: Store, run: RunFolder, probes: Sequence[RunFolder]) -> None:
        self.spec, self.facts = spec, Facts(spec, store, run, probes)

    def title(self) -> Html:
        started, today = dates(self.spec, self.facts.run)
        return self._render("title", started=started, today=today)

    def summary(self) -> Html:
        return self._render("summary", items=self.items, most=MOST_CAUGHT)

    def open_items(self) -> Html:
        return self._render("open_items", items=self.items)

    def rules(self) -> Html:
        facts = self.facts
        chosen = rule_examples(facts.store, facts.run, facts.probes)
        # A careless run that is its own probe would show the same conversation twice.
        chosen = chosen.filter((pl.col("shows") != "caught") | (pl.col("run_id") != facts.run.run_id))
        planted = facts.injections.with_columns(shows=pl.lit("injected"), run_id="probe")
        chosen = pl.concat([chosen, planted.select(chosen.columns)], how="vertical_relaxed")
        conversations = Conversations(facts.spec, [facts.run, *facts.probes], chosen["conversation_id"].to_list())
        details = {}
        for rule in facts.spec.rules:
            room, sources = WIDE if rule.site == "conversation" else BRIEF, _sources(facts.spec, rule)
            own = chosen.filter(rule_id=rule.id).select("shows", "conversation_id", "seq", "why")
            scenarios = facts.rule_scenarios.filter(rule_id=rule.id)
            places = (str(rule.place.at("source", index, "quote")) for index in range(len(rule.source)))
            details[rule.id] = {
                "rule": rule,
                "misquoted": [(rule.id, place) in facts.wrong_quotes for place in places],
                "examples": {
                    shows: conversations.excerpt(at, seq, why, room, sources) for shows, at, seq, why in own.rows()
                },
                "scenarios": scenarios.head(MOST_SCENARIOS_A_RULE).to_dicts(),
                "mistake": next(iter(planted.filter(rule_id=rule.id)["mistake"]), None),
                "scenario_count": scenarios.height,
            }
        return self._render("rules", details=details)

    def scenarios(self) -> Html:
        facts = self.facts
        rows = (
            scenario_results(facts.store, facts.run)
            .join(scenario_examples(facts.store, facts.run).drop("why"), on="scenario_id", how="left")
            .sort(~pl.col("critical"), pl.col("outcome") == "passed", pl.col("outcome") != "failed", "scenario_id")
        )
        first = rows.sort(pl.col("outcome") == "passed", maintain_order=True).head(MOST_SCENARIO_ROWS)["scenario_id"]
        in_full = pl.col("scenario_id").is_in(first.implode())
        shown = rows.filter(in_full).to_dicts()
        ids = rows.filter(in_full)["conversation_id"].drop_nulls().head(MOST_SCENARIO_EXAMPLES).to_list()
        conversations = Conversations(facts.spec, [facts.run], ids)
        broken = facts.rule_scenarios.filter("broken").join(
            facts.rules.filter(pl.col("evidence") != "reported"), "rule_id"
        )
        for row in shown:
            row["broke"] = broken.filter(scenario_id=row["scenario_id"]).sort("number").to_dicts()
            row["why"] = row["why"] and shortened(without_folders(row["why"]), 300)
            at = row["conversation_id"]
            row["example"] = conversations.excerpt(at, None, None, WIDE) if at in ids else None
        return self._render("scenarios", shown=shown, others=rows.filter(~in_full).to_dicts())

    def not_covered(self) -> Html:
        facts, agent = self.facts, self.facts.run.info["agent"] or ""
        return self._render(
            "not_covered",
            tools=tool_coverage(facts.spec, facts.store, facts.run).to_dicts(),
            sentences=facts.procedure.to_dicts(),
            most=MOST_UNCOVERED,
            unseen_agent=is_model(agent) or agent.startswith("http"),
        )

    def sign_off(self) -> Html:
        return self._render("sign_off", items=self.items, day=_day)

    @cached_property
    def _rules(self) -> dict[str, Row]:
        return {row["rule_id"]: row for row in self.facts.rules.iter_rows(named=True)}

    @cached_property
    def items(self) -> list[Row]:
        """The open items, one for each kind."""
        kinds = self.facts.open_items.partition_by("kind", as_dict=True)
        order = list(ADVICE)
        return [self._item(kind, kinds[kind,]) for (kind,) in sorted(kinds, key=lambda key: order.index(key[0]))]

    def _item(self, kind: str, rows: pl.DataFrame) -> Row:
        advice, summary = ADVICE[kind], self.facts.summary
        number = int(rows["conversations"].sum()) if "{of}" in advice.title else rows.height
        total = sum(summary.outcomes.values()) or summary.conversations
        title, step = (
            re.sub(r"\[(.*?)\|(.*?)]", r"\1" if number == 1 else r"\2", text) for text in (advice.title, advice.next)
        )
        other = " other" if f"critical_{kind}" in self.facts.open_items["kind"] else ""
        listed = rows.drop_nulls("subject").sort("conversations", descending=True, maintain_order=True)
        return advice._asdict() | {
            "kind": kind,
            "title": title.format(n=f"{number:,}{other}", of=f"{total:,}"),
            "next": step,
            "listed": [row | {"name": self._name(row)} for row in listed.head(MOST_LISTED).iter_rows(named=True)],
            "more": max(0, listed.height - MOST_LISTED),
        }

    def _name(self, item: Row) -> str:
        subject: str = item["subject"]
        match item["about"]:
            case "scenario":
                return self.facts.names.get(subject, subject)
            case "part":
                return _PARTS[subject]
            case "run":
                return f"The run “{subject}”"
        return shortened(without_folders(subject), 400)

    def _render(self, template: str, **values: object) -> Html:
        facts = self.facts
        shared = {"facts": facts, "config": facts.spec.config, "info": facts.run.info, "summary": facts.summary}
        return render(template, **shared, rules=list(self._rules.values()), rule_by_id=self._rules, **values)


def dates(spec: Spec, run: RunFolder | None) -> tuple[str, str]:
    """The day of the run, and today."""
    now = datetime.now(UTC)
    started, today = map(spec.config.in_zone, (run.info["started_at"] if run else now, now))
    return _day(started), _day(today)


def _day(day: date) -> str:
    return f"{day.day} {day:%B %Y}"


def _sources(spec: Spec, rule: Rule) -> set[str]:
    """The tools whose earlier calls the rule reads, or that show the records which it reads."""
    bindings = rule.bindings.values()
    records = {binding.record for binding in bindings} | {(rule.secret or "").partition(".")[0]}
    shown_by = (each for name, table in spec.config.records.items() if name in records for each in table.shown_by)
    return {*(tool for binding in bindings for tool in binding.targets), *(each.tool for each in shown_by)}
