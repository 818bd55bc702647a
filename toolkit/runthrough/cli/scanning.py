"""`scan` and `knowledge`."""

from pathlib import Path
from typing import Annotated

import typer

from runthrough.cli.options import Format, ProjectDir, open_project
from runthrough.progress import notice
lazy from runthrough.present.terminal import print_frame, say

app = typer.Typer()


@app.command()
def scan(
    context: typer.Context,
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="The agent's folders or files.")],
    project: ProjectDir = None,
    format: Format = "table",
) -> None:
    """Read an agent's code without running it, and draft its mocks, flows and brief."""
    found = open_project(context, project).scan(*paths)
    if format != "table":
        print_frame(found.components, format)
        notice(str(found))
        return
    if found.components.height:
        print_frame(found.components.select("name", "kind", "file", "line", "mode", "signature"))
        say()
    if found.routes["of"].sum():
        flows = found.routes.filter(found.routes["step_id"].is_null()).drop("step_id")
        print_frame(flows.with_columns(flows["share"].round(2)))
        say()
    say(str(found))


@app.command()
def knowledge(context: typer.Context, project: ProjectDir = None, format: Format = "table") -> None:
    """How many passages the planted questions touch, and which documents are never tested."""
    covered = open_project(context, project).knowledge()
    tell = say if format == "table" else notice
    if format != "table":
        print_frame(covered.documents, format)
    elif covered.never_tested.height:
        say("Never tested:\n")
        print_frame(covered.never_tested)
        say()
    for scenario, _, question, passage in covered.unplaced.iter_rows():
        tell(f'{scenario}: "{question}" names ' + (f'"{passage}", which is not there.' if passage else "no passage."))
    tell(str(covered) if covered.documents.height else "The project names no knowledge in runthrough.yaml.")
