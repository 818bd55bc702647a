"""Typed edits, staleness and environments."""

from runthrough.verbs.base import Verbs


class Changing(Verbs):
    pass
