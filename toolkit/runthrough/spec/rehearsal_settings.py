"""The `rehearsal` section of `runthrough.yaml`."""

from runthrough.spec.model import Model


class RehearsalSettings(Model):
    """The limits of a rehearsal."""

    max_turns: int = 30
