"""Injected mistakes, statistics and shrinking."""

import typer

app = typer.Typer()
