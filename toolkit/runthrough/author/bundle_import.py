"""Importing a bundle: all that the project lacks, or nothing. No code is loaded, the project's or anyone's."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import polars as pl

from runthrough.author.bundle_archive import refused, unpack
from runthrough.author.bundle_contents import data_files, frozen_files, listing, settings, written
from runthrough.author.bundle_settings import with_keys
from runthrough.author.moves import versions_lock
from runthrough.errors import InputError
from runthrough.spec.edit import edited_files
from runthrough.spec.files import write_text
from runthrough.spec.folder import CONFIG_FILE, Spec
from runthrough.spec.hashes import digest
from runthrough.spec.rules import Rule
from runthrough.spec.scenarios import Scenario
from runthrough.spec.seeds import read_seeds
from runthrough.spec.transaction import edit_lock, replace_all
from runthrough.spec.version_files import bytes_hash, moves_path, moves_text
from runthrough.spec.versions import Versions

_OWN_FILE = "imported"


def import_bundle(root: Path, file: Path) -> pl.DataFrame:
    """A row for each thing in the bundle: `added`, `unchanged`, or `kept` where the project's own stays."""
    contents = unpack(file)
    with TemporaryDirectory() as folder:
        try:
            for name, content in contents.items():
                write_text(Path(folder, name), content)
            bundle = _Bundle(Spec(Path(folder)), contents)
        except (InputError, OSError) as error:
            raise refused(file, str(error).replace(folder, "it")) from None
        plan = _Plan(Spec(root), bundle, file)
        if plan.files or any(plan.items.values()):
            with versions_lock(root), edit_lock(root):
                plan = _Plan(Spec(root), bundle, file)  # again, now that no move or edit can come between
                texts = edited_files(root, add=plan.items, own_file=_OWN_FILE)
                edited = {path.relative_to(root).as_posix(): text.encode() for path, text in texts.items()}
                replace_all(root, plan.files | edited)
    return listing(plan.rows)


class _Bundle:
    """Read in full, so that whatever is wrong with it shows before the project is looked at."""

    def __init__(self, spec: Spec, contents: dict[str, bytes]) -> None:
        self.spec, self.contents, self.versions = spec, contents, Versions(spec)
        self.data = data_files(spec, spec.scenarios, spec.rules)
        self.frozen = {name: list(frozen_files(self.versions, name)) for name in self.versions.moves}
        every = [version for name in self.versions.ids for version in self.versions.of(name)]
        self.has_drafts = any(not version.frozen for version in every)
        try:
            for version in every:
                self.versions.fixture(version)
        except ValueError, TypeError:
            raise InputError("the records or clock of a frozen version cannot be read") from None
        used = {CONFIG_FILE, "scenarios.yaml", "rules.yaml", *self.data, *map(moves_path, self.frozen)}
        for name in sorted(contents.keys() - used.union(*self.frozen.values())):
            raise InputError(f'it holds "{name}", which none of its scenarios or rules needs')


class _Plan:
    """What importing would write. Making one raises on any conflict, naming them all."""

    def __init__(self, spec: Spec, bundle: _Bundle, file: Path) -> None:
        self.spec, self.bundle = spec, bundle
        self.files: dict[str, bytes] = {}
        self.items: dict[str, list[dict[str, Any]]] = {}
        self.rows: list[tuple[str, str, str]] = []
        self.conflicts: list[str] = []
        self._items("scenario", spec.scenarios, bundle.spec.scenarios)
        self._items("rule", spec.rules, bundle.spec.rules)
        self._python_rules()
        self._versions()
        self._settings()
        if self.conflicts:
            raise InputError(
                "\n  ".join([f"{file} conflicts with this project, so nothing was imported:", *self.conflicts])
                + "\nMake each the same on both sides, or rename it on one, and import again."
            )

    def _items(self, kind: str, ours: Sequence[Rule | Scenario], theirs: Sequence[Rule | Scenario]) -> None:
        have, added = {each.id: each for each in ours}, self.items.setdefault(f"{kind}s", [])
        for each, typed in zip(theirs, written(self.bundle.spec, f"{kind}s"), strict=True):
            if each.id in have and digest(have[each.id]) != digest(each):
                self.conflicts.append(f'the {kind} "{each.id}" differs from the one at {have[each.id].place}')
            added += [typed] * (each.id not in have)
            self.rows.append((kind, each.id, "unchanged" if each.id in have else "added"))

    def _python_rules(self) -> None:
        """A bundle must not choose what is imported from outside the project at the next run."""
        have = {rule.id for rule in self.spec.rules}
        for rule in (rule for rule in self.bundle.spec.rules if rule.python and rule.id not in have):
            module = (rule.python or "").rpartition(":")[0].removesuffix(".py").split(".")
            file = f"{'/'.join(module)}.py"
            if not (all(map(str.isidentifier, module)) and (self.spec.root / file).is_file()):
                self.conflicts.append(
                    f'the rule "{rule.id}" needs {file}, and a bundle carries no code: read that file, and copy it here'
                )

    def _versions(self) -> None:
        """Moves are only ever added to, so one side's must continue the other's."""
        versions = Versions(self.spec)
        for name, theirs in self.bundle.versions.moves.items():
            ours = versions.moves.get(name, [])
            if any(a != b for a, b in zip(ours, theirs, strict=False)):
                self.conflicts.append(f'the versions of "{name}" have another history in {moves_path(name)}')
                continue
            if name in versions.written and name not in self.bundle.versions.written and len(theirs) > len(ours):
                self.conflicts.append(f'the scenario "{name}" is also at {versions.written[name].place}')
            for path in self.bundle.frozen[name]:
                self._file(path)
            if len(theirs) > len(ours):
                self._write(moves_path(name), moves_text(theirs))
            self.rows.append(("versions", name, "added" if len(theirs) > len(ours) else "unchanged"))

    def _settings(self) -> None:
        ours, theirs, typed = self.spec.config, self.bundle.spec.config, settings(self.bundle.spec)
        top: dict[str, Any] = {}
        # The project's own scenarios would play differently on another clock, so it is set only where there are none.
        unused = not self.spec.scenarios
        if ours.timezone != theirs.timezone:
            if unused and "timezone" not in ours.model_fields_set:
                top["timezone"] = theirs.timezone
            else:
                self.conflicts.append(f"the timezone is {theirs.timezone} in the bundle, and {ours.timezone} here")
        if theirs.now and not ours.now and unused:
            top["now"] = typed["now"]
        elif (ours.now and ours.in_zone(ours.now)) != (theirs.now and theirs.in_zone(theirs.now)):
            self._differs(
                "setting", "now", f"now is {theirs.now or 'not set'} in the bundle, and {ours.now or 'not set'} here"
            )
        for key in "procedure", "knowledge":
            if key in typed and not getattr(ours, key):
                top[key] = typed[key]
            elif lacking := [name for name in getattr(theirs, key) if name not in getattr(ours, key)]:
                self.conflicts.append(f"the {key} here does not list {', '.join(lacking)}")
        settled, records = self._records(typed)
        for path in self.bundle.data:
            if path not in settled:
                self.rows.append(("file", path, "added" if self._file(path) else "unchanged"))
        if top or records:
            self.files[CONFIG_FILE] = with_keys(self.spec.root / CONFIG_FILE, top, records)
            self.rows += [("setting", name, "added") for name in [*top, *(f"records.{name}" for name in records)]]

    def _records(self, typed: dict[str, Any]) -> tuple[set[str], dict[str, Any]]:
        """The seed files that the project has tables of its own for, and the tables that it lacks."""
        settled, lacking = set(), {}
        for name, theirs in self.bundle.spec.config.records.items():
            if (ours := self.spec.config.records.get(name)) is None:
                lacking[name] = typed["records"][name]
            elif (ours.key, ours.shown_by) != (theirs.key, theirs.shown_by):
                self.conflicts.append(f'the records "{name}" have another key or shown_by here')
            elif ours.file and not (self.spec.root / ours.file).exists():
                if digest(ours) != digest(theirs):
                    self.conflicts.append(f'the records "{name}" name the file {ours.file} here, which is missing')
            else:
                settled.add(Path(theirs.file or "").as_posix())
                if _table(self.spec, name) == self.bundle.spec.seeds[name]:
                    self.rows.append(("records", name, "unchanged"))
                else:
                    self._differs(
                        "records", name, f'the records "{name}" differ from those in {ours.file or CONFIG_FILE}'
                    )
        return settled, lacking

    def _differs(self, kind: str, name: str, conflict: str) -> None:
        """Published versions bring their own records and clock. Only a draft plays on the project's."""
        if self.bundle.has_drafts:
            self.conflicts.append(conflict)
        else:
            self.rows.append((kind, name, "kept"))

    def _file(self, path: str) -> bool:
        """Whether it is new."""
        here, content = self.spec.root / path, self.bundle.contents[path]
        if not here.exists():
            self._write(path, content)
        elif not here.is_file() or bytes_hash(here.read_bytes()) != bytes_hash(content):
            self.conflicts.append(f"the file {path} differs")
        return path in self.files

    def _write(self, path: str, content: bytes) -> None:
        if not (self.spec.root / path).resolve().is_relative_to(self.spec.root):
            self.conflicts.append(f"{path} leads out of the project, through a link")
        self.files[path] = content


def _table(spec: Spec, name: str) -> object:
    """One table's seeds, whether or not the other tables' files are there yet."""
    return read_seeds(spec.root, spec.config.model_copy(update={"records": {name: spec.config.records[name]}}))[name]
