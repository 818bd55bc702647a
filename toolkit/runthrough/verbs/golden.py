"""Versions, suites, schedules, bundles and sign-off."""

from runthrough.verbs.base import Verbs


class Golden(Verbs):
    pass
