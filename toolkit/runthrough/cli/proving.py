"""Injected mistakes, statistics and shrinking."""

from typing import Annotated, Literal

import typer

from runthrough.cli.options import Budget, Format, NewName, ProjectDir, RunName, open_project
lazy from runthrough.present.terminal import print_frame

app = typer.Typer()


@app.command()
def probe(
    context: typer.Context,
    name: NewName = None,
    run: Annotated[
        str | None, typer.Option("--run", metavar="RUN", help="Use this rehearsal's conversations and scenarios.")
    ] = None,
    project: ProjectDir = None,
    format: Format = "table",
) -> None:
    """Inject one mistake a rule, and some blind ones, to see what the suite notices. It calls no model."""
    open_project(context, project).probe(name=name, run=run).print(format)


@app.command()
def stats(
    context: typer.Context,
    run: RunName = None,
    outcome: Annotated[str | None, typer.Option(metavar="FIELD", help="The metadata field that says a pass.")] = None,
    group: Annotated[str | None, typer.Option(metavar="FIELD", help="The metadata field that trials share.")] = None,
    bound: Annotated[float, typer.Option(metavar="SHARE", help="The upper bound that you want.")] = 0.05,
    table: Annotated[
        Literal["pass_k", "bounds", "flaky"] | None,
        typer.Option(help="Print only this table. JSON and CSV give pass_k by default."),
    ] = None,
    project: ProjectDir = None,
    format: Format = "table",
) -> None:
    """pass^k, the flaky scenarios, and the upper bound on how often each rule is broken."""
    found = open_project(context, project).stats(run, outcome=outcome, group=group, bound=bound)
    print_frame(getattr(found, table), format) if table else found.print(format)


@app.command()
def compare(
    context: typer.Context,
    before: Annotated[str, typer.Argument(metavar="RUN", help="The earlier rehearsal.")],
    after: Annotated[str, typer.Argument(metavar="RUN", help="The later one.")],
    project: ProjectDir = None,
    format: Format = "table",
) -> None:
    """Set two rehearsals side by side, on the scenario versions that they share."""
    open_project(context, project).compare(before, after).print(format)


@app.command()
def shrink(
    context: typer.Context,
    which: Annotated[
        str | None, typer.Argument(metavar="[SCENARIO]", help="A scenario or conversation. By default the gravest.")
    ] = None,
    run: RunName = None,
    rule: Annotated[str | None, typer.Option(metavar="ID", help="The rule that must stay broken.")] = None,
    plays: Annotated[int, typer.Option(metavar="N", help="The most conversations to play.")] = 60,
    budget: Budget = None,
    project: ProjectDir = None,
    format: Format = "table",
) -> None:
    """Cut a failing conversation down to its essentials, and keep it as a regression scenario."""
    open_project(context, project).shrink(which, run=run, rule=rule, plays=plays, budget=budget).print(format)
