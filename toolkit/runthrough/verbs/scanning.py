"""Mapping an agent and its knowledge."""

from runthrough.verbs.base import Verbs


class Scanning(Verbs):
    pass
