"""`status`, `redo`, `undo` and `env`."""

import sys
from typing import Annotated

import typer
lazy import polars as pl

from runthrough.cli.options import Budget, Format, ProjectDir, open_project
lazy from runthrough.present.changes import StatusPage
lazy from runthrough.present.terminal import print_frame, say

app = typer.Typer()
env = typer.Typer(no_args_is_help=True, rich_markup_mode=None, help="Keep and switch records, tools and suites.")
app.add_typer(env, name="env")

OneRun = Annotated[
    str | None,
    typer.Option("--run", metavar="RUN", help="By default every import, and the latest rehearsal of each agent."),
]
Name = Annotated[str, typer.Argument(metavar="NAME")]


@app.command()
def status(context: typer.Context, run: OneRun = None, project: ProjectDir = None, format: Format = "table") -> None:
    """List what is stale, why, and what redoing it would cost. It changes nothing."""
    _print(open_project(context, project).status(run), format, done=False)


@app.command()
def redo(
    context: typer.Context,
    run: OneRun = None,
    again: Annotated[bool, typer.Option("--again", help="Play all of the latest rehearsal, or of --run.")] = False,
    yes: Annotated[bool, typer.Option("--yes", "-y", help="Spend money and run live tools without asking.")] = False,
    budget: Budget = None,
    agent: Annotated[str | None, typer.Option(metavar="A", help="The agent's address, if it has credentials.")] = None,
    project: ProjectDir = None,
    format: Format = "table",
) -> None:
    """Play and grade only what went stale, and refresh the same runs and reports."""
    opened = open_project(context, project)
    rows = opened.redo(run, again=again, yes=yes or _ask, budget=budget, agent=agent)
    _print(rows, format, done=True)
    for name in rows["run_id"].unique(maintain_order=True) if format == "table" else ():
        if not (redone := opened.run(name)).summary.careless:
            say(f"\n{redone}")


@app.command()
def undo(context: typer.Context, project: ProjectDir = None) -> None:
    """Reverse the last change that runthrough made by a typed edit or a switch of environment."""
    open_project(context, project).undo().print()


@env.command()
def save(context: typer.Context, name: Name, project: ProjectDir = None) -> None:
    """Keep the records, the clock, the tools and the suite under a name."""
    open_project(context, project).save_env(name).print()


@env.command()
def use(context: typer.Context, name: Name, project: ProjectDir = None) -> None:
    """Switch to a saved environment. Work that is not saved is kept first."""
    open_project(context, project).use_env(name).print()


@env.command("list")
def list_(context: typer.Context, project: ProjectDir = None, format: Format = "table") -> None:
    """List the saved environments."""
    print_frame(open_project(context, project).environments, format)


def _ask(question: str) -> bool:
    return sys.stdin.isatty() and typer.confirm(f"{question} Go ahead?", err=True)


def _print(rows: pl.DataFrame, format: Format, *, done: bool) -> None:
    StatusPage(rows, done=done).print(format)
