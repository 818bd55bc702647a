"""`demo` and `init`."""

from itertools import count
from pathlib import Path
from typing import Annotated

import typer

import runthrough as rt
from runthrough.cli.drafting import DraftingModel, Sop
from runthrough.cli.options import Budget
lazy from runthrough.errors import InputError
lazy from runthrough.llm.door import Door
lazy from runthrough.present.terminal import say


def demo(folder: Annotated[Path | None, typer.Argument(metavar="[DIR]", help="A new folder for it.")] = None) -> None:
    """Run the made-up freight example end to end, with no key and no network."""
    names = (Path("runthrough-demo" + (f"-{n}" if n > 1 else "")) for n in count(1))
    project = rt.init(folder or next(name for name in names if not name.exists()), example="freight")
    say(f"A made-up freight broker's agent, in {project.root}\n")
    careful = project.rehearse("scripted:careful", name="careful")
    say(f"1. Rehearse the agent.\n{careful}\n")
    naive = project.rehearse("scripted:naive", name="naive")
    say(f"2. Show that the scenarios catch mistakes.\n{naive}\n")
    production = project.import_traces(sorted(project.root.glob("traces/*.jsonl")), name="production")
    say(f"3. Grade made-up production traces by the same rules.\n{production}")
    say("Distinct failures, which runthrough traces replay would turn into scenarios:")
    for title, conversations in production.failures.frame.select("title", "conversations").iter_rows():
        say(f"  {title} ({conversations})")
    say(f"\n4. Write the engineer's report.\n{careful.report('engineer', probe=naive)}\n")
    say(f"5. Write the customer's report.\n{careful.report('customer', probe=naive)}")


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    sop: Sop = None,
    openapi: Annotated[Path | None, typer.Option(metavar="FILE", help="Draft tools and records from it.")] = None,
    example: Annotated[str | None, typer.Option(metavar="NAME", help="Copy an example, such as freight.")] = None,
    model: DraftingModel = None,
    budget: Budget = None,
) -> None:
    """Start a project from your procedure and API, or a small one that runs as it is."""
    if sop and model and model != "none":
        Door(budget=budget).preflight(model)
    project = rt.init(folder, example=example, sop=sop, openapi=openapi, model=model)
    say(f"Started {project.root}")
    if not sop:
        say(f"In it, try: runthrough {'draft --sop FILE' if openapi else 'lint, then runthrough run'}")
        return
    try:
        say(f"\n{project.draft(budget=budget)}")
    except InputError as error:
        raise InputError(f"{error}\nThe project was made. In it, go on with: runthrough draft") from None
