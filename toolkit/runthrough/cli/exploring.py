"""`lab`."""

from typing import Annotated

import typer

from runthrough.cli.options import ProjectDir, open_project
lazy from runthrough.author.lab import start_lab
lazy from runthrough.present.terminal import say

app = typer.Typer()


@app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})
def lab(
    context: typer.Context,
    copy_only: Annotated[bool, typer.Option("--copy-only", help="Copy the notebooks, and start nothing.")] = False,
    project: ProjectDir = None,
) -> None:
    """Copy the numbered notebooks into the project, and open JupyterLab.

    A notebook that is there already is left as it is. Other arguments, such as --port 9000, go to JupyterLab.
    """
    opened = open_project(context, project)
    added = [file.name for file in opened.copy_notebooks()]
    say(f"Copied into {opened.root}: {', '.join(added)}" if added else f"{opened.root} has every notebook already.")
    if not copy_only:
        start_lab(opened.root, context.args)
