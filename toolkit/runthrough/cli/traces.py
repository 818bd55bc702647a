"""The `traces` commands."""

from typing import Annotated

import typer

from runthrough.cli import failures
from runthrough.cli.options import Budget, Cluster, Format, Judge, NewName, ProjectDir, open_project
from runthrough.cli.running import print_run
from runthrough.progress import notice
lazy from runthrough.present.terminal import say

app = typer.Typer(help="Grade production traces by the same rules.", no_args_is_help=True, rich_markup_mode=None)


@app.command("import")
def import_traces(
    context: typer.Context,
    files: Annotated[list[str], typer.Argument(metavar="FILE...", help="Files, folders or globs.")],
    name: NewName = None,
    judge: Judge = None,
    budget: Budget = None,
    cluster: Cluster = None,
    project: ProjectDir = None,
    format: Format = "table",
) -> None:
    """Import traces and grade them. Their text goes to no model but the judge named here or in traces.judge."""
    run = open_project(context, project).import_traces(files, name=name, judge=judge, budget=budget, cluster=cluster)
    assert run.imported is not None
    (say if format == "table" else notice)(f"{run.imported.summary()}\n")
    print_run(run, format)


app.command()(failures.failures)
app.command()(failures.replay)
