"""The files that a module rests on, read from its source: what it imports, wherever it does, and what it names."""

import ast
import os
import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple

_PROSE = (".md", ".prompt", ".j2", ".jinja", ".jinja2", ".yaml", ".yml", ".toml")
_DATA = (".txt", ".json", ".jsonl", ".csv")
_WRITES = ("write", "writelines", "write_text", "write_bytes", "dump", "touch", "to_csv", "write_csv", "FileHandler")


def rests_on(root: Path, files: Iterable[Path], package: Path | None) -> set[Path]:
    """These files, and at any remove the others that they need from the project or from their own `package`."""
    found, queue = set(files), list(files)
    for file in queue:
        source = _parsed(file.read_bytes() if file.suffix == ".py" else b"")
        for other in {*_imported(source, file, root, package), *_named(source, file, root)} - found:
            found.add(other)
            queue.append(other)
    return found


class _Source(NamedTuple):
    """`steps` are the texts that could be part of a path, and `names` those that could name a file that it reads."""

    imports: list[ast.Import | ast.ImportFrom]
    steps: set[str]
    names: set[str]


@lru_cache(maxsize=1024)
def _parsed(code: bytes) -> _Source:
    try:
        nodes = list(ast.walk(ast.parse(code)))
    except SyntaxError, ValueError:
        nodes = []  # its bytes are hashed, and importing it says what is wrong
    texts = {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}
    steps = {text for text in texts if re.fullmatch(r"[\w .@/-]{1,200}", text)}
    # A data file that is named by code which writes files may be its log, which every run would change.
    suffixes = _PROSE if any(map(_writes, nodes)) else _PROSE + _DATA
    imports = [node for node in nodes if isinstance(node, ast.Import | ast.ImportFrom)]
    return _Source(imports, steps, {text for text in steps if text.lower().endswith(suffixes)})


def _imported(source: _Source, file: Path, root: Path, package: Path | None) -> Iterator[Path]:
    for node in source.imports:
        module, level = (node.module or "", node.level) if isinstance(node, ast.ImportFrom) else ("", 0)
        for alias in node.names:
            steps = [step for step in f"{module}.{alias.name}".split(".") if step]
            base = package.parent if package and steps[0] == package.name else root
            base = file.parents[min(level, len(file.parents)) - 1] if level else base
            for path in (base.joinpath(*steps[:count]) for count in range(1, len(steps) + 1)):
                yield from filter(Path.is_file, [path / "__init__.py", path.with_name(f"{path.name}.py")])


def _named(source: _Source, file: Path, root: Path) -> Iterator[Path]:
    if not source.names:
        return
    starts = {root, *file.parents[:2]}
    # Any text is tried as a path, and pathlib raises on one that is too long.
    starts |= {start / text for start in starts for text in source.steps if os.path.isdir(start / text)}  # noqa: PTH112
    paths = (Path(os.path.normpath(start / name)) for start in starts for name in source.names)
    yield from filter(os.path.isfile, (path for path in paths if root in path.parents or file.parent in path.parents))


def _writes(node: ast.AST) -> bool:
    if not isinstance(node, ast.Call):
        return False
    name, given = ast.unparse(node.func).rpartition(".")[2], [*node.args, *(each.value for each in node.keywords)]
    modes = (str(each.value) for each in given if isinstance(each, ast.Constant))
    return name in _WRITES or (name == "open" and any(re.fullmatch(r"[wax][bt+]*|r[bt]?\+b?", mode) for mode in modes))
