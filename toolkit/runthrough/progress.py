"""Progress bars and notices, for terminals and notebooks. Both go to standard error."""

import sys
from typing import TYPE_CHECKING, Never

if TYPE_CHECKING:
    from tqdm import tqdm


def progress_bar(label: str, *, total: int | None, unit: str = " conversations") -> "tqdm[Never]":
    """A bar that appears after a second of work, and never in a pipe or a log."""
    from tqdm.auto import tqdm

    return tqdm(desc=label, total=total, unit=unit, unit_scale=unit == "B", delay=1, leave=False, disable=None)


def notice(message: str) -> None:
    """Tell the user something beside the result, so that standard output stays the result alone."""
    print(message, file=sys.stderr)
