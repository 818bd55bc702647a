"""What each group of `Project`'s methods builds on."""

from collections.abc import Callable
from os import PathLike
from typing import TYPE_CHECKING, cast

import polars as pl

if TYPE_CHECKING:
    from runthrough.project import Project


AnyPath = str | PathLike[str]


class Verbs:
    @property
    def _project(self) -> Project:
        return cast("Project", self)

    def _tables(self) -> dict[str, Callable[[], pl.DataFrame]]:
        """The tables that `sql` has beside the runs' own, each read only if a query names it. Groups add theirs."""
        return {}
