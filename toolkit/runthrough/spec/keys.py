"""Record keys as text, so that `77` and `"77"` are one. `rt_id` in `conditions/macros.sql` is the SQL twin."""

import re

SEPARATOR = "\x1f"
_TRAILING_ZEROS = re.compile(r"(-?(?:0|[1-9][0-9]*))(?:\.0+|(\.[0-9]*[1-9])0*)")


def key_text(key: object) -> str:
    """The text of a key: one value, or a tuple or list of them where the key has several fields."""
    if isinstance(key, tuple | list):
        return SEPARATOR.join(map(key_text, key))
    text = str(key).lower() if isinstance(key, bool) else str(key)
    if "." in text and (number := _TRAILING_ZEROS.fullmatch(text)):
        return number[1] + (number[2] or "")
    return text


def key_label(text: str) -> str:
    """A key's text as people read it."""
    return text.replace(SEPARATOR, ", ")
