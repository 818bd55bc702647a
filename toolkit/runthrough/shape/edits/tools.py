"""Changing what a declared mock answers, and whether a tool is mock or live."""

import ast
from typing import Any, Literal

from pydantic import Field

from runthrough.errors import InputError
from runthrough.shape.edits.base import BaseEdit, named, some_change
from runthrough.spec.edit import REMOVED
from runthrough.spec.hashes import digest
from runthrough.spec.tools import DeclaredTool, declared_tools
lazy from runthrough.rehearse.tools import Tool, load_tools
lazy from runthrough.shape.edits.draft import Draft

_OF_ANY_TOOL = ("name", "description", "args", "ends", "other_args")


class ChangeMock(BaseEdit):
    """What a tool of `tools.yaml` answers.

    `returns` is the fields or the shape that it gives, or the whole reply of a tool that has no records. A `status`
    from 400 makes it fail with `error`: always, or where the condition `when` holds. One under 300 ends an always.
    """

    kind: Literal["change_mock"] = "change_mock"
    tool: str
    returns: list[Any] | dict[str, Any] | str | None = None
    status: int | None = Field(None, ge=200, le=599)
    error: str | None = None
    when: str | None = None

    def make(self, draft: Draft) -> str:
        if _tool(draft, self.tool).live:
            raise InputError(f"{self.tool} is live, so it has no mock to change. Make it a mock first.")
        if (tool := _declared(draft, self.tool)) is None:
            raise InputError(f"{self.tool} is a function in tools.py. Change its code there.")
        fields: dict[str, Any] = {}
        if self.returns is not None:
            fields["reply" if tool.operation == "reply" else "returns"] = self.returns
            seeds = draft.spec.seeds.get(tool.records or "", {})
            known = dict.fromkeys([*(field for record in seeds.values() for field in record), *tool.args, *tool.set])
            for field in self.returns if seeds and isinstance(self.returns, list) else []:
                named(str(field), known, f"field of {tool.records}")
        if self.status is not None:
            fields |= self._status(tool, self.status)
        if (self.error or self.when) and (self.status or 0) < 400:
            raise InputError("error and when go with a status from 400.")
        draft.change(tool.place, fields)
        return f"Change the mock {self.tool}: {some_change(self.given('tool'), f'the tool {self.tool}')}."

    def _status(self, tool: DeclaredTool, status: int) -> dict[str, Any]:
        must = f"not coalesce({self.when}, false)" if self.when else "false"
        guards = [guard.model_dump(exclude_unset=True) for guard in tool.guards if guard.must != must]
        if status >= 400:
            return {"guards": [{"must": must, "status": status, "error": self.error or f"Status {status}."}, *guards]}
        return {"status": status} | ({"guards": guards or REMOVED} if len(guards) < len(tool.guards) else {})


class SetMode(BaseEdit):
    """Make a tool live, so that it runs for real, or a mock: the one that it had before, or else `reply`."""

    kind: Literal["set_mode"] = "set_mode"
    tool: str
    mode: Literal["mock", "live"]
    reply: list[Any] | dict[str, Any] | str | None = None

    def make(self, draft: Draft) -> str:
        if (tool := _tool(draft, self.tool)).live == (self.mode == "live"):
            raise InputError(f"{self.tool} is already {self.mode}.")
        earlier = {each.get("name"): each for each in draft.kept("tools")}.get(self.tool, {})
        if declared := _declared(draft, self.tool):
            self._set_declared(draft, declared, earlier)
        else:
            self._set_function(draft, tool, earlier)
        if self.mode == "live":
            draft.made_live.append(self.tool)
            draft.notes.append(f"{self.tool} will run for real in rehearsals, with whatever effects it has.")
        return f"Make {self.tool} {'live' if self.mode == 'live' else 'a mock'}."

    def _set_declared(self, draft: Draft, tool: DeclaredTool, earlier: dict[str, Any]) -> None:
        if self.mode == "live":
            mock = {key: value for key, value in draft.written(tool.place).items() if key not in _OF_ANY_TOOL}
            draft.change(tool.place, dict.fromkeys(mock, REMOVED) | {"live": True})
            draft.keep("tools", {"name": self.tool, "mock": {key: mock[key] for key in mock if key != "live"}})
        elif self.reply is not None or "mock" in earlier:
            draft.change(
                tool.place, (earlier["mock"] if self.reply is None else {"reply": self.reply}) | {"live": REMOVED}
            )
        else:
            raise InputError(f"{self.tool} has never had a mock. Say what it should reply.")

    def _set_function(self, draft: Draft, tool: Tool, earlier: dict[str, Any]) -> None:
        source = (draft.root / "tools.py").read_bytes()
        function, mark = _marked(source, self.tool)
        code, name = digest([ast.dump(each) for each in function.body]), getattr(mark, "func", mark)
        # Only the mark would change: a function that has real effects would go on having them, unasked.
        if self.mode == "mock" and (earlier.get("code") != code or self.reply is not None):
            raise InputError(
                f"tools.py:{function.lineno}: {self.tool} may have real effects in its own code. "
                "Make that code a mock, and take live=True out, by hand."
            )
        options = ", ".join(["ends=True"] * tool.ends + ["live=True"] * (self.mode == "live"))
        lines = source.splitlines(keepends=True)
        before = b"".join(lines[: mark.lineno - 1]) + lines[mark.lineno - 1][: mark.col_offset]
        last = mark.end_lineno or mark.lineno
        after = lines[last - 1][mark.end_col_offset :] + b"".join(lines[last:])
        draft.write(
            draft.root / "tools.py", before + f"{ast.unparse(name)}{options and f'({options})'}".encode() + after
        )
        if self.mode == "live":
            draft.keep("tools", {"name": self.tool, "code": code})


def _marked(source: bytes, name: str) -> tuple[ast.FunctionDef | ast.AsyncFunctionDef, ast.expr]:
    for node in reversed(ast.parse(source).body):
        if isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name == name:
            for mark in node.decorator_list:
                if ast.unparse(getattr(mark, "func", mark)).rpartition(".")[2] == "tool":
                    return node, mark
    raise InputError(f"{name} is not marked with @rt.tool in tools.py itself. Change its mark by hand.")


def _tool(draft: Draft, name: str) -> Tool:
    return named(name, load_tools(draft.spec), "tool")


def _declared(draft: Draft, name: str) -> DeclaredTool | None:
    return next((tool for tool in declared_tools(draft.spec) if tool.name == name), None)
