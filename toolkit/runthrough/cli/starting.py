"""`demo` and `init`."""

from itertools import count
from pathlib import Path
from typing import Annotated

import typer

import runthrough as rt


def demo(folder: Annotated[Path | None, typer.Argument(metavar="[DIR]", help="A new folder for it.")] = None) -> None:
    """Run the made-up freight example end to end, with no key and no network."""
    from runthrough.present.terminal import say

    names = (Path("runthrough-demo" + (f"-{n}" if n > 1 else "")) for n in count(1))
    project = rt.init(folder or next(name for name in names if not name.exists()), example="freight")
    say(f"A made-up freight broker's agent, in {project.root}\n")
    careful = project.rehearse("scripted:careful", name="careful")
    say(f"1. Rehearse the agent.\n{careful}\n")
    naive = project.rehearse("scripted:naive", name="naive")
    say(f"2. Show that the scenarios catch mistakes.\n{naive}\n")
    production = project.import_traces(sorted(project.root.glob("traces/*.jsonl")), name="production")
    say(f"3. Grade made-up production traces by the same rules.\n{production}\n")
    say(f"4. Write the customer's report.\n{careful.report('customer', probe=naive)}")


def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR")],
    example: Annotated[str | None, typer.Option(metavar="NAME", help="Copy an example, such as freight.")] = None,
) -> None:
    """Start a project: a small one that runs as it is, to grow into yours."""
    from runthrough.present.terminal import say

    say(f"Started {rt.init(folder, example=example).root}\nIn it, try: runthrough lint, then runthrough run")
