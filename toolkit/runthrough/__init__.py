"""Show that an AI agent follows a procedure: rehearse it, grade it, and report what was not checked."""

from importlib import import_module
from os import PathLike
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from runthrough.errors import InputError
    from runthrough.grade.conversation import Conversation
    from runthrough.project import Project
    from runthrough.rehearse.tools import ToolError, tool
    from runthrough.rehearse.turn import Turn
    from runthrough.rehearse.world import World
    from runthrough.rehearse.wrap import wrap
    from runthrough.run import Run

__all__ = ["Conversation", "InputError", "Project", "Run", "ToolError", "Turn", "World", "init", "open", "tool", "wrap"]

# Loaded on first use, so that `runthrough --help` and an agent that only needs `wrap` start quickly.
_HOMES = {
    "Conversation": "grade.conversation",
    "InputError": "errors",
    "Project": "project",
    "Run": "run",
    "ToolError": "rehearse.tools",
    "Turn": "rehearse.turn",
    "World": "rehearse.world",
    "tool": "rehearse.tools",
    "wrap": "rehearse.wrap",
}


def open(root: str | PathLike[str] = ".") -> "Project":
    """The project in that folder."""
    from runthrough.project import Project

    return Project(root)


def init(
    root: str | PathLike[str],
    *,
    example: str | None = None,
    sop: str | PathLike[str] | None = None,
    openapi: str | PathLike[str] | None = None,
    model: str | None = None,
) -> "Project":
    """Start a project in that folder: from a procedure and an OpenAPI file, as an example such as `freight`, or
    as a small one to grow. `model` becomes its drafting model, which `project.draft()` then uses.
    """
    from runthrough.author.start import start_project

    start_project(root, example=example, sop=sop, openapi=openapi, model=model)
    return open(root)


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'runthrough' has no attribute {name!r}")
    globals()[name] = value = getattr(import_module(f"runthrough.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return __all__
