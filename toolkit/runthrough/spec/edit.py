"""The one way that the product edits a user's YAML. The rest stays byte for byte; an edit is all or nothing."""

import json
import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from runthrough.errors import InputError
from runthrough.spec.flows import read_flows, read_personas
from runthrough.spec.folder import Spec
from runthrough.spec.splices import REMOVED, Item, appended, as_yaml, changed
from runthrough.spec.tools import declared_tools
from runthrough.spec.transaction import edit_lock, replace_all
from runthrough.spec.yaml import Place, parse_yaml

__all__ = ["REMOVED", "Change", "Item", "add_items", "as_yaml", "edit", "edited_files", "remove_item", "set_field"]

_BOM = "\ufeff"


class Change(NamedTuple):
    """A new value for the key or list item at `place`. `REMOVED` takes it out."""

    place: Place
    value: Any


def add_items(root: Path, items: Mapping[str, Sequence[Item]], *, own_file: str) -> list[Path]:
    """Add to lists such as `rules`, `waived` and `scenarios`, and return the files changed.

    Items go at the end of `rules.yaml`, or of `rules/OWN_FILE.yaml` where the project has that folder.
    """
    return edit(root, add=items, own_file=own_file)


def set_field(root: Path, place: Place, value: Any) -> list[Path]:
    """Set or add one key, such as `rule.place.at("severity")`, or one item of a list; one past its end is added."""
    return edit(root, [Change(place, value)])


def remove_item(root: Path, place: Place) -> list[Path]:
    """Remove one item of a list, such as `rule.place`, or one key."""
    return edit(root, [Change(place, REMOVED)])


def edit(
    root: Path, changes: Sequence[Change] = (), *, add: Mapping[str, Sequence[Item]] | None = None, own_file: str = ""
) -> list[Path]:
    """Make these changes and additions. If the project would not load afterwards, every file is left as it was."""
    with edit_lock(root):
        after = edited_files(root, changes, add=add, own_file=own_file)
        contents = {file.relative_to(root).as_posix(): text.encode() for file, text in after.items()}
        replace_all(root, contents, then=lambda: _load(Spec(root), after))
    return list(after)


def edited_files(
    root: Path, changes: Sequence[Change] = (), *, add: Mapping[str, Sequence[Item]] | None = None, own_file: str = ""
) -> dict[Path, str]:
    """What each file would hold after `edit`. Writes nothing. Every place is as the files are now."""
    texts: dict[Path, str] = {}

    def text_of(file: Path) -> str:
        return texts[file] if file in texts else file.read_bytes().decode() if file.exists() else ""

    # Removals go last and from the end, so that none moves another's place.
    removals = [change for change in changes if change.value is REMOVED]
    removals.sort(key=lambda change: [(isinstance(step, str), step) for step in change.place.steps], reverse=True)
    for change in [*(change for change in changes if change.value is not REMOVED), *removals]:
        texts[root / change.place.file] = _changed(text_of(root / change.place.file), change)
    for key, items in (add or {}).items():
        if items:
            file = _file_for(root, "rules" if key == "waived" else key, own_file)
            texts[file] = _appended(text_of(file), file.relative_to(root).as_posix(), key, items)
    return texts


def _file_for(root: Path, key: str, own_file: str) -> Path:
    if (root / key).is_dir():
        return root / key / f"{own_file}.yaml"
    there = (file for file in sorted(root.glob("*.*")) if file.name.lower() in (f"{key}.yaml", f"{key}.yml"))
    return next(there, root / f"{key}.yaml")


def _load(spec: Spec, files: Iterable[Path]) -> None:
    readers: dict[str, Callable[[], object]] = {
        "runthrough": lambda: spec.config,
        "rules": lambda: (spec.rules, spec.waived),
        "scenarios": lambda: spec.scenarios,
        "suites": lambda: spec.suites,
        "schedules": lambda: spec.schedules,
        "tools": lambda: declared_tools(spec),
        "flows": lambda: read_flows(spec),
        "personas": lambda: read_personas(spec),
    }
    tops = {Path(Path(os.path.relpath(file.parent.resolve() / file.name, spec.root)).parts[0]) for file in files}
    for name in readers.keys() & {top.stem.lower() for top in tops}:
        readers[name]()


def _read(text: str, label: str) -> Any:
    return parse_yaml(text, label=label)[0]


def _reads_as(text: str, wanted: Any) -> bool:
    try:
        return bool((_read(text, "") or {}) == wanted)
    except InputError:
        return False


def _appended(text: str, label: str, key: str, items: Sequence[Item]) -> str:
    """The file's text with the items added, checked by reading it back."""
    old = _read(text, label) or {}
    if not isinstance(old, dict) or not isinstance(old.get(key) or [], list):
        raise InputError(f'{label}: the file should start with "{key}:" and a list. Nothing was added.')
    new = _BOM * text.startswith(_BOM) + appended(text.removeprefix(_BOM), key, items)
    if not _reads_as(new, old | {key: [*(old.get(key) or []), *items]}):
        raise InputError(
            f'{label}: nothing was added, since it would not read back right. Write "{key}:" as a plain list.'
        )
    return new


def _changed(text: str, change: Change) -> str:
    """The file's text with the change made, checked by reading it back."""
    place, (*path, last) = change.place, change.place.steps
    wanted = holder = json.loads(json.dumps(_read(text, place.file)))  # so that no two aliases share a value
    try:
        for step in path:
            holder = holder[step]
        if change.value is REMOVED:
            del holder[last]
        elif isinstance(holder, list) and last == len(holder):
            holder.append(change.value)
        else:
            holder[last] = change.value
        new = _BOM * text.startswith(_BOM) + changed(text.removeprefix(_BOM), place.steps, change.value)
    except LookupError, TypeError:
        raise place.error(
            f"nothing was changed, since {'.'.join(map(str, place.steps))} is not written here."
        ) from None
    if not _reads_as(new, wanted):
        raise place.error("nothing was changed, since it would not read back right. Write it without YAML aliases.")
    return new
