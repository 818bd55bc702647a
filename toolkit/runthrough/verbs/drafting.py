"""Drafting, reviewing and auditing a suite."""

from runthrough.verbs.base import Verbs


class Drafting(Verbs):
    pass
