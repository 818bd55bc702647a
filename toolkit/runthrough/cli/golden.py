"""Versions, suites, schedules, bundles and sign-off."""

import time
from datetime import datetime
from pathlib import Path
from typing import Annotated

import typer
lazy import polars as pl

from runthrough.cli.options import Budget, Format, Judge, Probes, ProjectDir, RunName, open_project
from runthrough.errors import InputError
from runthrough.progress import notice
lazy from runthrough.present.terminal import print_frame, say

app = typer.Typer()
scenarios = typer.Typer(no_args_is_help=True, help="List scenarios' versions, and move them towards published.")
bundle = typer.Typer(no_args_is_help=True, help="Move scenarios between projects.")
schedule = typer.Typer()
for _name, _group in ("scenarios", scenarios), ("bundle", bundle), ("schedule", schedule):
    app.add_typer(_group, name=_name)

BundleFile = Annotated[Path, typer.Argument(metavar="FILE", help="The bundle, a zip file.")]
_VERSION_COLUMNS = "scenario_id", "version", "state", "plays", "moved_by", "moved_at"


def _print(frame: pl.DataFrame, format: Format, *for_people: str) -> None:
    print_frame(frame.select(for_people) if for_people and format == "table" else frame, format)


@scenarios.command("list")
def list_versions(context: typer.Context, project: ProjectDir = None, format: Format = "table") -> None:
    """A row for each version. `plays` marks the one that a plain run plays."""
    _print(open_project(context, project).versions, format, *_VERSION_COLUMNS)


@scenarios.command()
def move(
    context: typer.Context,
    ids: Annotated[list[str], typer.Argument(metavar="ID...", help="Scenarios. ID@N is a version.")],
    state: Annotated[
        str, typer.Argument(metavar="STATE", help="draft, validating, awaiting_review, published or archived.")
    ],
    by: Annotated[str | None, typer.Option(metavar="NAME", help="Who moves it, if not this account.")] = None,
    judge: Judge = None,
    budget: Budget = None,
    project: ProjectDir = None,
    format: Format = "table",
) -> None:
    """Move versions one step. Going forward, the reference must pass, noop must fail and required access exist."""
    _print(
        open_project(context, project).move(ids, state, by=by, judge=judge, budget=budget), format, *_VERSION_COLUMNS
    )


@scenarios.command()
def history(context: typer.Context, project: ProjectDir = None, format: Format = "table") -> None:
    """Who moved which version, and when."""
    _print(open_project(context, project).moves, format)


@app.command()
def suites(context: typer.Context, project: ProjectDir = None, format: Format = "table") -> None:
    """List each suite's members, switched off or not."""
    _print(open_project(context, project).suites, format)


@bundle.command()
def export(
    context: typer.Context,
    file: BundleFile,
    scenario: Annotated[list[str] | None, typer.Option(metavar="ID", help="Only these scenarios.")] = None,
    project: ProjectDir = None,
    format: Format = "table",
) -> None:
    """Write scenarios with their versions, records, files and rules to one file. It holds no code."""
    _print(open_project(context, project).export_bundle(file, scenarios=scenario or None), format)


@bundle.command("import")
def import_(context: typer.Context, file: BundleFile, project: ProjectDir = None, format: Format = "table") -> None:
    """Add what a bundle holds and this project lacks. A conflict is named, and nothing is changed."""
    _print(open_project(context, project).import_bundle(file), format)


@schedule.callback(invoke_without_command=True)
def _schedule(context: typer.Context, project: ProjectDir = None, format: Format = "table") -> None:
    """Rehearse on a schedule. With no command, list the schedules."""
    if context.invoked_subcommand is None:
        list_schedules(context, project, format)
    elif project:
        context.find_root().params["project"] = project


@schedule.command("list")
def list_schedules(context: typer.Context, project: ProjectDir = None, format: Format = "table") -> None:
    """When each is next due, how it last went, and how many times were missed."""
    _print(open_project(context, project).schedules, format)


@schedule.command()
def add(
    context: typer.Context,
    name: Annotated[str, typer.Argument(metavar="NAME")],
    cron: Annotated[str, typer.Option(metavar="EXPRESSION", help='Five fields, such as "0 2 * * 1-5".')],
    timezone: Annotated[str | None, typer.Option(metavar="ZONE", help="By default the project's.")] = None,
    suite: Annotated[str | None, typer.Option(metavar="S", help="By default every scenario.")] = None,
    agent: Annotated[str | None, typer.Option(metavar="A", help="By default the suite's, or the project's.")] = None,
    k: Annotated[int, typer.Option("-k", metavar="N", help="Conversations for each scenario.")] = 1,
    budget: Budget = None,
    project: ProjectDir = None,
    format: Format = "table",
) -> None:
    """Add a schedule to schedules.yaml."""
    opened = open_project(context, project)
    _print(opened.add_schedule(name, cron, timezone=timezone, suite=suite, agent=agent, k=k, budget=budget), format)


@schedule.command("run")
def run_due(context: typer.Context, project: ProjectDir = None, format: Format = "table") -> None:
    """Run what is due and exit, for the system's cron or CI. Exits as the worst of those runs does."""
    rows = open_project(context, project).run_due()
    if rows.is_empty():
        notice("Nothing was started.")
    if rows.height or format != "table":
        _print(rows.drop("noted_at"), format)
    raise typer.Exit(next((code for code in (1, 2, 3) if code in rows["exit_code"]), 0))


@schedule.command()
def serve(context: typer.Context, project: ProjectDir = None) -> None:
    """Stay in the foreground, and run each schedule when it is due. Edits take effect within a minute."""
    opened = open_project(context, project)
    rows = opened.run_due()
    notice("Waiting for what is due. Ctrl-C stops it.")
    while True:
        if rows.height:
            notice("\n".join(" ".join(str(cell) for cell in row[:-1] if cell is not None) for row in rows.iter_rows()))
        time.sleep(60 - time.time() % 60)
        try:
            rows = opened.run_due()
        except InputError as error:  # a file that someone is half-way through editing must not end it
            notice(f"Error: {error}")
            rows = rows.clear()


@schedule.command()
def log(context: typer.Context, project: ProjectDir = None, format: Format = "table") -> None:
    """Each time that was due, and what came of it."""
    _print(open_project(context, project).schedule_log, format)


@app.command()
def scorecard(
    context: typer.Context,
    agent: Annotated[str | None, typer.Option(metavar="A", help="By default the latest one rehearsed.")] = None,
    traces: Annotated[list[str] | None, typer.Option(metavar="RUN", help="Only these imports.")] = None,
    over_time: Annotated[bool, typer.Option("--over-time", help="A row for each day, origin and rule.")] = False,
    project: ProjectDir = None,
    format: Format = "table",
) -> None:
    """An agent's rehearsals beside production, rule by rule, and where they disagree."""
    card = open_project(context, project).scorecard(agent, imports=traces)
    if over_time or format != "table":
        _print(card.over_time if over_time else card.frame, format)
    else:
        say(repr(card))


@app.command()
def signoff(
    context: typer.Context,
    name: Annotated[str | None, typer.Option("--name", metavar="NAME", help="Who signs.")] = None,
    role: Annotated[str | None, typer.Option("--role", metavar="ROLE", help="In what capacity.")] = None,
    date: Annotated[datetime | None, typer.Option(formats=["%Y-%m-%d"], help="By default today.")] = None,
    run: RunName = None,
    probe: Probes = None,
    project: ProjectDir = None,
    format: Format = "table",
) -> None:
    """Record that someone signs a run, open items included. With no name, list sign-offs and what has changed."""
    opened = open_project(context, project)
    if name is not None or role is not None or date:
        signed = opened.signoff(name or "", role or "", run=run, probe=probe or None, on=date.date() if date else None)
        if format == "table":
            say(repr(signed))
            return
    rows = opened.signoffs
    _print(rows if run is None else rows.filter(run_id=run), format)
