"""The chat over typed edits, and the fix plan."""

import typer

app = typer.Typer()
