"""The engineer report's stages, one to a cell: what failed, and why."""

from collections import Counter
from dataclasses import replace
from functools import cached_property
from typing import Any

import polars as pl

from runthrough.analyze.cost import run_cost
from runthrough.analyze.coverage import tool_coverage
from runthrough.analyze.examples import conversation_findings, rule_examples, scenario_conversations
from runthrough.analyze.explore_flows import flow_map
from runthrough.analyze.knowledge import KnowledgeCoverage, knowledge_coverage
from runthrough.analyze.summary import scenario_results
from runthrough.author.openapi_schemas import tool_name
from runthrough.errors import InputError
from runthrough.present import flow_graph
from runthrough.present.conversation import Conversations, Room, shortened
from runthrough.present.display import TEMPLATE, Html, render, without_folders
from runthrough.present.failures import ProductionFailures
from runthrough.present.fixes import FixPlan
from runthrough.present.report.sections import Report, dates
from runthrough.present.report.wording import provenance, rule_words, scenario_fields
from runthrough.rehearse.tools import load_tools
from runthrough.spec.folder import Spec
from runthrough.spec.scenarios import Scenario
from runthrough.spec.tools import declared_tools
from runthrough.spec.versions import Versions
from runthrough.store import draft_tables, scan_tables
from runthrough.store.folders import Store

# These keep the page small enough to e-mail, whatever the size of the run. The page says what each leaves out.
MOST = {"cards": 300, "lines": 5000, "rows": 300, "examples": 30, "conversations": 60}
WHOLE = Room(whole=30, before=20, after=4, message=700, result=300)
AROUND = Room(whole=8, before=4, after=1, message=500, result=240)
Row = dict[str, Any]


class Stage(Html):
    """In a notebook it also brings the engineer report's style, kept from the rest of the page."""

    def _repr_html_(self) -> str:
        style = flow_graph.STYLE + (TEMPLATE / "engineer.css").read_text(encoding="utf-8")
        return f'<style>.engineer {{ {style} }}</style><div class="engineer">{super()._repr_html_()}</div>'


class EngineerReport:
    """Each method gives a stage that shows itself. `graded` is the run's customer report, or None with no run yet."""

    def __init__(self, spec: Spec, store: Store, graded: Report | None, failures: ProductionFailures) -> None:
        self.spec, self.store, self.facts = spec, store, graded.facts if graded else None
        self._graded, self._failures = graded, failures

    def title(self) -> Html:
        started, today = dates(self.spec, self.facts.run if self.facts else None)
        return self._render(
            "title",
            started=started,
            today=today,
            components=scan_tables.read(self.store).height,
            stage=draft_tables.unfinished_stage(self.store),
            failures=self._failures,
            plan=self._plan,
            items=self._graded.items if self._graded else [],
        )

    def scan(self) -> Html:
        components, problem = scan_tables.read(self.store).to_dicts(), None
        try:
            tools = self._tools([row["name"] for row in components if row["kind"] == "tool"])
        except InputError as error:
            tools, problem = [], without_folders(str(error))
        documents = self._knowledge.documents.sort("questions", descending=True, maintain_order=True).to_dicts()
        return self._render(
            "scan", components=components, tools=tools, problem=problem, knowledge=self._knowledge, documents=documents
        )

    def suite(self) -> Html:
        graph = flow_map(self.spec, self.store)
        listed = pl.col("scenario_id").is_in([card["scenario"].id for card in self._cards])
        graph = replace(graph, scenarios=graph.scenarios.filter(listed), routes=graph.routes.filter(listed))
        return self._render(
            "suite",
            stage=draft_tables.unfinished_stage(self.store),
            stages=draft_tables.STAGES,
            knowledge=self._knowledge,
            origins=Counter(provenance(each)["origin"] for each in self.spec.scenarios),
            graph=flow_graph.draw(graph, links=True),
            cards=self._cards,
            changed=self._changed,
            others=self._scenarios[MOST["cards"] :][: MOST["lines"]],
            outcomes=self._outcomes,
            rules=[(rule, rule_words(rule)) for rule in self.spec.rules],
            played={row["scenario_id"] for row in self._conversations},
            failure_ids=set(self._failures.frame["failure_id"].head(MOST["rows"])),
        )

    def traces(self) -> Html:
        rows = self._failures.frame.head(MOST["rows"]).to_dicts()
        firsts = [self._failures.examples(row["failure_id"], 1).row(0, named=True) for row in rows[: MOST["examples"]]]
        read = Conversations(self.spec, self._failures.runs, [first["conversation_id"] for first in firsts])
        examples = {
            first["failure_id"]: read.excerpt(first["conversation_id"], first["seq"], self._failures.why(first), AROUND)
            for first in firsts
        }
        return self._render("traces", failures=self._failures, rows=rows, examples=examples)

    def results(self) -> Html:
        if not (self._graded and (facts := self.facts)):
            return self._render("results")
        chosen = self._conversations
        ids = [row["conversation_id"] for row in chosen]
        read, found = Conversations(self.spec, [facts.run], ids), conversation_findings(self.store, facts.run, ids)
        conversations = []
        for row in chosen:
            at, mask = row["conversation_id"], read.masking(row["conversation_id"])
            findings: list[Row] = [
                each | {"why": shortened(without_folders(mask(each["why"] or "")), 500)}
                for each in found.filter(conversation_id=at).to_dicts()
            ]
            marked = next((each for each in findings if row.get("rule_id") in (None, each["rule_id"])), None)
            seq, mark = (marked["seq"], f"{marked['rule_id']}: {marked['verdict']}") if marked else (None, "")
            excerpt = read.excerpt(at, seq, None, WHOLE)
            conversations.append(row | {"findings": findings, "mark": mark, "excerpt": excerpt})
        return self._render(
            "results",
            items=self._graded.items,
            setbacks=[row for row in self._outcomes.values() if row["outcome"] != "passed"],
            conversations=conversations,
            played={row["scenario_id"] for row in chosen},
            cost=run_cost(self.store, facts.run).to_dicts(),
        )

    def fixes(self) -> Html:
        rows = self._plan.frame.head(MOST["rows"]).to_dicts() if self._plan else []
        shown = rows[: MOST["examples"]]
        read = Conversations(self.spec, [self.facts.run] if self.facts else [], [r["conversation_id"] for r in shown])
        examples = {row["fix_id"]: read.excerpt(row["conversation_id"], row["seq"], None, AROUND) for row in shown}
        for row in rows:
            row["evidence"] = shortened(without_folders(row["evidence"] or ""), 500)
        return self._render("fixes", plan=self._plan, rows=rows, examples=examples)

    @cached_property
    def _plan(self) -> FixPlan | None:
        return FixPlan(self.spec, self.store, self.facts.run) if self.facts else None

    @cached_property
    def _knowledge(self) -> KnowledgeCoverage:
        return knowledge_coverage(self.spec)

    @cached_property
    def _outcomes(self) -> dict[str, Row]:
        rows = scenario_results(self.store, self.facts.run).to_dicts() if self.facts else []
        return {row["scenario_id"]: row for row in sorted(rows, key=lambda row: row["outcome"] != "failed")}

    @cached_property
    def _scenarios(self) -> list[Scenario]:
        """Today's, those that did not pass first."""
        setbacks = {name for name, row in self._outcomes.items() if row["outcome"] != "passed"}
        return sorted(self.spec.scenarios, key=lambda each: each.id not in setbacks)

    @cached_property
    def _cards(self) -> list[Row]:
        versions = Versions(self.spec)
        return [
            {
                "scenario": each,
                "fields": scenario_fields(each),
                "provenance": provenance(each),
                "version": versions.of(each.id)[-1] if each.id in versions.moves else None,
            }
            for each in self._scenarios[: MOST["cards"]]
        ]

    @cached_property
    def _changed(self) -> set[str]:
        """The scenarios whose result is of another text than today's."""
        if not (facts := self.facts):
            return set()
        differ = facts.open_items.filter(pl.col("kind").is_in(["scenario_changed", "newer_draft"]))
        return set(differ["subject"])

    @cached_property
    def _conversations(self) -> list[Row]:
        """One for each scenario, the worst first. For an import, one for each rule that was broken or unknown."""
        if not (facts := self.facts):
            return []
        if not facts.production:
            return scenario_conversations(self.store, facts.run).head(MOST["conversations"]).to_dicts()
        chosen = rule_examples(self.store, facts.run).filter(pl.col("shows") != "kept").sort("shows", "rule_id")
        chosen = chosen.unique("conversation_id", keep="first", maintain_order=True).head(MOST["conversations"])
        return chosen.with_columns(outcome="shows", scenario_id=None).to_dicts()

    def _tools(self, scanned: list[str]) -> list[Row]:
        """What answers each tool in a rehearsal. One that only the scan or the run knows has nothing."""
        tools, declared = load_tools(self.spec), {each.name: each for each in declared_tools(self.spec)}
        counted = tool_coverage(self.spec, self.store, self.facts.run).to_dicts() if self.facts else []
        calls = {row["tool"]: row for row in counted}
        rows = []
        for name in dict.fromkeys([*tools, *map(tool_name, scanned), *calls]):
            row = {"name": name, "mode": "none", "by": "", "about": "", "calls": calls.get(name)}
            if (tool := tools.get(name)) is not None:
                own = declared.get(name)
                row["mode"] = "live" if tool.live else "mock"
                row["by"] = f"tools.yaml: {own.operation} {own.records or ''}" if own else "tools.py"
                row["about"] = shortened(tool.description.partition("\n\n")[0], 200)
            rows.append(row)
        return rows

    def _render(self, template: str, **values: object) -> Html:
        facts = self.facts
        stage = render(
            f"engineer/{template}",
            spec=self.spec,
            facts=facts,
            rule_rows={row["rule_id"]: row for row in facts.rules.to_dicts()} if facts else {},
            anchored={each.id for each in self._scenarios[: MOST["cards"] + MOST["lines"]]},
            most=MOST,
            **values,
        )
        return Stage(stage.markup)
