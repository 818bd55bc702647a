"""Show that an AI agent follows a procedure: rehearse it, grade it, and report what was not checked."""

from os import PathLike

lazy from runthrough.author.start import start_project
lazy from runthrough.errors import InputError
lazy from runthrough.grade.conversation import Conversation
lazy from runthrough.project import Project
lazy from runthrough.rehearse.tools import ToolError, tool
lazy from runthrough.rehearse.turn import Turn
lazy from runthrough.rehearse.world import World
lazy from runthrough.rehearse.wrap import wrap
lazy from runthrough.run import Run

__all__ = ["Conversation", "InputError", "Project", "Run", "ToolError", "Turn", "World", "init", "open", "tool", "wrap"]


def open(root: str | PathLike[str] = ".") -> Project:
    """The project in that folder."""
    return Project(root)


def init(
    root: str | PathLike[str],
    *,
    example: str | None = None,
    sop: str | PathLike[str] | None = None,
    openapi: str | PathLike[str] | None = None,
    model: str | None = None,
) -> Project:
    """Start a project in that folder: from a procedure and an OpenAPI file, as an example such as `freight`, or
    as a small one to grow. `model` becomes its drafting model, which `project.draft()` then uses.
    """
    start_project(root, example=example, sop=sop, openapi=openapi, model=model)
    return open(root)
