"""Widgets for exploring a project, and JupyterLab."""

import typer

app = typer.Typer()
