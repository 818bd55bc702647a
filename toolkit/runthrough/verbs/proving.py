"""Injected mistakes, statistics and shrinking."""

from runthrough.verbs.base import Verbs


class Proving(Verbs):
    pass
