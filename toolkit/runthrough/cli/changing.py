"""Typed edits, staleness and environments."""

import typer

app = typer.Typer()
