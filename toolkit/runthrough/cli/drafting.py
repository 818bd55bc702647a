"""Drafting, reviewing and auditing a suite."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from runthrough.cli.options import Budget, Format, ProjectDir, open_project
from runthrough.progress import notice
lazy from runthrough.present.review_results import Result
lazy from runthrough.present.terminal import print_frame, say

app = typer.Typer()

Sop = Annotated[
    Path | None, typer.Option("--sop", metavar="FILE", help="The procedure: Markdown, text, PDF, Word or HTML.")
]
DraftingModel = Annotated[
    str | None, typer.Option("--model", metavar="MODEL", help="The drafting model, if not the project's; or none.")
]


@app.command()
def draft(
    context: typer.Context,
    sop: Sop = None,
    model: DraftingModel = None,
    limit: Annotated[int | None, typer.Option("-n", "--limit", metavar="N", help="Only the first N sentences.")] = None,
    budget: Budget = None,
    project: ProjectDir = None,
    format: Format = "table",
) -> None:
    """Draft rules from the procedure. With no model, list the sentences that need one."""
    _show(open_project(context, project).draft(sop, model=model, limit=limit, budget=budget), format)


@app.command()
def review(
    context: typer.Context,
    approve: Annotated[list[str] | None, typer.Option(metavar="ID", help="Approve this draft.")] = None,
    reject: Annotated[list[str] | None, typer.Option(metavar="ID", help="Reject this draft.")] = None,
    reason: Annotated[str | None, typer.Option(metavar="TEXT", help="Why; the next draft is told.")] = None,
    project: ProjectDir = None,
    format: Format = "table",
) -> None:
    """Approve or reject drafts, each beside its sentence. Outside a terminal, list them."""
    left = open_project(context, project).review(approve=approve or (), reject=reject or (), reason=reason)
    for word, ids in ("Approved", approve), ("Rejected", reject):
        if ids:
            notice(f"{word}: {', '.join(ids)}")
    if format != "table":
        _show(left, format)
    elif approve or reject:
        print(left.summary)
    elif sys.stdin.isatty() and sys.stdout.isatty():
        left.ask()
    else:
        _show(left, format)


@app.command()
def generate(
    context: typer.Context,
    n: Annotated[int, typer.Option("-n", metavar="N", help="The most scenarios to add.")] = 10,
    model: DraftingModel = None,
    budget: Budget = None,
    project: ProjectDir = None,
    format: Format = "table",
) -> None:
    """Add validated scenarios, aimed at the gaps. With no model, variants at the rules' limits."""
    _show(open_project(context, project).generate(n, model=model, budget=budget), format)


@app.command()
def audit(
    context: typer.Context,
    model: DraftingModel = None,
    mend: Annotated[bool, typer.Option(help="Mend the suite's own faults in its YAML.")] = True,
    passes: Annotated[int, typer.Option(metavar="N", help="The most passes to make.")] = 3,
    budget: Budget = None,
    project: ProjectDir = None,
    format: Format = "table",
) -> None:
    """Judge the suite, not the agent: validated, qualified or not yet qualified."""
    _show(open_project(context, project).audit(model=model, mend=mend, passes=passes, budget=budget), format)


def _show(result: Result, format: Format) -> None:
    if format == "table":
        say(str(result))
    else:
        print_frame(result.frame, format)
        notice(result.summary)
