"""Every component under some paths."""

import os
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from runthrough.author.scan.code import Module, Sources
from runthrough.author.scan.component import Component, mark_sub_agents
from runthrough.author.scan.data_files import KNOWLEDGE_FOLDER, read_data_file
from runthrough.author.scan.files import files_under
from runthrough.author.scan.frameworks import FRAMEWORKS
from runthrough.author.scan.reader import Reader
from runthrough.errors import InputError
from runthrough.progress import progress_bar
from runthrough.spec.files import read_text
from runthrough.spec.folder import Spec
from runthrough.spec.knowledge_documents import COLLECTIONS, DOCUMENTS

MAX_CODE_MB = 5
_OTHER_LANGUAGES = (".ts", ".tsx", ".js", ".mjs", ".go", ".java", ".cs", ".rs", ".rb")


@dataclass(frozen=True)
class Found:
    """`unread` says where something may have been missed."""

    components: list[Component]
    unread: list[str]


def find_components(spec: Spec, paths: Sequence[Path]) -> Found:
    ignore = spec.config.scan.ignore
    files = files_under(paths, ignore=ignore, without={spec.root / name for name in ("data", "reports")})
    found: list[Component] = []
    unread: list[str] = []
    modules: list[Module] = []
    sources = Sources()
    with progress_bar("Scanning", total=len(files), unit=" files") as bar:
        for path in files:
            label = _label(path, spec)
            try:
                if path.suffix in (".py", ".ipynb"):
                    modules.append(Module(path, label, read_text(path, label=label, max_mb=MAX_CODE_MB), sources))
                else:
                    found += read_data_file(path, label)
            except InputError as error:
                unread.append(f"{re.split(r'(?<=[0-9]): |: ', str(error))[0]}: the file cannot be read.")
            except (SyntaxError, ValueError, RecursionError, MemoryError) as error:
                unread.append(f"{label}:{getattr(error, 'lineno', None) or 1}: the file does not parse.")
            bar.update()
    reader = Reader(FRAMEWORKS)
    reader.read(modules)
    components = _once_each([*reader.found, *found, *_knowledge_folders(files, paths, spec)], set(ignore))
    _share_out(components)
    mark_sub_agents(components)
    if others := [path for path in files if path.suffix in _OTHER_LANGUAGES]:
        kinds = ", ".join(sorted({path.suffix for path in others}))
        unread.append(f"Code in other languages than Python is not read ({kinds}): {len(others):,} of the files.")
    components.sort(key=lambda each: (each.file, each.line))
    return Found(components, list(dict.fromkeys([*reader.unread, *unread])))


def _label(path: Path, spec: Spec) -> str:
    return (Path(os.path.relpath(path, spec.root)) if path.anchor == spec.root.anchor else path).as_posix()


def _knowledge_folders(files: list[Path], paths: Sequence[Path], spec: Spec) -> list[Component]:
    tops = [path.resolve() for path in paths]
    above = {each for file in files if file.suffix.lower() in (*DOCUMENTS, *COLLECTIONS) for each in file.parents}
    folders = [each for each in above if KNOWLEDGE_FOLDER.fullmatch(each.name) and any(map(each.is_relative_to, tops))]
    return [Component(each.name, "knowledge", _label(each, spec), 1, "file") for each in sorted(folders)]


def _once_each(found: list[Component], ignored: set[str]) -> list[Component]:
    """Without those ignored, a function that was read twice, or the YAML half of an agent that is in the code."""
    first: dict[tuple[str, str, str, int], Component] = {}
    in_code = {(each.framework, each.name): each for each in found if each.is_agent and each.file.endswith(".py")}
    standing = {}
    for each in (each for each in found if each.name not in ignored):
        if (
            each.is_agent
            and each.file.endswith((".yaml", ".yml"))
            and (coded := in_code.get((each.framework, each.name)))
        ):
            coded.description = coded.description or each.description
        else:
            standing[each] = first.setdefault((each.name, each.kind, each.file, each.line), each)
    for each in first.values():
        each.uses = list(dict.fromkeys(standing[used] for used in each.uses if used in standing))
        each.steps = {name: [standing[one] for one in used if one in standing] for name, used in each.steps.items()}
    return list(first.values())


def _share_out(found: list[Component]) -> None:
    """Code seldom names its skills and documents. Where there is one agent at the top, they are that agent's."""
    used = {one for each in found for one in each.uses}
    teams = [each.team() for each in found if each.is_agent]
    widest = max(teams, key=len, default={})
    if widest and len(widest) == len(teams):
        next(iter(widest)).use([each for each in found if each.kind in ("skill", "knowledge") and each not in used])
