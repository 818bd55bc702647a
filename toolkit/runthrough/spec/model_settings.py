"""The `models` section of `runthrough.yaml`."""

from runthrough.spec.model import Model


class ModelSettings(Model):
    """How to reach and price one model."""

    api_base: str | None = None
