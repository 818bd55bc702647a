"""Reading through the escapes of a URL or of quoted JSON, which hide where a value starts and how it is spelled."""

import re
from urllib.parse import unquote

_ESCAPE = re.compile(r"%[0-7][\dA-F]|%[C-F][\dA-F](?:%[89AB][\dA-F]){1,3}|\\u[\dA-F]{4}|\\(?-i:[nrt\"])", re.IGNORECASE)


def unescaped(text: str) -> tuple[str, list[int]] | None:
    """The text as it reads, and where each of its characters and its end are in `text`. None if it has no escapes."""
    pieces: list[str] = []
    places: list[int] = []
    done = 0
    for found in _ESCAPE.finditer(text):
        meant = unquote(found[0]) if found[0][0] == "%" else found[0].encode().decode("unicode_escape")
        pieces += [text[done : found.start()], meant[0]]
        places += range(done, found.start() + 1)
        done = found.end()
    return ("".join([*pieces, text[done:]]), [*places, *range(done, len(text) + 1)]) if done else None
