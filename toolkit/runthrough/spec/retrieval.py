"""A rule's `retrieval`."""

from typing import Literal

from pydantic import Field

from runthrough.spec.model import Model


class Retrieval(Model):
    """The passages fetched, against those that hold the answers. `top` counts only the first few of each search."""

    measure: Literal["recall", "precision", "mrr"] = "recall"
    at_least: float = Field(gt=0, le=1)
    top: int | None = Field(None, ge=1)
