"""A scenario's versions: those frozen under `versions/`, and the YAML wherever it differs from the last of them."""

import json
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cached_property
from pathlib import Path
from typing import Any
from weakref import WeakKeyDictionary

from runthrough.errors import InputError, did_you_mean
from runthrough.spec import version_files as files
from runthrough.spec.fixtures import Fixture
from runthrough.spec.folder import Spec
from runthrough.spec.hashes import digest
from runthrough.spec.scenarios import IDENTITY, Scenario
from runthrough.spec.version_files import FROZEN, Content, Frozen, FrozenTable, Move, State
from runthrough.spec.yaml import Place

_SEED_TEXTS: WeakKeyDictionary[Spec, dict[str, bytes]] = WeakKeyDictionary()


@dataclass(frozen=True)
class Version:
    """`hash` is of its content, so publishing leaves it as it is. `move` put it in its state."""

    scenario: Scenario
    number: int
    state: State
    hash: str
    move: Move | None = None
    frozen: Frozen | None = None

    @property
    def id(self) -> str:
        return self.scenario.id

    @property
    def as_played(self) -> Scenario:
        """The scenario, handing over the frozen copies of its files."""
        if not (self.frozen and (copies := self.frozen.content.files)):
            return self.scenario
        own = [file.model_copy(update={"path": copies[file.path]}) for file in self.scenario.files]
        script = [line.model_copy(update={"files": [copies[f] for f in line.files]}) for line in self.scenario.script]
        return self.scenario.model_copy(update={"files": own, "script": script})

    def __str__(self) -> str:
        return f"{self.id}@{self.number}"


class Versions:
    """Every version in a project. Reading one that has been tampered with is refused, by its file's name."""

    def __init__(self, spec: Spec) -> None:
        self.spec = spec
        self.moves = files.read_moves(spec.root)
        self.written = {scenario.id: scenario for scenario in spec.scenarios}
        self._of: dict[str, list[Version]] = {}
        self._fixtures: dict[str, Fixture] = {}
        self._verified: set[str] = set()

    @property
    def ids(self) -> list[str]:
        """Those in the YAML, then those that live on only as frozen versions."""
        gone = (name for name in self.moves if name not in self.written and self.of(name))
        return [*self.written, *gone]

    def of(self, scenario_id: str) -> list[Version]:
        """Oldest first. Only the last can be anything but published or archived."""
        if scenario_id not in self._of:
            self._of[scenario_id] = self._read(scenario_id)
        return self._of[scenario_id]

    def current(self, scenario_id: str, *, drafts: bool = False) -> Version | None:
        """What a run plays: the latest published version, else the draft. With `drafts`, a draft comes first."""
        live = [version for version in self.of(scenario_id) if version.state != "archived"]
        published = [version for version in live if version.frozen and not drafts]
        return next(reversed(published or live), None)

    @property
    def published(self) -> list[Version]:
        return [each for name in self.moves for each in self.frozen(name) if each.state == "published"]

    def named(self, name: str) -> tuple[str, Version | None]:
        """The scenario that `ID` or `ID@N` names, and in the second case its version."""
        scenario_id, _, number = name.rpartition("@")
        if name in (ids := self.ids):
            return name, None
        if scenario_id not in ids:
            raise InputError(f'no scenario "{scenario_id or name}".{did_you_mean(scenario_id or name, ids)}')
        numbered = {str(version.number): version for version in self.of(scenario_id)}
        if number not in numbered:
            raise InputError(f'"{scenario_id}" has no version {number}. It has {", ".join(numbered)}.')
        return scenario_id, numbered[number]

    def content(self, version: Version) -> Content:
        return version.frozen.content if version.frozen else self._content(version.scenario)

    def fixture(self, version: Version) -> Fixture | None:
        """The world that it plays in; None where that is the project's own of today."""
        if not (frozen := version.frozen):
            return None
        tables = frozen.content.records
        if (tables, frozen.clock) == (self._tables, self._now):
            return None
        if (name := digest(tables, frozen.clock)) not in self._fixtures:
            seeds = {
                records: dict(map(json.loads, files.read_fixture(self.spec.root, table.file).splitlines()))
                for records, table in tables.items()
            }
            keys = {records: table.key for records, table in tables.items()}
            self._fixtures[name] = Fixture(name, datetime.fromisoformat(frozen.clock), keys, seeds)
        return self._fixtures[name]

    def freeze(self, version: Version) -> tuple[Frozen, dict[str, bytes]]:
        """A draft as it would be published, and the files that hold it, by path."""
        scenario = version.scenario
        # To the hour, so that versions published together share a world.
        hour = datetime.now(UTC).replace(minute=0, second=0, microsecond=0)
        frozen = Frozen(
            scenario_id=scenario.id,
            version=version.number,
            identity=_identity(scenario),
            clock=self._now or hour.isoformat(),
            content=self._content(scenario),
        )
        held = {self._tables[name].file: text for name, text in self._seed_texts.items()}
        held |= {copy: self._file(path) for path, copy in frozen.content.files.items()}
        return frozen, held | {frozen.path: frozen.text}

    def frozen(self, scenario_id: str) -> list[Version]:
        """Its published and archived versions, oldest first."""
        moves = (move for move in self._last_moves(scenario_id).values() if move.state in FROZEN)
        return [self._frozen(move, self.written.get(scenario_id)) for move in moves]

    def _last_moves(self, scenario_id: str) -> dict[int, Move]:
        return {move.version: move for move in self.moves.get(scenario_id, [])}

    def _read(self, scenario_id: str) -> list[Version]:
        written, last, versions = self.written.get(scenario_id), self._last_moves(scenario_id), self.frozen(scenario_id)
        if written is None:
            return versions
        hash, number = digest(self._content(written)), len(versions) + 1
        if versions and (same := versions[-1]).hash == hash:
            # The YAML's own object, so that messages point at its lines.
            return [*versions[:-1], Version(written, same.number, same.state, hash, same.move, same.frozen)]
        # What was validated or put up for review is this very text, or it is a draft again.
        move = last[number] if number in last and last[number].hash == hash else None
        return [*versions, Version(written, number, move.state if move else "draft", hash, move)]

    def _frozen(self, move: Move, written: Scenario | None) -> Version:
        frozen = files.read_frozen(self.spec.root, move)
        for path in set(frozen.fixtures) - self._verified:
            files.read_fixture(self.spec.root, path)
            self._verified.add(path)
        identity = _identity(written) if written else frozen.identity
        scenario = Scenario.parse(frozen.content.scenario | identity | {"id": move.scenario_id}, Place(frozen.path))
        if {file.path for file in scenario.files} != frozen.content.files.keys():
            raise InputError(f"{frozen.path} does not hold a copy of each of its files. Restore it from git.")
        return Version(scenario, move.version, move.state, digest(frozen.content), move, frozen)

    def _content(self, scenario: Scenario) -> Content:
        return Content.model_construct(
            scenario=scenario.model_dump(mode="json", by_alias=True, exclude_defaults=True, exclude=IDENTITY),
            files={
                each.path: files.fixture_path(Path(each.path).name, self._file(each.path)) for each in scenario.files
            },
            records=self._tables,
            now=self._now,
        )

    def _file(self, path: str) -> bytes:
        """Empty where a run would refuse it, which keeps a draft's mistake from stopping the published version."""
        file = (self.spec.root / path).resolve()
        return file.read_bytes() if file.is_file() and file.is_relative_to(self.spec.root) else b""

    @cached_property
    def _now(self) -> str | None:
        config = self.spec.config
        return config.in_zone(config.now).isoformat() if config.now else None

    @property
    def _seed_texts(self) -> dict[str, bytes]:
        if self.spec not in _SEED_TEXTS:
            _SEED_TEXTS[self.spec] = {
                name: "".join(f"{json.dumps(row)}\n" for row in self.spec.seeds.get(name, {}).items()).encode()
                for name in self.spec.config.records
            }
        return _SEED_TEXTS[self.spec]

    @cached_property
    def _tables(self) -> dict[str, FrozenTable]:
        return {
            name: FrozenTable.model_construct(
                key=self.spec.config.records[name].key, file=files.fixture_path(f"{files.safe_name(name)}.jsonl", text)
            )
            for name, text in self._seed_texts.items()
        }


def same_versions(spec: Spec, numbers: dict[str, int]) -> dict[str, Scenario]:
    """These versions as they now stand: frozen since, or the YAML. No seed file is read."""
    if not numbers:
        return {}
    versions, found = Versions(spec), {}
    for name, number in numbers.items():
        frozen = versions.frozen(name)
        if number <= len(frozen):
            found[name] = frozen[number - 1].scenario
        elif number == len(frozen) + 1 and name in versions.written:
            found[name] = versions.written[name]
    return found


def _identity(scenario: Scenario) -> dict[str, Any]:
    return scenario.model_dump(mode="json", include=IDENTITY, exclude_defaults=True)
