"""Keeping keys out of messages, tables and reports."""

import os
import re
from collections.abc import Iterable

_SECRET_NAME = re.compile(r"(API_?KEY|_KEY|_KEY_ID|_TOKEN|_SECRET|PASSWORD)$|BEARER", re.IGNORECASE)
# Providers quote a wrong key in part (sk-ab***yz), and addresses can carry one.
_KEY_SHAPED = re.compile(r"\bsk-[\w*-]{8,}|(?<=[?&]key=)[\w-]+|(?<=://)[^/\s@]+(?=@)")
_SHORTEST_KEY = 8  # shorter ones are placeholders such as "none", and ordinary words


def redact(text: str, also: Iterable[str] = ()) -> str:
    """An error's text without any key of the environment. `also` names further variables that hold one."""
    names = {*filter(_SECRET_NAME.search, os.environ), *also}
    for key in sorted((os.environ.get(name, "").strip() for name in names), key=len, reverse=True):
        if len(key) >= _SHORTEST_KEY:
            text = text.replace(key, "[key]")
    return _KEY_SHAPED.sub("[key]", text)
