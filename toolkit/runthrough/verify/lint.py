"""Checking a project before anything is spent on it."""

import re
from collections.abc import Iterator

import polars as pl

from runthrough.errors import InputError
from runthrough.rehearse.tools import load_tools
from runthrough.spec.folder import Spec
from runthrough.store.draft_tables import unfinished_stage
from runthrough.store.folders import Store
from runthrough.verify.dangling import dangling_names
from runthrough.verify.fields import doubtful_fields, tool_arguments
from runthrough.verify.finding import Finding
from runthrough.verify.quotes import wrong_quotes
from runthrough.verify.replays import replay_references
from runthrough.verify.trials import noop_outcomes
from runthrough.verify.wiring import check_rules, check_scenarios


def lint(spec: Spec) -> pl.DataFrame:
    """A row for each finding, errors first. A fault that stops the project from loading is the last one found."""
    findings: list[Finding] = []
    try:
        findings.extend(_findings(spec))
    except InputError as error:
        located = re.fullmatch(r"([^:\n]+:\d+): (.*)", str(error), re.DOTALL)
        findings.append(
            Finding("error", "spec", located[1] if located else "", None, located[2] if located else str(error))
        )
    frame = pl.DataFrame(findings, schema=dict.fromkeys(Finding._fields, pl.String), orient="row")
    return frame.sort("level", maintain_order=True)


def _findings(spec: Spec) -> Iterator[Finding]:
    _ = spec.procedure, spec.seeds
    yield from wrong_quotes(spec)
    check_rules(spec, production=False)
    check_scenarios(spec)
    for rule in spec.rules:
        if rule.state == "awaiting_review":
            yield Finding("warning", "draft", str(rule.place), rule.id, "it is a draft that awaits review.")
    arguments = tool_arguments(load_tools(spec))
    for rule in spec.rules:
        for doubt in (doubt for doubt in doubtful_fields(spec, rule, arguments) if doubt.wrong):
            yield Finding("warning", "field", str(rule.place), rule.id, doubt.message)
    if stage := unfinished_stage(Store(spec.root / "data")):
        message = f"the suite is a draft: its last generation stands at {stage}. Run generate or audit to finish it."
        yield Finding("warning", "unfinished", "", None, message)
    yield from dangling_names(spec)
    yield from replay_references(spec)
    outcomes = noop_outcomes(spec) if spec.scenarios else {}
    for scenario in spec.scenarios:
        if outcomes[scenario.id] == "passed":
            message = "noop, an agent that does nothing, passes it. Expect something that the agent must do or say."
            yield Finding("error", "noop_passes", str(scenario.place), scenario.id, message)
        elif outcomes[scenario.id] != "failed":
            message = f"it is {outcomes[scenario.id]} for noop, so nothing shows that doing nothing fails it."
            yield Finding("warning", "noop_passes", str(scenario.place), scenario.id, message)
