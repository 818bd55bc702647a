"""The files that a scan may look at."""

import os
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from pathspec import GitIgnoreSpec

from runthrough.errors import InputError, did_you_mean
from runthrough.spec.files import read_text

MAX_FILES = 50_000
_SKIPPED = {"node_modules", "site-packages", "__pycache__", "venv", "build", "dist", "tests", "test", "secrets"}
_HOLDS_SKILLS = {".claude", ".agents", ".codex", ".github"}
_ENVIRONMENT = ("pyvenv.cfg", "conda-meta")
_SECRET_WORD = r"secrets?|credentials?|creds|tokens?|keys?|api_?keys?|passwords?|service[-_]?account|env"
_SECRETS = re.compile(
    rf"(?:{_SECRET_WORD})\.py|(?:.*[._-])?(?:{_SECRET_WORD})(?:[._-].*)?\.(?:json|ya?ml|txt)|.*\.(?:env|pem|key)", re.I
)
_TESTS = re.compile(r"test_.*\.py|.*_test\.py|conftest\.py")

Ignores = list[tuple[Path, GitIgnoreSpec]]


def files_under(paths: Sequence[Path], *, ignore: Sequence[str], without: set[Path]) -> list[Path]:
    """Every file once. One that is named outright is taken even if git ignores it, unless it holds secrets."""
    found: dict[Path, None] = {}
    for given in paths:
        if not given.exists():
            beside = [str(each) for each in given.parent.glob("*")]
            raise InputError(f'no file or folder "{given}".{did_you_mean(given, beside)}')
        path = given.resolve()
        if not path.is_dir() and _holds_secrets(path):
            raise InputError(f"{given}: by its name it holds secrets, so it is not read. Name the agent's code.")
        own = (path, _patterns(ignore, "scan.ignore in runthrough.yaml"))
        for file in _walk(path, _inherited(path), own, without) if path.is_dir() else [path]:
            found[file] = None
            if len(found) > MAX_FILES:
                raise InputError(f"{given} has more than {MAX_FILES:,} files. Name the folders of the agent's code.")
    return list(found)


def _walk(top: Path, inherited: Ignores, own: tuple[Path, GitIgnoreSpec], without: set[Path]) -> Iterator[Path]:
    pending = [(top, inherited)]
    while pending:
        folder, ignores = pending.pop(0)
        ignores = ignores + _gitignore(folder)
        for path in sorted(folder.iterdir()) if os.access(folder, os.R_OK | os.X_OK) else ():
            if path.is_symlink() or path in without or _ignored(path, [*ignores, own]):
                continue
            if path.is_dir():
                hidden = path.name.startswith(".") and path.name not in _HOLDS_SKILLS
                environment = any(os.path.lexists(path / name) for name in _ENVIRONMENT)
                if not (hidden or environment or path.name in _SKIPPED):
                    pending.append((path, ignores))
            elif path.is_file() and _is_wanted(path.relative_to(top)):
                yield path


def _is_wanted(file: Path) -> bool:
    """The hidden folders that hold skills also hold settings, and those may hold keys."""
    is_setting = file.name.lower() != "skill.md" and not _HOLDS_SKILLS.isdisjoint(file.parts)
    return not (is_setting or _holds_secrets(file) or _TESTS.fullmatch(file.name))


def _holds_secrets(path: Path) -> bool:
    return path.name.startswith(".") or bool(_SECRETS.fullmatch(path.name))


def _ignored(path: Path, ignores: Ignores) -> bool:
    """The nearest file that has a say decides."""
    says = (
        spec.check_file(path.relative_to(at).as_posix() + "/" * path.is_dir()).include for at, spec in ignores[::-1]
    )
    return next((said for said in says if said is not None), False)


def _inherited(folder: Path) -> Ignores:
    """The `.gitignore` files above a folder, in its repository. They lapse if they ignore the folder itself."""
    top = next((each for each in (folder, *folder.parents) if (each / ".git").exists()), folder)
    ignores = [found for above in folder.parents[::-1] if above.is_relative_to(top) for found in _gitignore(above)]
    return [] if _ignored(folder, ignores) else ignores


def _gitignore(folder: Path) -> Ignores:
    if not (file := folder / ".gitignore").is_file():
        return []
    return [(folder, _patterns(read_text(file, label=str(file), max_mb=1).splitlines(), str(file)))]


def _patterns(lines: Sequence[str], label: str) -> GitIgnoreSpec:
    try:
        return GitIgnoreSpec.from_lines(lines)
    except (ValueError, re.error) as error:
        raise InputError(f"{label}: {error}. Correct the pattern.") from None
