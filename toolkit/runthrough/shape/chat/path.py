"""The whole path, a stage at a time: scan, traces, suite, run, fix plan, report."""

import re
from collections.abc import Callable
from pathlib import Path

from runthrough.errors import InputError
from runthrough.rehearse.tools import load_tools
from runthrough.shape.chat import closing, costs, fixing, playing, suite
from runthrough.shape.chat.memory import Step
from runthrough.shape.chat.turn import Turn

_SCENARIOS = 10
_TRACES = (".json", ".jsonl", ".ndjson", ".csv", ".parquet", ".gz", ".xlsx")
_AGENT = re.compile(r"(?<!\S)(?:noop\b|scripted:\w+|python:[\w./]+:\w+|https?://\S+[^\s.,])")
_MODEL = re.compile(r"(?i)\b(?:agent|run|rehearse|with|against|on) ([a-z_]+[/:][\w.:/-]*\w)")
_PATH = re.compile(r"""(?<!\S)(?:["'`]([^"'`]+)["'`]|([^\s"'`]*[/\\.][^\s,;]*[\w/\\*]|\w+[/\\]))""")
_GO_ON = Step("go_on")


def agent_in(turn: Turn, text: str) -> str | None:
    """The agent that the user's words name."""
    if found := _AGENT.search(text):
        return found[0]
    model = _MODEL.search(text)
    return model[1] if model and not _found(turn, model[1].partition("/")[0]) else None


def paths_in(turn: Turn, text: str) -> tuple[list[str], list[str]]:
    """The code and the traces that the user's words name."""
    code, traces = list[str](), list[str]()
    for match in _PATH.finditer(text):
        typed, before = match[1] or match[2], " ".join(text[: match.start()].split()[-2:])
        named_so = re.search(r"(?i)trace|\blogs?\b|export", f"{before} {Path(typed).name}")
        if found := _found(turn, typed):
            (traces if named_so or Path(typed).suffix.lower() in _TRACES else code).append(found)
    return code, traces


def _found(turn: Turn, typed: str) -> str | None:
    """The path or pattern, from here or from the project's folder."""
    places = Path(typed).expanduser().absolute(), turn.project.root / typed
    return next((str(each) for each in places if each.exists() or ("*" in each.name and each.parent.is_dir())), None)


def start(turn: Turn, text: str) -> None:
    code, traces = paths_in(turn, text)
    turn.memory.paused = None
    turn.memory.stages = [
        Step("scan", {"paths": code}),
        Step("traces", {"paths": traces}),
        *(Step("rules"), Step("scenarios"), Step("run", {"agent": agent_in(turn, text)})),
        *(Step("careless"), Step("fixes"), Step("report")),
    ]
    go_on(turn)


def only(turn: Turn, stage: str, text: str) -> None:
    """One stage that needs a path, on its own."""
    code, traces = paths_in(turn, text)
    if not (paths := code + traces):
        raise InputError("I found no file or folder in those words. Give its path, such as ./agent or exports/*.jsonl.")
    turn.memory.skip_traces &= stage != "traces"
    _STAGES[stage](turn, Step("only", {"stage": stage, "text": text}), paths=paths)


def go_on(turn: Turn) -> None:
    """A stage that asks or fails stays at the front, to be taken again."""
    memory = turn.memory
    while memory.stages:
        stage = memory.stages[0]
        try:
            _STAGES[stage.name](turn, _GO_ON, **stage.args)
        finally:
            if memory.paused:  # resuming it is what finishes this stage
                del memory.stages[0]
        del memory.stages[0]
    closing.decisions(turn)


def _scan(turn: Turn, _: Step, paths: list[str]) -> None:
    if paths:
        turn.tell(turn.project.scan(*paths))
        turn.decided(
            "Mocked the tools that the scan found, and drafted flows.", 'say "make TOOL live", or correct a flow'
        )
    elif load_tools(turn.project.spec):
        turn.decided("Did not scan: you named no code, and the project has tools.", 'say "scan" and the path')
    else:
        turn.decided("Did not scan: you named no code. The agent has no tools here.", 'say "scan" and the path')


def _traces(turn: Turn, step: Step, paths: list[str]) -> None:
    project, own = turn.project, turn.project.root / "traces"
    imported = any(run.info["origin"] == "production" for run in project.store.runs())
    found = [] if imported else [str(file) for file in sorted(own.glob("*")) if file.suffix.lower() in _TRACES]
    if turn.memory.skip_traces or not (paths or found):
        why = "as you said" if turn.memory.skip_traces else "since you named none"
        turn.decided(f"Imported no traces, {why}.", 'say "import the traces" and the path')
        return
    judges = costs.paid(project.spec, [project.spec.config.traces.judge])
    turn.need_yes([f"Grading the traces sends them to {name}, which may cost money." for name in judges], step)
    for source in paths or found:
        turn.tell(run := project.import_traces(source))
        turn.decided(f'Imported {Path(source).name} as "{run.run_id}".', f"remove the folder data/runs/{run.run_id}")
    before = {each.id for each in project.spec.scenarios}
    turn.tell(project.replay())
    if added := [each.id for each in project.spec.scenarios if each.id not in before]:
        turn.decided(f"Added production failures as scenarios: {', '.join(added)}.", 'say "retire" and its id')


def _rules(turn: Turn, step: Step) -> None:
    spec = turn.project.spec
    if spec.procedure and not spec.rules:
        turn.need_yes(costs.of_drafting(turn, "Drafting rules"), step)
        turn.tell(turn.project.draft(model=turn.model))
        if drafted := turn.project.spec.rules:
            turn.decided(f"Drafted {len(drafted):,} rules, which await review.", "runthrough review --reject ID")


def _scenarios(turn: Turn, step: Step) -> None:
    if count := len(turn.project.spec.scenarios):
        turn.decided(f"Used the {count:,} scenarios that there are.", "say which kinds you want more or less of")
    else:
        turn.need_yes(costs.of_drafting(turn, f"Generating {_SCENARIOS} scenarios"), step)
        suite.generate(turn, _SCENARIOS)


def _run(turn: Turn, step: Step, agent: str | None) -> None:
    info = playing.rehearse(turn, agent, step).folder.info
    whose = "" if agent else " You named no agent, and a scan connects none: check that this is the one you meant."
    turn.decided(f"Rehearsed {info['agent']}, with k = {info['k']}.{whose}", "runthrough run --agent A -k N")


def _careless(turn: Turn, step: Step) -> None:
    """Only where it is free: it is what lets the report show that the scenarios can catch a mistake."""
    spec = turn.project.spec
    for agent in spec.config.careless[:1]:
        if costs.of_playing(spec, agent, spec.config.caller, spec.config.judge):
            turn.decided(f"Did not rehearse the careless {agent}, which is not free.", f'say "run {agent}"')
        else:
            run = playing.rehearse(turn, agent, step)
            turn.decided(f"Rehearsed the careless {agent}, as evidence.", f"remove the folder data/runs/{run.run_id}")


def report(turn: Turn, _: Step | None = None) -> None:
    for audience in "engineer", "customer":
        turn.tell(f"The {audience} report: {turn.project.run().report(audience)}")


_STAGES: dict[str, Callable[..., None]] = {
    "scan": _scan,
    "traces": _traces,
    "rules": _rules,
    "scenarios": _scenarios,
    "run": _run,
    "careless": _careless,
    "fixes": lambda turn, _: fixing.fix_plan(turn),
    "report": report,
}
