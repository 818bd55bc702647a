"""`traces failures` and `traces replay`."""

from typing import Annotated, Literal

import typer

from runthrough.cli.options import Budget, Format, ProjectDir, open_project
from runthrough.progress import notice
lazy from runthrough.present.failures import ProductionFailures
lazy from runthrough.present.terminal import print_frame, say

OneImport = Annotated[str | None, typer.Option("--run", metavar="RUN", help="One import. By default all of them.")]


def failures(
    context: typer.Context,
    run: OneImport = None,
    judge: Annotated[
        str | None,
        typer.Option(
            metavar="MODEL", help="Also have this model read each conversation, masked, for what no rule sees."
        ),
    ] = None,
    budget: Budget = None,
    project: ProjectDir = None,
    format: Format = "table",
) -> None:
    """Group what went wrong in production into distinct failures."""
    _print(open_project(context, project).failures(run, judge=judge, budget=budget), format)


def replay(
    context: typer.Context,
    failure: Annotated[str | None, typer.Argument(metavar="[FAILURE]", help="A failure's id. By default all.")] = None,
    run: OneImport = None,
    add_rules: Annotated[
        bool, typer.Option("--add-rules", help="Add a draft rule for each failure that no rule catches.")
    ] = False,
    limit: Annotated[int, typer.Option(min=0, metavar="N", help="The most replays that the suite may hold.")] = 25,
    judge: Annotated[
        str | None, typer.Option(metavar="MODEL", help="The model that validates replays of judge rules.")
    ] = None,
    budget: Budget = None,
    project: ProjectDir = None,
    format: Format = "table",
) -> None:
    """Turn failures into draft scenarios that continue the real conversation from just before it went wrong."""
    opened = open_project(context, project)
    found = opened.replay(failure, run=run, add_rules=add_rules, limit=limit, judge=judge, budget=budget)
    _print(found, format)
    if drafts := opened.draft_rules(failure, run=run):
        (say if format == "table" else notice)(
            f"\nDraft rules for what no rule catches. --add-rules adds them:\n\n{drafts}"
        )


def _print(found: ProductionFailures, format: Literal["table", "json", "csv"]) -> None:
    if format == "table":
        say(repr(found))
    else:
        notice("\n".join(found.summary))
        print_frame(found.frame, format)
