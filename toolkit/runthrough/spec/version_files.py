"""The `versions/` folder: text for git, which is only ever added to.

versions/scenarios/ID/moves.jsonl    each move, with who, when, and the hash of what was moved
versions/scenarios/ID/N.json         published version N
versions/fixtures/HASH/NAME          a table of seed records or a caller's file, shared by the versions that have it
"""

import json
import re
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path
from typing import Annotated, Any, Literal, get_args

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from runthrough.errors import InputError
from runthrough.spec.hashes import digest

FOLDER = "versions"
State = Literal["draft", "validating", "awaiting_review", "published", "archived"]
STATES: tuple[State, ...] = get_args(State)
FROZEN = ("published", "archived")

FixturePath = Annotated[str, Field(pattern=rf"^{FOLDER}/fixtures/[0-9a-f]{{16}}/[^/\\]*[^/\\.]$")]


class _Stored(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class Move(_Stored):
    """`hash` is that of the version's content, or of its frozen file once it has one."""

    scenario_id: str
    version: int
    state: State
    by: str
    at: datetime
    hash: str


class FrozenTable(_Stored):
    key: list[str]
    file: FixturePath


class Content(_Stored):
    """All that a version is. `files` gives the frozen copy of each; `now` is the project's clock, if it sets one."""

    scenario: dict[str, Any]
    files: dict[str, FixturePath]
    records: dict[str, FrozenTable]
    now: str | None


class Frozen(_Stored):
    """`identity` stands in once the YAML no longer has the scenario. `clock` is `now`, else when it was published."""

    scenario_id: str
    version: int
    identity: dict[str, Any]
    clock: str
    content: Content

    @property
    def path(self) -> str:
        return f"{folder_of(self.scenario_id)}/{self.version}.json"

    @property
    def text(self) -> bytes:
        return f"{json.dumps(self.model_dump(mode='json'), indent=1)}\n".encode()

    @property
    def fixtures(self) -> list[str]:
        return [*self.content.files.values(), *(table.file for table in self.content.records.values())]


def safe_name(name: str) -> str:
    """A name for a file that every file system takes, and tells from any other."""
    if re.fullmatch(r"(?!(con|prn|aux|nul|com\d|lpt\d)$)[a-z0-9][a-z0-9_-]{0,79}", name):
        return name
    return f"{'-'.join(re.findall('[a-z0-9]+', name.lower()))[:60] or 'id'}+{digest(name)[:8]}"


def folder_of(scenario_id: str) -> str:
    return f"{FOLDER}/scenarios/{safe_name(scenario_id)}"


def moves_path(scenario_id: str) -> str:
    return f"{folder_of(scenario_id)}/moves.jsonl"


def moves_text(moves: Iterable[Move]) -> bytes:
    return "".join(f"{move.model_dump_json()}\n" for move in moves).encode()


def bytes_hash(content: bytes) -> str:
    """The same whichever line endings git checks a file out with."""
    return digest(content.replace(b"\r\n", b"\n"))


def fixture_path(name: str, content: bytes) -> str:
    return f"{FOLDER}/fixtures/{bytes_hash(content)}/{name}"


def read_fixture(root: Path, path: str) -> bytes:
    return _verified(root, path, path.split("/")[2])


def read_frozen(root: Path, move: Move) -> Frozen:
    """The version that this move published or archived."""
    path = f"{folder_of(move.scenario_id)}/{move.version}.json"
    try:
        frozen = Frozen.model_validate_json(_verified(root, path, move.hash))
    except ValidationError:
        raise _altered(path, "is not a frozen version") from None
    if frozen.path != path:
        raise _altered(path, "holds another version")
    return frozen


def read_moves(root: Path) -> dict[str, list[Move]]:
    """Each scenario's moves, oldest first. A record that no series of moves could have left is refused."""
    found = {}
    for folder in sorted((root / FOLDER / "scenarios").glob("[!.]*/")):
        label = folder.relative_to(root).as_posix()
        file, moves = folder / "moves.jsonl", list[Move]()
        for number, line in enumerate(file.read_bytes().splitlines() if file.is_file() else [], 1):
            try:
                move = Move.model_validate_json(line)
            except ValidationError:
                raise _altered(f"{label}/moves.jsonl:{number}", "is not a move") from None
            if folder_of(move.scenario_id) != label or not _follows(move, moves):
                raise _altered(f"{label}/moves.jsonl:{number}", "does not follow from the moves before it")
            moves.append(move)
        published = {f"{move.version}.json" for move in moves if move.state == "published"}
        for stray in (each.name for each in folder.glob("[0-9]*.json") if each.name not in published):
            raise _altered(f"{label}/moves.jsonl", f"has lost the move that published {stray}")
        if moves:
            found[moves[0].scenario_id] = moves
    return found


def _follows(move: Move, earlier: list[Move]) -> bool:
    frozen = {each.version: each for each in earlier if each.state in FROZEN}
    if last := frozen.get(move.version):
        return (last.state, move.state, move.hash) == ("published", "archived", last.hash)
    return move.version == len(frozen) + 1 and move.state != "archived"


def _verified(root: Path, path: str, hash: str) -> bytes:
    if not (root / path).is_file():
        raise _altered(path, "is missing")
    content = (root / path).read_bytes()
    if bytes_hash(content) != hash:
        raise _altered(path, "has been changed since it was published")
    return content


def _altered(where: str, what: str) -> InputError:
    return InputError(
        f"{where} {what}. Nothing under {FOLDER}/ is edited by hand: restore it from git. "
        "To change a scenario, edit its YAML, which makes a new draft."
    )
