"""`labels` and `agreement`: checking a judge against a person."""

from pathlib import Path
from typing import Annotated

import typer

from runthrough.cli.options import Format, ProjectDir, open_project
lazy from runthrough.present.terminal import print_frame

labels = typer.Typer(help="Label a sample of a judge's questions.", no_args_is_help=True, rich_markup_mode=None)
File = Annotated[Path, typer.Argument(metavar="FILE")]


@labels.command()
def sample(
    context: typer.Context,
    file: File,
    n: Annotated[int, typer.Option("-n", metavar="N", help="How many questions.")] = 30,
    run: Annotated[str | None, typer.Option(metavar="RUN", help="Only this run's.")] = None,
    rule: Annotated[str | None, typer.Option(metavar="ID", help="Only this rule's.")] = None,
    project: ProjectDir = None,
) -> None:
    """Write questions that a judge answered, without its answers, to a new CSV file."""
    rows = open_project(context, project).sample_labels(file, n=n, run=run, rule=rule)
    print(f"Questions written: {rows.height}. Put yes or no in the label column, then: runthrough labels import {file}")


@labels.command("import")
def import_labels(context: typer.Context, file: File, project: ProjectDir = None) -> None:
    """Store the labels in a sample."""
    print(f"Labels stored: {open_project(context, project).import_labels(file).height}. Next: runthrough agreement")


def agreement(
    context: typer.Context,
    disagreements: Annotated[bool, typer.Option("--disagreements", help="List only the disagreements.")] = False,
    project: ProjectDir = None,
    format: Format = "table",
) -> None:
    """How far each judge agrees with your labels, and where it does not."""
    opened = open_project(context, project)
    print_frame(opened.agreement(disagreements=disagreements), format)
    if format == "table" and not disagreements and (listed := opened.agreement(disagreements=True)).height:
        print("\nDisagreements:")
        print_frame(listed.drop("question"))
