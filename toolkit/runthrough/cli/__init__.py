"""The `runthrough` command: one thin function a command."""

import gc
import io
import os
import sys
from collections.abc import Callable
from typing import Annotated
lazy from importlib.metadata import version

import typer

from runthrough.cli import (
    changing,
    drafting,
    exploring,
    golden,
    judging,
    proving,
    reading,
    running,
    scanning,
    shaping,
    starting,
    traces,
)
from runthrough.cli.options import ProjectDir
from runthrough.errors import InputError
from runthrough.progress import notice

app = typer.Typer(no_args_is_help=True, rich_markup_mode=None, add_completion=False, pretty_exceptions_enable=False)


def _version(wanted: bool) -> None:
    if wanted:
        print(f"runthrough {version('runthrough')}")
        raise typer.Exit


@app.callback()
def _root(
    project: ProjectDir = None,
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """Does the agent follow the procedure, how do you know, and what haven't you checked?"""


_command: Callable[..., None]
for _command in (starting.demo, starting.init, running.lint, running.run, running.regrade):
    app.command()(_command)
for _command in (reading.coverage, reading.report, reading.sql, judging.agreement):
    app.command()(_command)
for _group in scanning, drafting, proving, golden, changing, shaping, exploring:
    app.add_typer(_group.app)
app.add_typer(traces.app, name="traces")
app.add_typer(judging.labels, name="labels")


def main() -> None:
    """Bad input ends in one message and exit code 2, never a traceback."""
    gc.set_threshold(100_000)  # a command is short, and collecting during its imports is a quarter of its start-up
    # So that polars builds each batch in the memory of the one before, and does not ask the system for it anew.
    os.environ.setdefault("_RJEM_MALLOC_CONF", f"dirty_decay_ms:4000,narenas:{os.process_cpu_count() or 1}")
    # nbconvert loads this optional checker of jsonschema's, which is slow to import and checks nothing in a notebook.
    sys.modules.setdefault("rfc3987_syntax", None)  # type: ignore[arg-type]
    for stream in sys.stdout, sys.stderr:
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
    try:
        app(prog_name="runthrough")
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (InputError, OSError) as error:
        notice(f"Error: {error}")
        sys.exit(2)
    finally:
        gc.freeze()  # nor is anything gained by collecting on the way out
