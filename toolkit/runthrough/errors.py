"""The one error that users are meant to read."""

from collections.abc import Iterable
from difflib import get_close_matches


class InputError(Exception):
    """Bad input or usage. The message says what happened, where, and what to do; commands exit with 2."""


def did_you_mean(word: object, choices: Iterable[str]) -> str:
    """The end of a message about an unknown name: its nearest valid spelling, else the choices."""
    spellings = {choice.casefold(): choice for choice in sorted(choices)}
    if nearest := get_close_matches(str(word).casefold(), spellings, n=1):
        return f' Did you mean "{spellings[nearest[0]]}"?'
    if not spellings:
        return ""
    names = list(spellings.values())
    return f" Choose from: {', '.join(names[:30])}{', …' if len(names) > 30 else ''}."
