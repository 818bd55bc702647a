"""Progress bars and notices, for terminals and notebooks. Both go to standard error."""

import re
import sys
from typing import Never

lazy from tqdm.auto import tqdm

_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    """The text with control characters spelt out, so that it cannot move the cursor or recolour the screen."""
    return _CONTROL.sub(lambda found: found[0].encode("unicode_escape").decode(), text)


def progress_bar(label: str, *, total: int | None, unit: str = " conversations") -> tqdm[Never]:
    """A bar that appears after a second of work, and never in a pipe or a log."""
    return tqdm(desc=label, total=total, unit=unit, unit_scale=unit == "B", delay=1, leave=False, disable=None)


def notice(message: str) -> None:
    """Tell the user something beside the result, so that standard output stays the result alone."""
    print(printable(message), file=sys.stderr)
