"""Changing the seed records, and a fact in the knowledge documents."""

import json
import re
from pathlib import PurePath
from typing import Any, Literal

from pydantic import Field

from runthrough.errors import InputError, did_you_mean
from runthrough.shape.edits.base import BaseEdit, named
from runthrough.spec.documents import CONVERTED
from runthrough.spec.keys import key_label, key_text
from runthrough.spec.knowledge_documents import COLLECTIONS, knowledge_documents, knowledge_files
from runthrough.spec.model import OneOrMore
from runthrough.spec.versions import Versions
lazy from runthrough.shape.edits.draft import Draft
lazy from runthrough.shape.edits.seed_writing import write_record


class _RecordEdit(BaseEdit):
    records: str
    key: OneOrMore[str] = Field(description="The record's key: one value, or one for each field of the key.")

    @property
    def _label(self) -> str:
        return f'{self.records} "{key_label(key_text(self.key))}"'

    def _old(self, draft: Draft) -> dict[str, Any] | None:
        fields = named(self.records, draft.spec.config.records, "records").key
        if len(self.key) != len(fields):
            raise InputError(f"the key of {self.records} is a value for each of: {', '.join(fields)}.")
        return draft.spec.seeds[self.records].get(key_text(self.key))

    def _existing(self, draft: Draft) -> dict[str, Any]:
        if (old := self._old(draft)) is None:
            keys = map(key_label, draft.spec.seeds[self.records])
            raise InputError(f"there is no record {self._label}.{did_you_mean(key_label(key_text(self.key)), keys)}")
        return old

    def _write(self, draft: Draft, values: dict[str, Any] | None) -> None:
        fields = {field for record in draft.spec.seeds[self.records].values() for field in record}
        for field in values or {}:
            if field in draft.spec.config.records[self.records].key:
                if key_text((values or {})[field]) not in map(key_text, self.key):
                    raise InputError(f"{field} is the key of {self.records}. Remove the record and add another.")
            elif fields and field not in fields:
                raise InputError(f'{self.records} has no field "{field}".{did_you_mean(field, fields)}')
        write_record(draft, self.records, self.key, values)
        names = ", ".join(dict.fromkeys(version.id for version in Versions(draft.spec).published))
        note = f"These keep the records that they were published with: {names}. The edit is in their new drafts."
        if names and note not in draft.notes:
            draft.notes.append(note)


class AddRecord(_RecordEdit):
    """A new seed record."""

    kind: Literal["add_record"] = "add_record"
    values: dict[str, Any]

    def make(self, draft: Draft) -> str:
        if self._old(draft) is not None:
            raise InputError(f"there is already a record {self._label}. Change that one, or choose another key.")
        self._write(draft, self.values)
        return f"Add the record {self._label}."


class ChangeRecord(_RecordEdit):
    """Set some fields of a seed record. Dates are ISO text."""

    kind: Literal["change_record"] = "change_record"
    values: dict[str, Any] = Field(min_length=1)

    def make(self, draft: Draft) -> str:
        old = self._existing(draft)
        self._write(draft, self.values)
        changes = (f"{field} from {old.get(field)} to {value}" for field, value in self.values.items())
        return f"Change {self._label}: {', '.join(changes)}."


class RemoveRecord(_RecordEdit):
    """Remove a seed record."""

    kind: Literal["remove_record"] = "remove_record"

    def make(self, draft: Draft) -> str:
        self._existing(draft)
        self._write(draft, None)
        return f"Remove the record {self._label}."


class ChangeFact(BaseEdit):
    """Replace words that stand once in the knowledge documents, or in `file`. With no `old`, add to that file."""

    kind: Literal["change_fact"] = "change_fact"
    old: str = ""
    new: str
    file: str | None = None

    def make(self, draft: Draft) -> str:
        files = knowledge_files(draft.spec)
        if self.file is not None:
            label = PurePath(self.file).as_posix()
            files = {label: named(label, files, "knowledge document")}
        if not self.old.strip():
            if len(files) != 1 or PurePath(label := min(files)).suffix.lower() in (*CONVERTED, *COLLECTIONS):
                raise InputError("a new fact goes at the end of a text or Markdown document. Name one as the file.")
            text = files[label].read_bytes().decode()
            newline = "\r\n" if "\r\n" in text else "\n"
            draft.write(files[label], f"{text.rstrip()}{newline * 2}{self.new.strip()}{newline}")
            return f'Add to {label}: "{self.new}"'
        pattern = _as_words(self.old)
        found = [each.file for each in knowledge_documents(draft.spec) for _ in pattern.finditer(each.text)]
        if len(found := [label for label in found if label in files]) != 1:
            where = (
                f"{len(found)} times in {', '.join(sorted(set(found))[:5])}" if found else "in no knowledge document"
            )
            raise InputError(f'"{self.old}" is {where}. Give words that stand there exactly once.')
        self._replace(draft, label := found[0])
        return f'In {label}, change "{self.old}" to "{self.new}".'

    def _replace(self, draft: Draft, label: str) -> None:
        file = knowledge_files(draft.spec)[label]
        if file.suffix.lower() in CONVERTED:
            raise InputError(f"{label} is not plain text, so it is not edited. Change it in its own editor.")

        def texts() -> list[str]:
            return [each.text for each in knowledge_documents(draft.spec) if each.file == label]

        text, wanted = file.read_bytes().decode(), [_as_words(self.old).sub(lambda _: self.new, old) for old in texts()]
        spellings = [(self.old, self.new), (self.old.replace('"', '""'), self.new.replace('"', '""'))]
        for plain in False, True:
            old, new = (json.dumps(words, ensure_ascii=plain)[1:-1] for words in (self.old, self.new))
            spellings.append((old, new))
        for old, new in spellings:
            for match in _as_words(old).finditer(text):
                draft.write(file, text[: match.start()] + new + text[match.end() :])
                try:
                    if [each.strip() for each in texts()] == [each.strip() for each in wanted]:
                        return
                except InputError:
                    continue
        raise InputError(f"{label} would not read back right with those words in it. Change it by hand.")


def _as_words(text: str) -> re.Pattern[str]:
    """Whole words, whatever the line wraps: "5 days" is not in "15 days"."""
    words = r"\s+".join(map(re.escape, text.split()))
    return re.compile(rf"(?<![0-9]){words}(?![0-9])")
