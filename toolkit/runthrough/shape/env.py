"""Named environments: the records, the tools and the suite, kept as text under `environments/NAME/`."""

import json
import os
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any, NamedTuple

import polars as pl

from runthrough.errors import InputError, did_you_mean
from runthrough.shape.undo import Applied, record
from runthrough.spec.edit import REMOVED, Change, edited_files
from runthrough.spec.folder import CONFIG_FILE, Spec
from runthrough.spec.transaction import Rewrite, content, edit_lock
from runthrough.spec.yaml import Place, read_yaml

FOLDER = "environments"
_SETTINGS = "environment.json"
_KEYS = ("now", "records")
_STEMS = ("tools", "scenarios", "suites", "flows", "personas")


class _Environment(NamedTuple):
    """`settings` are its keys of `runthrough.yaml`, and `files` are by their paths from the project's folder."""

    settings: dict[str, Any]
    files: dict[str, bytes]


def save(spec: Spec, name: str) -> Applied:
    """What the name held before, if the project has moved on from it, is kept under another."""
    if not re.fullmatch(r"[^\W_][\w.-]{0,59}(?<!\.)", name):
        raise InputError(f'an environment cannot be named "{name}". Use up to 60 letters, digits, "-" and "_".')
    with edit_lock(spec.root):
        saved, now = _saved(spec.root), _in_use(spec)
        name = next((each for each in saved if each.casefold() == name.casefold()), name)
        wanted: dict[str, bytes | None] = {}
        notes = [
            f"{path} is outside the project's folder, so it is not kept." for path in _named(spec) if _outside(path)
        ]
        if (old := saved.get(name, now)) != now:
            wanted |= dict.fromkeys(_as_files(name, old)) | _as_files(earlier := _free(f"{name}-earlier", saved), old)
            notes.append(f'What "{name}" held before is kept as "{earlier}".')
        return _write(spec.root, f'Save the environment "{name}".', wanted | _as_files(name, now), notes)


def use(spec: Spec, name: str) -> Applied:
    """Work that no environment holds is saved first."""
    with edit_lock(spec.root):
        saved, now = _saved(spec.root), _in_use(spec)
        if name not in saved:
            raise InputError(f'no environment "{name}".{did_you_mean(name, saved) or " Save one: env save NAME"}')
        target, notes = saved[name], []
        held = {each for environment in saved.values() for each in environment.files.items()}
        in_the_way = {path: there for path in target.files if (there := content(spec.root / path)) is not None}
        unsaved = {path: there for path, there in in_the_way.items() if (path, there) not in held}
        wanted: dict[str, bytes | None] = {path: None for path in _own(spec.root) if path not in target.files}
        if now not in saved.values() or unsaved:
            kept = _free("unsaved", saved)
            wanted |= _as_files(kept, _Environment(now.settings, now.files | unsaved))
            notes.append(f'Work that was not saved is kept as the environment "{kept}".')
        changes = [
            Change(Place(CONFIG_FILE).at(key), target.settings.get(key, REMOVED))
            for key in _KEYS
            if target.settings.get(key) != now.settings.get(key)
        ]
        wanted |= {file.name: text.encode() for file, text in edited_files(spec.root, changes).items()}
        return _write(spec.root, f'Use the environment "{name}".', wanted | target.files, notes)


def environments(spec: Spec) -> pl.DataFrame:
    """A row for each. It is `in_use` if the project is exactly as it was saved."""
    now = _in_use(spec)
    rows = [(name, each == now, len(each.files)) for name, each in _saved(spec.root).items()]
    return pl.DataFrame(rows, {"name": pl.String, "in_use": pl.Boolean, "files": pl.Int64}, orient="row")


def _write(root: Path, summary: str, wanted: dict[str, bytes | None], notes: list[str]) -> Applied:
    rewrites = {path: Rewrite(content(root / path), after) for path, after in wanted.items()}
    changed = {path: rewrite for path, rewrite in rewrites.items() if rewrite.before != rewrite.after}
    if not changed:  # a row in the log would give `undo` nothing to take back
        return Applied(None, [summary], [*notes, "It is so already, and nothing was changed."], [], "")
    return replace(record(root, "env", [summary], changed, notes=notes), diff="")  # whole files, which the log has


def _in_use(spec: Spec) -> _Environment:
    written = read_yaml(spec.root / CONFIG_FILE, label=CONFIG_FILE)[0]
    paths = {*_own(spec.root), *(path for path in _named(spec) if not _outside(path))}
    files = {path: held for path in sorted(paths) if (held := content(spec.root / path)) is not None}
    return _Environment({key: written[key] for key in _KEYS if written.get(key) is not None}, files)


def _own(root: Path) -> Iterator[str]:
    """The files that count by being there, so that a switch must take them away."""
    for stem in _STEMS:
        beside = (file for file in root.glob("*.*") if file.stem.lower() == stem)
        for file in *beside, *(root / stem).rglob("*.*"):
            path = file.relative_to(root)
            hidden = any(step.startswith(".") for step in path.parts)
            if path == Path("tools.py") or (file.suffix.lower() in (".yaml", ".yml") and not hidden):
                yield path.as_posix()


def _named(spec: Spec) -> list[str]:
    """Seed files, and the files that callers hand over. A procedure is never part of an environment."""
    names = [records.file for records in spec.config.records.values() if records.file]
    with suppress(InputError):  # work in progress is saved too
        names += [file.path for scenario in spec.scenarios for file in scenario.files]
    paths = (Path(os.path.normpath(spec.root / name)) for name in names if name not in spec.config.procedure)
    return [(path.relative_to(spec.root) if path.is_relative_to(spec.root) else path).as_posix() for path in paths]


def _outside(path: str) -> bool:
    return Path(path).is_absolute()


def _saved(root: Path) -> dict[str, _Environment]:
    found = {}
    for file in sorted((root / FOLDER).glob(f"*/{_SETTINGS}")):
        settings, place = read_yaml(file, label=file.relative_to(root).as_posix())
        if not isinstance(settings, dict):
            raise place.error("this should hold the environment's now and records. Restore it from git.")
        paths = (path for path in sorted((file.parent / "files").rglob("*")) if path.is_file())
        files = {path.relative_to(file.parent / "files").as_posix(): path.read_bytes() for path in paths}
        found[file.parent.name] = _Environment(settings, files)
    return found


def _as_files(name: str, environment: _Environment) -> dict[str, bytes | None]:
    settings = f"{json.dumps(environment.settings, indent=1, ensure_ascii=False)}\n".encode()
    files = {f"{FOLDER}/{name}/files/{path}": held for path, held in environment.files.items()}
    return {**files, f"{FOLDER}/{name}/{_SETTINGS}": settings}


def _free(stem: str, saved: dict[str, _Environment]) -> str:
    taken = {name.casefold() for name in saved}
    return next(name for number in count(1) if (name := f"{stem}-{number}").casefold() not in taken)
