"""What a rule's own syntax says about how to break it."""

import re
from collections.abc import Iterator
from contextlib import suppress
from re import _parser  # type: ignore[attr-defined]
from typing import Any

from sqlglot import exp

from runthrough.conditions.parse import parse
from runthrough.spec.rules import Rule

_MOST_PHRASES = 4
_OF_CATEGORY = {"CATEGORY_DIGIT": "1", "CATEGORY_SPACE": " ", "CATEGORY_NOT_WORD": " "}


class Clues:
    """`names` are those that it reads. `texts` are its strings, and for each pattern some strings that match."""

    def __init__(self, rule: Rule) -> None:
        nodes = [node for text in rule.expressions for node in parse(text).walk()]
        literals = [node for node in nodes if isinstance(node, exp.Literal)]
        strings = [literal for literal in literals if literal.is_string]
        same = (name for binding in rule.bindings.values() for name in binding.same)
        self.names = {node.name for node in (*nodes, *strings) if isinstance(node, exp.Identifier | exp.Literal)}
        self.names.update(same)
        self.texts = list(dict.fromkeys(text for literal in strings for text in _matching(literal)))
        written = (literal.name for literal in literals if not literal.is_string)
        self.numbers = list(dict.fromkeys(int(text) if text.isdigit() else float(text) for text in written))


def _matching(literal: exp.Literal) -> Iterator[str]:
    parent, text = literal.parent, literal.name
    if isinstance(parent, exp.Like | exp.ILike):
        yield text.replace("%", "")
    elif isinstance(parent, exp.RegexpLike | exp.RegexpFullMatch | exp.SimilarTo) or (
        isinstance(parent, exp.Anonymous) and parent.name.lower().startswith("regexp")
    ):
        if literal.index in (None, 1):  # the others are flags and replacements
            with suppress(re.error):  # DuckDB knows some syntax that Python does not
                yield from (_phrase(_parser.parse(text), choice) for choice in range(_MOST_PHRASES))
    elif not isinstance(parent, exp.Interval):
        yield text


def _phrase(pattern: Any, choice: int) -> str:
    """A short match of a parsed pattern, which takes the nth way at each fork."""
    text = ""
    for operation, operand in pattern:
        match str(operation):
            case "LITERAL":
                text += chr(operand)
            case "RANGE":
                text += chr(operand[0])
            case "CATEGORY":
                text += _OF_CATEGORY.get(str(operand), "x")
            case "ANY" | "NOT_LITERAL" | "NEGATE":
                text += " " if choice % 2 else "x"
            case "IN":
                text += _phrase(operand[:1], choice)
            case "BRANCH":
                text += _phrase(operand[1][choice % len(operand[1])], choice)
            case "SUBPATTERN":
                text += _phrase(operand[-1], choice)
            case "MAX_REPEAT" | "MIN_REPEAT":
                text += _phrase(operand[2], choice) * operand[0]
    return text
