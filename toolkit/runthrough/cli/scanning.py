"""Mapping an agent and its knowledge."""

import typer

app = typer.Typer()
