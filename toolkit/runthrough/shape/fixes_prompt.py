"""Adding lines to an agent's prompt, in a text file or in a Python string."""

import ast
import json
import os
from collections.abc import Sequence
from pathlib import Path

from runthrough.errors import InputError, did_you_mean
from runthrough.spec.files import read_text
from runthrough.spec.folder import Spec
from runthrough.store import scan_tables
from runthrough.store.folders import Store

_TEXT = (".md", ".txt", ".prompt", ".j2", ".jinja", ".jinja2", "")
_HOW = "Name it with --to FILE, or --to FILE.py:NAME for a string in Python."


def with_lines(spec: Spec, store: Store, lines: Sequence[str], to: str | None) -> tuple[Path, str]:
    """The prompt's file, and what it would hold with those of the lines that it lacks. Writes nothing.

    `to` is `FILE`, `FILE.py:NAME` or `FILE.py:LINE`. By default it is the one prompt that the latest scan found.
    """
    name, marker, where = (to or _scanned(store)).rpartition(".py:")
    label = f"{name}.py" if marker else where
    file = Path(os.path.normpath(spec.root / Path(label).expanduser()))
    if file in {spec.root / each for each in spec.config.procedure}:
        raise InputError(f"{label} is the procedure, which is what the agent is held to. {_HOW}")
    if not marker and file.suffix.lower() not in _TEXT:
        raise InputError(f"{label} is not a plain text file, so lines cannot be added at its end. {_HOW}")
    read_text(file, label=label, max_mb=5)
    text = file.read_bytes().decode()
    return file, _in_python(text, label, where, lines) if marker else text + _addition(text, lines)


def _scanned(store: Store) -> str:
    prompts = scan_tables.read(store).filter(kind="prompt").select("file", "line").unique(maintain_order=True).rows()
    found = [f"{file}:{line}" if file.endswith(".py") else file for file, line in prompts]
    if len(found) != 1:
        seen = (
            f"the scan found several prompts: {', '.join(found)}" if found else "no scan has found the agent's prompt"
        )
        raise InputError(f"{seen}. {_HOW}")
    return str(found[0])


def _addition(prompt: str, lines: Sequence[str]) -> str:
    words, end = " ".join(prompt.split()), "\r\n" if "\r\n" in prompt else "\n"
    new = "".join(f"- {line}{end}" for line in dict.fromkeys(lines) if line not in words)
    return new and ("" if prompt.endswith("\n") or not prompt else end) + new


def _in_python(code: str, label: str, where: str, lines: Sequence[str]) -> str:
    body = code.removeprefix("\ufeff")
    try:
        string = _string(ast.parse(body), label, where)
    except SyntaxError as error:
        raise InputError(f"{label}:{error.lineno}: {error.msg}. Nothing was changed.") from None
    parts = [each.value for each in ast.walk(string) if isinstance(each, ast.Constant)]
    old = "".join(each for each in parts if isinstance(each, str))
    added = _addition(old, lines)
    if not added:
        return code
    rows = body.encode().splitlines(keepends=True)  # ast counts columns in bytes
    end = sum(map(len, rows[: (string.end_lineno or 1) - 1])) + (string.end_col_offset or 0)
    before, after = body.encode()[:end].decode(), body.encode()[end:].decode()
    if before[-3:] in ('"""', "'''") and not set(added) & set("\\{}") and before[-3:] not in added:
        new = before[:-3] + added.replace("\n", "\r\n" if "\r\n" in body else "\n") + before[-3:] + after
    else:  # Python joins strings that stand side by side
        new = f"{before} {json.dumps(added, ensure_ascii=False)}{after}"
    return code[: len(code) - len(body)] + new


def _string(tree: ast.Module, label: str, where: str) -> ast.expr:
    """The longest string in what is assigned to that name, or in what starts on that line."""
    assigned = {
        target.id: node.value
        for node in ast.walk(tree)
        if isinstance(node, ast.Assign | ast.AnnAssign) and node.value
        for target in (node.targets if isinstance(node, ast.Assign) else [node.target])
        if isinstance(target, ast.Name)
    }
    holders = [assigned[where]] if where in assigned else []
    holders += [each for each in ast.walk(tree) if isinstance(each, ast.expr) and str(each.lineno) == where]
    strings = [
        each
        for holder in holders
        for each in ast.walk(holder)
        if isinstance(each, ast.JoinedStr) or (isinstance(each, ast.Constant) and isinstance(each.value, str))
    ]
    if not strings:
        meant = "" if where in assigned else did_you_mean(where, assigned)
        raise InputError(f'{label} has no string at "{where}".{meant} {_HOW}')
    return max(strings, key=lambda each: len(ast.unparse(each)))
