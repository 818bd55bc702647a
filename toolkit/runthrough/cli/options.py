"""The options that several commands share."""

from pathlib import Path
from typing import Annotated, Literal

import typer

import runthrough as rt
lazy from runthrough.project import Project

ProjectDir = Annotated[Path | None, typer.Option("--project", metavar="DIR", help="The project, if not this folder.")]
Format = Annotated[Literal["table", "json", "csv"], typer.Option("--format", help="How to print the table.")]
RunName = Annotated[
    str | None,
    typer.Option(
        "--run", metavar="RUN", help="By default the latest rehearsal that is not careless, else the latest import."
    ),
]
NewName = Annotated[str | None, typer.Option("--name", metavar="RUN", help="A name for the run.")]
Probes = Annotated[
    list[str] | None,
    typer.Option(
        "--probe", metavar="RUN", help="A careless run to take evidence from. By default each careless agent's latest."
    ),
]
Judge = Annotated[str | None, typer.Option("--judge", metavar="MODEL", help="The model that decides judge rules.")]
Budget = Annotated[float | None, typer.Option("--budget", metavar="USD", help="The most to spend on models.")]
Cluster = Annotated[
    str | None,
    typer.Option("--cluster", metavar="ADDRESS", help="Work on this dask scheduler's workers. local starts some here."),
]


def open_project(context: typer.Context, folder: Path | None) -> Project:
    """The project that `--project` names, after the command or before it."""
    return rt.open(folder or context.find_root().params.get("project") or ".")
