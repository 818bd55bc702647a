"""The `traces` section of `runthrough.yaml`."""

from datetime import datetime

from runthrough.spec.model import Model, OneOrMore


class TraceSettings(Model):
    """How production traces are read and graded."""

    now: datetime | None = None
    judge: str | None = None
    private: OneOrMore[str] = []
