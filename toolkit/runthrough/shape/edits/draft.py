"""A scratch copy of a project, in which edits are made and checked before any real file is touched."""

import os
import shutil
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from runthrough.errors import InputError
from runthrough.spec.edit import Change, Item, edited_files
from runthrough.spec.files import write_text
from runthrough.spec.folder import Spec
from runthrough.spec.knowledge_documents import knowledge_files
from runthrough.spec.transaction import Rewrite, content
from runthrough.spec.yaml import Place, read_yaml

HISTORY = "history"
_LARGEST_UNNAMED_FILE = 50 * 2**20
_NOT_READ = ("data/runs", "data/edits", "data/judgements", "reports", "environments")


class Draft:
    """`spec` is the project with the edits so far. `notes` are what the user should know before applying them."""

    def __init__(self, root: Path) -> None:
        self.root, self.spec = root, Spec(root)
        self.notes: list[str] = []
        self.made_live: list[str] = []
        self._before: dict[str, bytes | None] = {}

    @property
    def rewrites(self) -> dict[str, Rewrite]:
        every = {path: Rewrite(before, content(self.root / path)) for path, before in self._before.items()}
        return {path: rewrite for path, rewrite in every.items() if rewrite.before != rewrite.after}

    def write(self, file: Path, new: str | bytes) -> None:
        file = Path(os.path.normpath(file))
        if not file.is_relative_to(self.root):
            raise InputError(f"{file.name} is outside the project's folder, so it is not edited. Change it by hand.")
        self._before.setdefault(file.relative_to(self.root).as_posix(), content(file))
        write_text(file, new)
        self.spec = Spec(self.root)

    def change(self, place: Place, fields: Mapping[str, Any]) -> None:
        """Set these keys of the item at `place`."""
        self.splice([Change(place.at(key), value) for key, value in fields.items()])

    def splice(self, changes: Sequence[Change]) -> None:
        self._write_all(edited_files(self.root, changes))

    def add(self, key: str, item: Item) -> None:
        self._write_all(edited_files(self.root, add={key: [item]}, own_file="asked"))

    def keep(self, key: str, item: Item) -> None:
        """Add to `history/KEY.yaml`, which no run reads."""
        self._write_all(edited_files(self.root / HISTORY, add={key: [item]}))

    def kept(self, key: str) -> list[dict[str, Any]]:
        place = Place(f"{HISTORY}/{key}.yaml", steps=(key,))
        return self.written(place) if (self.root / place.file).is_file() else []

    def written(self, place: Place) -> Any:
        """The value at `place` as the user wrote it, shorthand and all."""
        value = read_yaml(self.root / place.file, label=place.file)[0]
        for step in place.steps:
            value = value[step]
        return value

    def _write_all(self, texts: Mapping[Path, str]) -> None:
        for file, text in texts.items():
            self.write(file, text)


@contextmanager
def draft_of(spec: Spec) -> Iterator[Draft]:
    with TemporaryDirectory() as folder:
        # As deep as the project is, so that a document named `../sop.md` has its place too.
        root = Path(folder).resolve().joinpath(*spec.root.parts[1:])
        for path in {*own_files(spec.root), *_named_files(spec)}:
            if (spec.root / path).is_file() and not Path(path).is_absolute():
                copy = Path(os.path.normpath(root / path))
                if copy.is_relative_to(Path(folder).resolve()):
                    copy.parent.mkdir(parents=True, exist_ok=True)
                    shutil.copyfile(spec.root / path, copy)
        yield Draft(root)


def own_files(root: Path) -> Iterator[str]:
    """All that the project's code might import or open."""
    for top, folders, names in os.walk(root, followlinks=True):
        here = Path(top).relative_to(root)
        folders[:] = [name for name in folders if _may_be_read(root, here / name)]
        files = (here / name for name in names if (root / here / name).is_file())
        yield from (file.as_posix() for file in files if (root / file).stat().st_size <= _LARGEST_UNNAMED_FILE)


def _may_be_read(root: Path, folder: Path) -> bool:
    installed = folder.name in ("node_modules", "__pycache__") or (root / folder / "pyvenv.cfg").exists()
    loops = (root / folder).parent.resolve().is_relative_to((root / folder).resolve())
    return not (installed or loops or folder.name.startswith(".") or folder.as_posix() in _NOT_READ)


def _named_files(spec: Spec) -> Iterator[str]:
    yield from spec.config.procedure
    yield from (records.file for records in spec.config.records.values() if records.file)
    with suppress(InputError):  # the draft will say what is wrong, if an edit needs them
        yield from knowledge_files(spec)
