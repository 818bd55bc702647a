"""Drafting, reviewing and auditing a suite."""

import typer

app = typer.Typer()
