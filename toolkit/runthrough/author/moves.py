"""Moving versions from state to state, and listing them."""

import getpass
from collections.abc import Callable, Sequence
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import polars as pl
from filelock import FileLock

from runthrough.errors import InputError, did_you_mean
from runthrough.spec import version_files as files
from runthrough.spec.folder import Spec
from runthrough.spec.scenarios import Scenario
from runthrough.spec.transaction import replace_all
from runthrough.spec.version_files import STATES, Move, State
from runthrough.spec.versions import Version, Versions

_TIME = pl.Datetime("us", "UTC")
_NEXT: dict[State, tuple[State, ...]] = {
    "draft": ("validating",),
    "validating": ("awaiting_review", "draft"),
    "awaiting_review": ("published", "validating"),
    "published": ("archived",),
    "archived": (),
}


def move(
    spec: Spec, names: Sequence[str], state: str, *, by: str | None, validate: Callable[[list[Scenario]], list[str]]
) -> list[Version]:
    """Move all of these one step, or none. Each step towards `published` validates again: tools and rules change."""
    wanted = next((each for each in STATES if each == state.lower().replace("-", "_")), None)
    if wanted is None:
        raise InputError(f'no state "{state}".{did_you_mean(state, STATES)}')
    if not names:
        raise InputError("name the scenarios to move, and then the state.")
    versions, by = Versions(spec), (by or "").strip() or _login()
    chosen = list({str(each): each for each in (_movable(versions, name, wanted) for name in names)}.values())
    forward = [each.scenario for each in chosen if STATES.index(each.state) < STATES.index(wanted) and not each.frozen]
    if forward and (problems := validate(forward)):
        raise InputError("\n  ".join(["validation failed, so nothing was moved:", *problems]))
    written: dict[str, bytes] = {}
    moves = {version.id: list(versions.moves.get(version.id, [])) for version in chosen}
    for version in chosen:
        hash = version.move.hash if version.move else version.hash
        if wanted == "published":
            frozen, held = versions.freeze(version)
            written, hash = written | held, files.bytes_hash(frozen.text)
        at = datetime.now(UTC).replace(microsecond=0)
        moves[version.id] += [
            Move(scenario_id=version.id, version=version.number, state=wanted, by=by, at=at, hash=hash)
        ]
    with versions_lock(spec.root):
        now = files.read_moves(spec.root)
        for name in (name for name in moves if now.get(name) != versions.moves.get(name)):
            raise InputError(f'"{name}" was moved by someone else meanwhile, so nothing was moved. Try again.')
        replace_all(spec.root, written | {files.moves_path(name): files.moves_text(own) for name, own in moves.items()})
    return chosen


def versions_lock(root: Path) -> FileLock:
    return FileLock(root / "data" / "versions.lock")


def versions_table(spec: Spec) -> pl.DataFrame:
    """A row for each version. `plays` marks the one that a plain run plays."""
    versions = Versions(spec)
    rows = [
        (
            *(name, each.number, each.state, each is versions.current(name), each.hash),
            *((each.move.by, each.move.at) if each.move else (None, None)),
            *(each.scenario.name, each.scenario.domain, each.scenario.description, each.scenario.tags),
        )
        for name in versions.ids
        for each in versions.of(name)
    ]
    columns: dict[str, Any] = {"scenario_id": pl.String, "version": pl.Int64, "state": pl.String, "plays": pl.Boolean}
    about: dict[str, Any] = dict.fromkeys(("name", "domain", "description"), pl.String)
    schema = pl.Schema(
        {**columns, "hash": pl.String, "moved_by": pl.String, "moved_at": _TIME, **about, "tags": pl.List(pl.String)}
    )
    return pl.DataFrame(rows, schema, orient="row")


def moves_table(spec: Spec) -> pl.DataFrame:
    """A row for each move, oldest first."""
    rows = [tuple(each.model_dump().values()) for own in files.read_moves(spec.root).values() for each in own]
    columns: dict[str, Any] = {"scenario_id": pl.String, "version": pl.Int64, "state": pl.String, "moved_by": pl.String}
    schema = pl.Schema({**columns, "moved_at": _TIME, "hash": pl.String})
    return pl.DataFrame(rows, schema, orient="row").sort("moved_at", maintain_order=True)


def _movable(versions: Versions, name: str, wanted: State) -> Version:
    scenario_id, version = versions.named(name)
    if version is None:
        published = [each for each in versions.of(scenario_id) if each.state == "published" and wanted == "archived"]
        if len(published) > 1:
            raise InputError(f"say which version to archive: {' or '.join(map(str, published))}.")
        version = published[0] if published else versions.of(scenario_id)[-1]
    if wanted in _NEXT[version.state]:
        return version
    if version.frozen:
        raise InputError(
            f"{version} is {version.state}, which is one-way, so it cannot be moved to {wanted}. "
            "Edit its YAML to make a new draft."
        )
    raise InputError(
        f"{version} is {version.state}, and a version moves one step at a time. "
        f"It can go to {' or '.join(_NEXT[version.state])}, not to {wanted}."
    )


def _login() -> str:
    try:
        return getpass.getuser()
    except KeyError, OSError:
        raise InputError("this account has no name to record. Say who is moving it with --by.") from None
