"""Writing a scan's drafts without undoing the user's corrections.

`scan.lock` has a hash of each draft as it was written. What still has that hash is the scan's to update. What has
another, or is gone, the user decided.
"""

import json
from dataclasses import dataclass, field
from typing import Any

from runthrough.author.scan.drafts import Item
from runthrough.errors import InputError
from runthrough.spec.edit import Change, edit
from runthrough.spec.files import read_text, write_text
from runthrough.spec.flows import BRIEF_FILE, read_brief
from runthrough.spec.folder import Spec
from runthrough.spec.hashes import digest
from runthrough.spec.yaml import MAX_MB, Place

LOCK_FILE = "scan.lock"


@dataclass
class Keeper:
    """Gathers the changes, and `write` makes them. `changes` has the names `added`, `updated` and so on, by list."""

    spec: Spec
    changes: dict[tuple[str, str], list[str]] = field(default_factory=dict)

    def __post_init__(self) -> None:
        self._drafted = self._read_lock()
        self._added: dict[str, list[Item]] = {}
        self._replaced: list[Change] = []
        self._brief: str | None = None

    def offer(self, key: str, drafts: dict[str, Item], places: dict[str, Place]) -> None:
        """Drafts for the list `key`, and where each item that the project now has is written."""
        known = self._drafted.setdefault(key, {})
        files = self.spec.files(key)
        written = {place.file: value for value, place in files}
        by_name = next((place.at(key) for value, place in files if isinstance(value.get(key), dict)), None)
        for name, draft in drafts.items():
            place = places.get(name)
            if known.get(name) == digest(draft) or (place and name not in known) or (name in known and not place):
                continue
            if place is None:
                if by_name:
                    self._replaced.append(Change(by_name.at(name), draft))
                else:
                    self._added.setdefault(key, []).append(draft)
                self._note(key, "added", name)
            elif known[name] == digest(written[place.file][key][place.steps[-1]]) and not self._has_comment(place):
                self._replaced.append(Change(place, draft))
                self._note(key, "updated", name)
            else:
                self._note(key, "kept as you edited them, though the draft has changed", name)
                continue
            known[name] = digest(draft)
        for name in (name for name in known if name in places and name not in drafts):
            self._note(key, "kept, though this scan did not find them", name)

    def offer_brief(self, draft: str) -> None:
        known = self._drafted.setdefault("brief", {})
        there = digest(read_brief(self.spec)) if (self.spec.root / BRIEF_FILE).is_file() else None
        if there == known.get(BRIEF_FILE) != digest(draft):
            self._brief, known[BRIEF_FILE] = draft, digest(draft)
            self._note("brief", "updated" if there else "added", BRIEF_FILE)

    def write(self) -> None:
        edit(self.spec.root, self._replaced, add=self._added, own_file="scanned")
        if self._brief is not None:
            write_text(self.spec.root / BRIEF_FILE, self._brief)
        write_text(self.spec.root / LOCK_FILE, json.dumps(self._drafted, indent=1, sort_keys=True) + "\n")

    def _note(self, key: str, what: str, name: str) -> None:
        self.changes.setdefault((key, what), []).append(name)

    def _has_comment(self, place: Place) -> bool:
        last = max(line for steps, line in place.lines.items() if steps[: len(place.steps)] == place.steps)
        lines = read_text(self.spec.root / place.file, label=place.file, max_mb=MAX_MB).split("\n")
        return any(" #" in f" {line}" for line in lines[place.line - 1 : last])

    def _read_lock(self) -> dict[str, dict[str, str]]:
        if not (path := self.spec.root / LOCK_FILE).exists():
            return {}
        try:
            drafted: Any = json.loads(read_text(path, label=LOCK_FILE, max_mb=MAX_MB))
            return {key: dict(hashes) for key, hashes in drafted.items()}
        except ValueError, TypeError, AttributeError:
            raise InputError(f"{LOCK_FILE} is damaged. Restore it, or delete it: your edits stay either way.") from None
