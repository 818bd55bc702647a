"""The chat over typed edits, and the fix plan."""

from runthrough.verbs.base import Verbs


class Shaping(Verbs):
    pass
