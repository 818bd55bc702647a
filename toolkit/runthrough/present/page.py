"""A result that is sentences and tables, and shows the same ones in a terminal and in a notebook."""

import math
from collections.abc import Iterator

import polars as pl

from runthrough.present.terminal import Format, print_frame, say
lazy from runthrough.present.display import render


class Page:
    """`frame` is the table that programs get."""

    frame: pl.DataFrame

    def parts(self) -> Iterator[str | pl.DataFrame]:
        raise NotImplementedError

    def print(self, format: Format = "table") -> None:
        if format != "table":
            print_frame(self.frame, format)
            return
        for number, part in enumerate(self.parts()):
            if number:
                say()
            say(part) if isinstance(part, str) else print_frame(part)

    def _repr_html_(self) -> str:
        return render("page", parts=self.parts())._repr_html_()

    def __repr__(self) -> str:
        return "\n".join(map(str, self.parts()))


def at_most(share: float) -> str:
    """A bound as a percentage, rounded up so that it never claims more than was shown."""
    digits = 0 if share >= 0.1 else 1 - math.floor(math.log10(share * 100))
    return f"{math.ceil(round(share * 100 * 10**digits, 6)) / 10**digits:.{digits}f}%"
