"""The mocking map: what answers each tool in a rehearsal. Like the rest of a scan, it runs no code."""

import ast

from runthrough.author.scan.code import Module, Sources
from runthrough.errors import InputError
from runthrough.spec.files import read_text
from runthrough.spec.folder import Spec
from runthrough.spec.tools import declared_tools


def mocking_map(spec: Spec) -> dict[str, str]:
    """`mock` or `live`, for each of the project's tools."""
    return _in_python(spec) | {tool.name: "live" if tool.live else "mock" for tool in declared_tools(spec)}


def _in_python(spec: Spec) -> dict[str, str]:
    """The marked functions of `tools.py`, those that it imports from the files beside it too."""
    if not (spec.root / "tools.py").is_file():
        return {}
    sources = Sources()

    def parsed(*parts: str) -> Module:
        label = "/".join(parts) + ".py"
        try:
            return Module(spec.root / label, label, read_text(spec.root / label, label=label, max_mb=5), sources)
        except SyntaxError as error:
            raise InputError(f"{label}:{error.lineno}: {error.msg}. Mend it, then scan again.") from None

    tools = parsed("tools")
    for parts in {tuple(dotted.split(".")[:-1]) for dotted in tools.imports.values()}:
        if parts and all(parts) and spec.root.joinpath(*parts).with_suffix(".py").is_file():
            parsed(*parts)
    modes = {}
    for name in [*tools.imports, *(name for scope, name in tools.bound if scope is tools.tree)]:
        node = top.origin if (top := tools.top(name)) else None
        marks = [] if node is None else [node.callee, node] if isinstance(node.tree, ast.Call) else node.decorators
        if mark := next((each for each in marks if each.dotted == "runthrough.tool"), None):
            modes[name] = "live" if (live := mark.given("live")) and live.value() else "mock"
    return modes
