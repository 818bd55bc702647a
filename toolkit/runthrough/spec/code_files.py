"""The files that a module rests on, read from its source: what it imports, wherever it does, and what it names."""

import ast
import os
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

_PROSE = (".md", ".prompt", ".j2", ".jinja", ".jinja2", ".yaml", ".yml", ".toml")
_DATA = (".txt", ".json", ".jsonl", ".csv")
_WRITES = ("write", "writelines", "write_text", "write_bytes", "dump", "touch", "to_csv", "write_csv", "FileHandler")


def rests_on(root: Path, files: Iterable[Path], package: Path | None) -> set[Path]:
    """These files, and at any remove the others that they need from the project or from their own `package`."""
    found, queue = set(files), list(files)
    for file in queue:
        try:
            nodes = list(ast.walk(ast.parse(file.read_bytes()))) if file.suffix == ".py" else []
        except (SyntaxError, ValueError):
            continue  # its bytes are hashed, and importing it says what is wrong
        for other in {*_imported(nodes, file, root, package), *_named(nodes, file, root)} - found:
            found.add(other)
            queue.append(other)
    return found


def _imported(nodes: list[ast.AST], file: Path, root: Path, package: Path | None) -> Iterator[Path]:
    for node in nodes:
        if not isinstance(node, ast.Import | ast.ImportFrom):
            continue
        module, level = (node.module or "", node.level) if isinstance(node, ast.ImportFrom) else ("", 0)
        for alias in node.names:
            steps = [step for step in f"{module}.{alias.name}".split(".") if step]
            base = package.parent if package and steps[0] == package.name else root
            base = file.parents[min(level, len(file.parents)) - 1] if level else base
            for path in (base.joinpath(*steps[:count]) for count in range(1, len(steps) + 1)):
                yield from filter(Path.is_file, [path / "__init__.py", path.with_name(f"{path.name}.py")])


def _named(nodes: list[ast.AST], file: Path, root: Path) -> Iterator[Path]:
    """A data file that code which writes files names may be its log, which every run would change."""
    texts = {node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str)}
    suffixes = _PROSE if any(map(_writes, nodes)) else _PROSE + _DATA
    plain = [text for text in texts if re.fullmatch(r"[\w .@/-]{1,200}", text)]
    if not (names := [text for text in plain if text.lower().endswith(suffixes)]):
        return
    starts = {root, *file.parents[:2]}
    # Any text is tried as a path, and pathlib raises on one that is too long.
    starts |= {start / text for start in starts for text in plain if os.path.isdir(start / text)}  # noqa: PTH112
    paths = (Path(os.path.normpath(start / name)) for start in starts for name in names)
    yield from filter(os.path.isfile, (path for path in paths if root in path.parents or file.parent in path.parents))


def _writes(node: ast.AST) -> bool:
    if not isinstance(node, ast.Call):
        return False
    name, given = ast.unparse(node.func).rpartition(".")[2], [*node.args, *(each.value for each in node.keywords)]
    modes = (str(each.value) for each in given if isinstance(each, ast.Constant))
    return name in _WRITES or (name == "open" and any(re.fullmatch(r"[wax][bt+]*|r[bt]?\+b?", mode) for mode in modes))
