"""Replacing the personal values in production text by consistent stand-ins."""

import json
import re
import secrets
from collections.abc import Callable, Collection, Iterable, Iterator
from datetime import date
from decimal import Decimal
from typing import Any, Self
from urllib.parse import quote

import msgspec
import polars as pl

from runthrough.spec.config import Config
from runthrough.spec.folder import Spec
from runthrough.traces import personal_patterns as patterns
from runthrough.traces.escapes import unescaped
from runthrough.traces.known_values import KnownMailboxes, KnownNames, KnownValues, Span
from runthrough.traces.personal_fields import Kind, is_at_home, is_counted, is_someones_id, kind_of, snake
from runthrough.traces.stand_ins import StandIns, passes_luhn, plain, project_salt
from runthrough.traces.written_dates import written_dates
from runthrough.traces.written_fields import written_fields

_TEXT_COLUMNS, _JSON_COLUMNS = ("text", "error", "why"), ("args", "result", "metadata")
_ENCODER = msgspec.json.Encoder(decimal_format="number")
_MAX_DEPTH = 100

Path = tuple[str, ...]


class Masker:
    """Learns the personal values of a conversation, then replaces them wherever they appear.

    A stand-in depends on the value and the salt alone. Use `Masker.of(spec)` for the project's salt, and `fresh()`
    for each further conversation, so that one caller's name is not looked for in another's words. E-mail addresses
    and phone numbers that are in `public`, such as the company's own, stay as they are.
    """

    def __init__(self, config: Config, *, salt: bytes | None = None, public: str = "") -> None:
        self._config, self._salt, self._public = config, salt or secrets.token_bytes(32), public.casefold()
        self._made = StandIns(self._salt)
        paths = (name.split(".") for name in config.traces.private)
        roots = {*config.records, "args", "result", "metadata", "context"}
        self._private = ["_".join(map(snake, path[1:] if path[1:] and path[0] in roots else path)) for path in paths]
        self._names, self._values = KnownNames(self._made), KnownValues(self._made)
        self._birth_dates: set[date] = set()
        self._ids: set[str] = set()
        self._mailboxes = KnownMailboxes()
        # Runs of 10 or 11 digits: those met in text, and those shown to be a thing's id or an amount.
        self._bare_numbers: set[str] = set()
        self._no_phones: set[str] = set()

    @classmethod
    def of(cls, spec: Spec) -> Self:
        """The project's masker, whose stand-ins are the same every time."""
        public = [*spec.procedure.values(), *(rule.model_dump_json(exclude_defaults=True) for rule in spec.rules)]
        return cls(spec.config, salt=project_salt(spec.root / "data"), public="\n".join(public))

    def fresh(self) -> Self:
        """One with the same stand-ins that has learned nothing."""
        return type(self)(self._config, salt=self._salt, public=self._public)

    def learn(self, documents: Iterable[str | None]) -> Self:
        """Note the personal values in these JSON documents and texts."""
        for document in dict.fromkeys(filter(None, documents)):
            self._learn(_parsed(document), (), ())
        return self

    def learn_events(self, events: pl.DataFrame, metadata: str | None = None) -> Self:
        columns = [name for name in (*_JSON_COLUMNS, *_TEXT_COLUMNS) if name in events.columns]
        return self.learn([metadata, *(value for name in columns for value in events[name])])

    def events(self, events: pl.DataFrame, metadata: str | None = None) -> pl.DataFrame:
        """Learn from a conversation's events and metadata, and give the events masked, with any `why` column."""
        self.learn_events(events, metadata)
        ways = dict.fromkeys(_TEXT_COLUMNS, self.text) | dict.fromkeys(_JSON_COLUMNS, self.json)
        return events.with_columns(
            pl.Series(name, [value and mask(value) for value in events[name]], dtype=pl.String)
            for name, mask in ways.items()
            if name in events.columns
        )

    def text(self, text: str) -> str:
        self._learn(text, (), ())
        return self._masked_text(text)

    def json(self, document: str) -> str:
        """JSON text with the same structure and types. Anything else is masked as text."""
        value = _parsed(document)
        if value is document:
            return self.text(document)
        self._learn(value, (), ())
        return self._masked_document(document, value, ())

    def _kind(self, value: str, path: Path, beside: Collection[str]) -> Kind | None:
        kind, joined = kind_of(value, path, beside), f"_{'_'.join(path)}."
        if kind == "town" and self._is_public(value):  # a rule may turn on it
            kind = None
        if kind in ("name", "birth_date", "phone", "card", "address") or not self._private:
            return kind
        inside = any(name in path or f"_{name}." in joined for name in self._private)
        return "private" if inside else kind

    def _learn(self, value: Any, path: Path, beside: Collection[str]) -> None:
        if isinstance(value, dict | list) and len(path) > _MAX_DEPTH:
            return
        if isinstance(value, dict):
            for key, each in value.items():
                self._learn(each, (*path, snake(key)), value)
                if re.search(r"\d{9}", key):  # records are often kept by their ids
                    self._learn_id(key, None, path, ())
                    self._learn_text(key, path)
        elif isinstance(value, list):
            for each in value:
                self._learn(each, path, beside)
        elif isinstance(value, str) and value[:1] in "{[" and isinstance(inner := _parsed(value), dict | list):
            self._learn(inner, path, beside)
        elif value is not None and not isinstance(value, bool):
            text = str(value)
            self._learn_field(text, self._kind(text, path, beside), path, beside)
            if isinstance(value, str) or not path:
                self._learn_text(read[0] if (read := unescaped(text)) else text, path)

    def _learn_field(self, value: str, kind: Kind | None, path: Path = (), beside: Collection[str] = ()) -> None:
        if kind in (None, "id", "handle") and len(value) > 8:
            self._learn_id(value, kind, path, beside)
        if kind is None or patterns.EMAIL.fullmatch(value):
            return
        days = {found.day for found in written_dates(value) if found.match.start() == 0}
        if days and kind in ("birth_date", "private"):
            self._birth_dates |= days
        elif kind == "name":
            self._names.add(value)
        elif kind == "handle" and (named := re.fullmatch(r"([a-z]{2,})[_.]([a-z]{2,})[_.]?\d*", value)):
            self._names.add(f"{named[1]} {named[2]}")
        elif kind == "address":
            first, *rest = re.split(r"[,\n]", value)
            for line in (
                first,
                *(re.sub(r"^\s*[A-Z]{2} (?=\d{5})", "", line) for line in rest if re.search(r"\d", line)),
            ):
                self._values.add(line, "address")
            town = next((line.strip() for line in rest if re.fullmatch(r"\s*[^\d\s]\D{3,}", line)), None)
            if town and is_at_home(path) and not self._is_public(town):
                self._values.add(town, "town")
        elif kind not in ("id", "handle"):
            self._values.add(value, kind)

    def _learn_id(self, value: str, kind: Kind | None, path: Path, beside: Collection[str]) -> None:
        """Someone's id is masked if it could be a personal number. A thing's is spared though it looks like one."""
        if is_someones_id(path, beside):
            for number in patterns.NUMBER_IN_ID.findall(value):
                self._values.add(number, "phone")
            if patterns.CARD.fullmatch(value) and passes_luhn(plain(value)):
                self._values.add(value, "card")
            elif patterns.NATIONAL_ID.fullmatch(value):
                self._values.add(value, "private")
            return
        if value.isdigit() and path and (is_counted(path) or path[-1].rpartition("_")[2] in ("id", "ids")):
            self._no_phones.add(value)
        if kind == "id" and is_counted(path):
            self._ids.add(plain(value))

    def _learn_text(self, text: str, path: Path) -> None:
        if len(text) < 6:
            return
        self._learn_written_fields(text, path)
        for address in patterns.EMAIL.findall(text) if "@" in text else ():
            if not self._is_public(address):
                self._mailboxes.add(address, self._email(address))
        if re.search(r"\d{9}", text):
            for number in patterns.SAID_SOMEONES_ID.findall(text):
                self._values.add(number, "phone")
            self._bare_numbers.update(patterns.BARE_NUMBER.findall(text))
            self._no_phones.update(map("".join, patterns.SAID_ID_OR_AMOUNT.findall(text)))
        for said in patterns.SAID_BIRTH.finditer(text):
            found = list(written_dates(said[1]))
            first = min((each.match.start() for each in found), default=0)
            self._birth_dates |= {each.day for each in found if each.match.start() == first}
        cues: list[tuple[Kind, re.Pattern[str]]] = [
            ("name", patterns.SAID_NAME),
            ("handle", patterns.SAID_HANDLE),
            ("phone", patterns.SAID_PHONE),
            ("private", patterns.SAID_SECRET),
            ("address", patterns.STREET),
        ]
        if is_at_home(path):
            cues += [("town", patterns.SAID_TOWN), ("address", patterns.SAID_POSTCODE)]
        for kind, pattern in cues:
            for said in pattern.finditer(text):
                if said[said.lastindex or 0].casefold() not in self._public or kind == "name":
                    self._learn_field(said[said.lastindex or 0], kind)

    def _learn_written_fields(self, text: str, path: Path) -> None:
        for field in written_fields(text):
            at, value = (*path, *field.path), field.value
            if field.bare and (name := patterns.NAME_AT_START.match(value)):
                value = name[0] if self._kind(name[0], at, field.beside) in ("name", "town") else value
            kind = self._kind(value, at, field.beside)
            if field.bare and kind in ("phone", "card"):
                value = re.split(r"[^\d ()+.-]", value)[0]
            elif field.bare and kind == "private" and re.search(r"\d", value.split()[0]):
                value = re.split(r",? [a-z]+\b", value)[0]
            elif field.bare and kind in ("name", "address") and re.match(r"(?:I|[a-z]+) [a-z]+ [a-z]", value):
                continue  # a sentence goes on after the colon
            # "Reference: …" in someone's words is no proof of an id, which would keep a phone number unmasked.
            if not self._is_public(value) or kind == "name":
                self._learn_field(value, None if kind == "id" else kind, at)

    def _masked_document(self, document: str, value: Any, path: Path) -> str:
        masked = self._masked(value, path, ())
        return document if masked == value else _ENCODER.encode(masked).decode()

    def _masked(self, value: Any, path: Path, beside: Collection[str]) -> Any:
        if isinstance(value, dict | list) and len(path) > _MAX_DEPTH:
            return "…"
        if isinstance(value, dict):
            return {
                self._masked_key(key): self._masked(each, (*path, snake(key)), value) for key, each in value.items()
            }
        if isinstance(value, list):
            return [self._masked(each, path, beside) for each in value]
        if value is None or isinstance(value, bool):
            return value
        if isinstance(value, str) and value[:1] in "{[" and isinstance(inner := _parsed(value), dict | list):
            return self._masked_document(value, inner, path)
        text, mark, exponent = str(value).partition("E") if isinstance(value, Decimal) else (str(value), "", "")
        kind = self._kind(text, path, beside)
        if kind == "town" and isinstance(value, str):
            return self._made.shaped(value)
        said = text in self._bare_numbers
        if not isinstance(value, str) and kind is None and not said and not self._values.is_private_number(text):
            return value
        masked = self._masked_text(text, is_name=kind == "name")
        if masked == text and kind in ("private", "birth_date"):
            masked = self._made.shaped(text)  # too short or too common to look for anywhere else
        return masked if isinstance(value, str) else Decimal(masked + mark + exponent)

    def _masked_key(self, key: str) -> str:
        """Keys that are data, such as ids, are masked. A field's name must stay, for rules to find it."""
        return key if re.fullmatch(r"[a-z]+", key) and not self._names.has_rare(key) else self._masked_text(key)

    def _masked_text(self, text: str, *, is_name: bool = False) -> str:
        taken, chosen = bytearray(len(text)), []
        for start, end, stand_in in (*self._escaped_spans(text, is_name), *self._spans(text, is_name)):
            if taken.find(1, start, end) < 0:
                taken[start:end] = b"\1" * (end - start)
                chosen.append((start, end, stand_in))
        pieces, done = [], 0
        for start, end, stand_in in sorted(chosen):
            pieces += [text[done:start], stand_in]
            done = end
        return "".join([*pieces, text[done:]])

    def _escaped_spans(self, text: str, is_name: bool) -> Iterator[Span]:
        if read := unescaped(text):
            meant, places = read
            for start, end, stand_in in self._spans(meant, is_name):
                in_url = "%" in text[places[start] : places[end]]
                yield places[start], places[end], quote(stand_in) if in_url else stand_in

    def _spans(self, text: str, is_name: bool) -> Iterator[Span]:
        """What to replace. Where two overlap, the earlier one given wins."""
        if "@" in text:
            yield from self._shaped_like(patterns.EMAIL, text, self._email)
        for key in patterns.KEY.finditer(text):
            yield *key.span("value"), self._made.shaped(key["value"])
        if re.search(r"\d", text):
            for found in written_dates(text) if self._birth_dates else ():
                if found.day in self._birth_dates:
                    yield *found.match.span(), found.rewritten(self._made.birth_date(found.day))
            yield from self._shaped_like(patterns.CARD, text, self._card)
            yield from self._shaped_like(patterns.NATIONAL_ID, text, self._made.shaped)
            yield from self._shaped_like(patterns.PHONE, text, self._made.phone)
        yield from self._values.spans(text)
        yield from self._shaped_like(patterns.BARE_NUMBER, text, self._bare_number) if self._bare_numbers else ()
        yield from self._names.spans(text, is_name=is_name)
        yield from self._mailboxes.spans(text)

    def _shaped_like(self, pattern: re.Pattern[str], text: str, stand_in: Callable[[str], str]) -> Iterator[Span]:
        for found in pattern.finditer(text):
            is_id = pattern is not patterns.EMAIL and plain(found[0]) in self._ids and not found[0].startswith("+")
            if not is_id and not self._is_public(found[0]) and (made := stand_in(found[0])) != found[0]:
                yield *found.span(), made

    def _is_public(self, text: str) -> bool:
        text = text.casefold()
        return text in self._public and bool(re.search(rf"(?<![\w.]){re.escape(text)}(?!\w)", self._public))

    def _email(self, written: str) -> str:
        return self._made.email(written, keep_domain=f"@{written.rpartition('@')[2]}".casefold() in self._public)

    def _bare_number(self, written: str) -> str:
        is_phone = written in self._bare_numbers and written not in self._no_phones
        return self._made.phone(written) if is_phone else written

    def _card(self, written: str) -> str:
        """A bare run of digits that fails the checksum is more likely an order's number."""
        return self._made.card(written) if not written.isdigit() or passes_luhn(written) else written


def _parsed(document: str) -> Any:
    try:
        return json.loads(document, parse_float=Decimal, parse_constant=str)
    except ValueError, RecursionError:
        return document
