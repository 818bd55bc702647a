"""Agents and tools that are made by subclassing a framework's."""

import ast
from collections.abc import Iterator

from runthrough.author.scan.code import Node

_DEEPEST = 6


def lineage(node: Node, depth: int = 0) -> list[Node]:
    """A class or a call of one: that class and those above it, down to the names that a library defines."""
    made = node.callee.origin
    if not isinstance(made.tree, ast.ClassDef) or depth > _DEEPEST:
        return [made] * bool(depth)
    return [made, *(each for base in made.tree.bases for each in lineage(made.at(base), depth + 1))]


def settings(node: Node) -> Iterator[Node]:
    """Where its settings can be, nearest first: the call, then each class's `super().__init__(…)` and attributes."""
    if isinstance(node.tree, ast.Call):
        yield node
    for each in (each for each in lineage(node) if isinstance(each.tree, ast.ClassDef)):
        if start := each.given("__init__"):
            yield from (call for call in start.inside() if isinstance(call.tree, ast.Call) and call.name == "__init__")
        yield each


def setting(node: Node, *keys: str) -> str:
    return next(filter(None, (each.text(*keys) for each in settings(node))), "")


def is_extended(made: Node) -> bool:
    return any(base.origin == made for base in made.module.sources.bases.get(made.name, ()))
