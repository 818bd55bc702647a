"""Widgets for exploring a project, and JupyterLab."""

from runthrough.verbs.base import Verbs


class Exploring(Verbs):
    pass
