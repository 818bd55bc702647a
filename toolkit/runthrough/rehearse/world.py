"""The mock world: seed records shared by all conversations, and each conversation's changes to them."""

from collections.abc import Iterator, Mapping, MutableMapping
from datetime import datetime
from typing import Any, NamedTuple

from runthrough.errors import did_you_mean
from runthrough.rehearse.failures import ToolError
from runthrough.rehearse.loans import Loan, Record
from runthrough.rehearse.values import plain, settled
from runthrough.spec.config import Config
from runthrough.spec.keys import SEPARATOR, key_label, key_text
from runthrough.spec.seeds import Seeds

_COPIES_BEFORE_A_LOAN = 256


class MissingRecord(ToolError, KeyError):
    """No record has that key. It goes to the agent as the call's error."""


class Edit(NamedTuple):
    """One record before and after a call; None where it did not exist."""

    records: str
    key: str
    before: Record | None
    after: Record | None


class SeedTable:
    """One table as every conversation starts with it. Nothing writes to it."""

    def __init__(self, name: str, key: list[str], records: dict[str, Record]) -> None:
        self.name, self.key, self.records = name, key, records
        self.idle_loans: list[Loan] = []


def seed_tables(config: Config, seeds: Seeds) -> dict[str, SeedTable]:
    return {name: SeedTable(name, records.key, seeds.get(name, {})) for name, records in config.records.items()}


class Records(MutableMapping[Any, Record]):
    """One table in one conversation: a dict of records by key, where `77` and `"77"` are the same key."""

    def __init__(self, seeds: SeedTable) -> None:
        self._seeds = seeds
        self._kept: dict[str, Record | None] = {}  # what earlier calls left; None is a deletion
        self._open: dict[str, Record | None] = {}  # what this call was handed, or set
        self._loan: Loan | None = None

    def __getitem__(self, key: Any) -> Record:
        text = key_text(key)
        if (record := self._handed(text)) is None:
            raise MissingRecord(f'Not found: {self._seeds.name} has no "{key_label(text)}".', status=404)
        return record

    def __setitem__(self, key: Any, record: Record) -> None:
        if not isinstance(record, dict):
            raise TypeError(f"a record of {self._seeds.name} must be a dict, not a {type(record).__name__}")
        for field, value in zip(self._seeds.key, key if isinstance(key, tuple | list) else [key], strict=True):
            if field not in record:
                record[field] = value
        self._open[key_text(key)] = record

    def __delitem__(self, key: Any) -> None:
        self[key]
        self._open[key_text(key)] = None

    def __contains__(self, key: object) -> bool:
        text = key_text(key)
        return (self._open[text] if text in self._open else self._before(text)) is not None

    def __iter__(self) -> Iterator[Any]:
        texts = self._overlaid(self._seeds.records, self._kept | self._open)
        return iter(texts) if len(self._seeds.key) == 1 else (tuple(text.split(SEPARATOR)) for text in texts)

    def __len__(self) -> int:
        seeds, own = self._seeds.records, self._kept | self._open
        return len(seeds) + sum((record is not None) - (key in seeds) for key, record in own.items())

    def values(self) -> Any:
        own = {text: self._handed(text) for text in self._kept | self._open}
        return self._overlaid(self._borrow().records, own).values()

    def items(self) -> Any:
        return list(zip(self, self.values(), strict=True))

    def _before(self, text: str) -> Record | None:
        return self._kept[text] if text in self._kept else self._seeds.records.get(text)

    def _handed(self, text: str) -> Record | None:
        if text in self._open:
            return self._open[text]
        if text not in self._kept and (self._loan or len(self._open) > _COPIES_BEFORE_A_LOAN):
            return self._borrow().records.get(text)
        if (record := self._before(text)) is not None:
            record = self._open[text] = plain(record)
        return record

    def _borrow(self) -> Loan:
        if self._loan is None:
            try:
                self._loan = self._seeds.idle_loans.pop()
            except IndexError:
                self._loan = Loan(self._seeds.records)
        return self._loan

    @staticmethod
    def _overlaid(records: dict[str, Record], own: dict[str, Record | None]) -> Mapping[str, Record | None]:
        if not own:
            return records
        merged: dict[str, Record | None] = records | own
        for text in [text for text, record in own.items() if record is None]:
            del merged[text]
        return merged

    def _edits(self) -> Iterator[Edit]:
        written = {text: self._loan.records[text] for text in sorted(self._loan.written)} if self._loan else {}
        for text, record in (written | self._open).items():
            before = self._before(text)
            if record != before and (after := settled(plain(record), before)) != before:
                yield Edit(self._seeds.name, text, before, after)

    def _end_call(self) -> None:
        self._open = {}
        if loan := self._loan:
            self._loan = None
            loan.restore()
            self._seeds.idle_loans.append(loan)


class World(Mapping[str, Records]):
    """One conversation's records: `world["orders"]["A1"]` is a dict to read or change.

    `now` is the rehearsal's clock and `context` the scenario's context.
    """

    def __init__(self, seeds: dict[str, SeedTable], now: datetime, context: dict[str, Any]) -> None:
        self.now = now
        self._seeds, self._context = seeds, context
        self._tables: dict[str, Records] = {}

    @property
    def context(self) -> dict[str, Any]:
        return plain(self._context)  # type: ignore[no-any-return]

    def __getitem__(self, name: str) -> Records:
        if name not in self._tables:
            if name not in self._seeds:
                raise KeyError(f'runthrough.yaml has no records "{name}".{did_you_mean(name, self._seeds)}')
            self._tables[name] = Records(self._seeds[name])
        return self._tables[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._seeds)

    def __len__(self) -> int:
        return len(self._seeds)

    def give(self, given: dict[str, list[Record]]) -> list[Edit]:
        """Add a scenario's own records. One whose key exists overrides just the fields that it has."""
        for name, records in given.items():
            for record in records:
                key = [record[field] for field in self._seeds[name].key]
                self[name][key] = {**record, **self[name].get(key, {})} | {
                    field: value for field, value in record.items() if field not in self._seeds[name].key
                }
        edits = self.edits()
        self.end_call(edits)
        return edits

    def edits(self) -> list[Edit]:
        """What the current call has changed so far."""
        return [edit for table in self._tables.values() if table._open or table._loan for edit in table._edits()]

    def end_call(self, keep: list[Edit]) -> None:
        """Keep these edits, and forget all else that the call did."""
        for table in self._tables.values():
            table._end_call()
        for edit in keep:
            self._tables[edit.records]._kept[edit.key] = edit.after
