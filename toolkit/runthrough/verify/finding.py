"""One thing that `lint` found."""

from typing import Literal, NamedTuple


class Finding(NamedTuple):
    """`subject` is the id of the rule or scenario, if it is about one."""

    level: Literal["error", "warning"]
    check: str
    where: str
    subject: str | None
    message: str
