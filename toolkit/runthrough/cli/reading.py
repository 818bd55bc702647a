"""`coverage`, `report` and `sql`."""

from pathlib import Path
from typing import Annotated, Literal

import typer

from runthrough.cli.options import Format, Probes, ProjectDir, RunName, open_project
from runthrough.progress import notice
lazy from runthrough.present.terminal import print_frame, say


def coverage(
    context: typer.Context,
    run: RunName = None,
    probe: Probes = None,
    project: ProjectDir = None,
    format: Format = "table",
) -> None:
    """Which rules a run checked, which the scenarios are shown to catch, and what has no rule."""
    covered = open_project(context, project).run(run).coverage(probe or None)
    if format != "table":
        print_frame(covered.frame, format)
        for note in covered.notes:
            notice(note)
        return
    say(f'Run "{covered.run_id}". The numbers are conversations.\n')
    print_frame(covered.frame.drop("run_id", "to_add"))
    gaps = covered.frame.drop_nulls("to_add").group_by("to_add", maintain_order=True).agg("rule_id")
    if gaps.height:
        say("\nTo close the gaps, add:")
    for to_add, rules in gaps.iter_rows():
        say(f"  {to_add}: {', '.join(rules)}")
    say(f"\nTools never called: {', '.join(covered.tools_never_called) or 'none'}")
    bare = covered.sentences_without_rule
    say(
        f"Sentences with no rule: {bare.height} of {covered.procedure.height}"
        if covered.procedure.height
        else "The project names no procedure."
    )
    for file, line, sentence in bare.iter_rows():
        say(f"  {file}:{line}: {sentence}")
    for note in covered.notes:
        say(f"\n{note}")


def report(
    context: typer.Context,
    audience: Annotated[
        Literal["engineer", "customer"] | None, typer.Option(help="Who will read it.  [default: engineer]")
    ] = None,
    run: RunName = None,
    probe: Probes = None,
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="FILE", help="Where to write it. A .pdf is a PDF.")
    ] = None,
    notebook: Annotated[Path | None, typer.Option(metavar="FILE", help="Make it from this notebook of yours.")] = None,
    copy_notebook: Annotated[
        bool, typer.Option("--copy-notebook", help="Only copy the report's notebook into the project, to edit.")
    ] = False,
    project: ProjectDir = None,
) -> None:
    """Write a report as one file, and print its path."""
    opened = open_project(context, project)
    if copy_notebook:
        print(opened.copy_report_notebook(audience or "engineer"))
        return
    print(opened.report(audience, run=run, probe=probe or None, output=output, notebook=notebook))


def sql(
    context: typer.Context,
    query: Annotated[str, typer.Argument(metavar="QUERY", help='DuckDB SQL. "show tables" lists the tables.')],
    project: ProjectDir = None,
    format: Format = "table",
) -> None:
    """Query the project's tables."""
    print_frame(open_project(context, project).sql(query), format)
