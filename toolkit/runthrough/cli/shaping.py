"""`shape` and `fixes`."""

from pathlib import Path
from typing import Annotated

import typer

from runthrough.cli.options import Format, ProjectDir, RunName, open_project
from runthrough.errors import InputError
from runthrough.progress import notice
lazy from runthrough.present.chat import converse, one_request
lazy from runthrough.project import Project
lazy from runthrough.shape.chat import Chat

app, fixes = typer.Typer(), typer.Typer()
app.add_typer(fixes, name="fixes")

Fixes = Annotated[list[str], typer.Argument(metavar="FIX...", help="Each by its id or its rank in the plan.")]


@app.command()
def shape(
    context: typer.Context,
    request: Annotated[
        list[str] | None, typer.Argument(metavar="REQUEST", help="In your own words. With none, a conversation.")
    ] = None,
    model: Annotated[str | None, typer.Option("--model", metavar="MODEL", help="The model that reads them.")] = None,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Agree beforehand to costs, live tools and edits to your agent.")
    ] = False,
    project: ProjectDir = None,
) -> None:
    """Change anything by saying so, and redo only what went stale."""
    chat = Chat(open_project(context, project), model=model, yes=yes)
    if not request:
        converse(chat)
    elif problem := one_request(chat, " ".join(request)).problem:
        raise InputError(problem)


@fixes.callback(invoke_without_command=True)
def plan(
    context: typer.Context,
    only: Annotated[
        str | None, typer.Option(metavar="WORDS", help='Such as "timeouts", "critical", a rule, tool or scenario.')
    ] = None,
    run: RunName = None,
    project: ProjectDir = None,
    format: Format = "table",
) -> None:
    """The fix plan: failures by root cause, each with evidence and a proposed change."""
    if context.invoked_subcommand:
        context.obj = project, run
        return
    planned = open_project(context, project).fixes(run, only=only)
    planned.print(format)
    if format != "table":
        for note in planned.notes:
            notice(note)
    elif planned.frame.height:
        notice("\nNext: runthrough fixes --only WORDS, fixes apply FIX..., or fixes keep FIX...")


@fixes.command()
def apply(
    context: typer.Context,
    names: Fixes,
    to: Annotated[
        str | None, typer.Option(metavar="FILE", help="The prompt, or FILE.py:NAME. By default what scan found.")
    ] = None,
    run: RunName = None,
    project: ProjectDir = None,
) -> None:
    """Add the lines of these fixes, and no others, to the agent's prompt."""
    opened, run = _opened(context, project, run)
    here = to and Path(to.partition(".py:")[0] + ".py" * (".py:" in to)).exists()
    opened.apply_fixes(names, to=str(Path(to).absolute()) if to and here else to, run=run).print()


@fixes.command()
def keep(
    context: typer.Context,
    names: Fixes,
    shrink: Annotated[bool, typer.Option("--shrink", help="Play the agent again, to cut the scenario down.")] = False,
    run: RunName = None,
    project: ProjectDir = None,
    format: Format = "table",
) -> None:
    """Keep these gaps as regression scenarios, so that later runs show whether they are closed."""
    opened, run = _opened(context, project, run)
    opened.keep_fixes(names, run=run, shrink=shrink).print(format)


def _opened(context: typer.Context, project: Path | None, run: str | None) -> tuple[Project, str | None]:
    """The options may also stand between `fixes` and its command."""
    return open_project(context, project or context.obj[0]), run or context.obj[1]
