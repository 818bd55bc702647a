"""Versions, suites, schedules, bundles and sign-off."""

import typer

app = typer.Typer()
