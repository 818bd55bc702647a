"""Changing a scenario's ground truth, on a source that code can verify."""

import json
import re
from decimal import Decimal
from pathlib import PurePath
from typing import Any, Literal, NamedTuple

from pydantic import Field

from runthrough.errors import InputError, did_you_mean
from runthrough.shape.edits.base import BaseEdit, Typed, named
from runthrough.spec.edit import Change
from runthrough.spec.folder import Spec
from runthrough.spec.keys import key_label, key_text
from runthrough.spec.knowledge_documents import knowledge_documents
from runthrough.spec.model import OneOrMore
from runthrough.spec.procedure import Document
from runthrough.spec.scenarios import Scenario
from runthrough.spec.versions import Versions
lazy from runthrough.shape.edits.draft import Draft
lazy from runthrough.spec.passages import passages

_OF_A_QUESTION = {"answer": "answer", "says": "says", "evidence": "passage"}


class Verified(NamedTuple):
    """What a source says, and how an expectation cites it."""

    text: str
    cited: dict[str, str]


class Quote(Typed):
    """Exact words from the procedure or a knowledge document."""

    file: str
    quote: str = Field(pattern=r"\S")

    def verify(self, spec: Spec, scenario: Scenario) -> Verified:
        texts = [(name, name, text) for name, text in spec.procedure.items()]
        texts += [(each.id, each.file, each.text) for each in knowledge_documents(spec)]
        meant = [(file, text) for id, file, text in texts if PurePath(self.file) in (PurePath(id), PurePath(file))]
        if not meant:
            names = {file for _, file, _ in texts}
            raise InputError(f'"{self.file}" is no document of this project.{did_you_mean(self.file, names)}')
        for file, text in meant:
            if Document(text).find(self.quote):
                return Verified(self.quote, {"file": file, "quote": self.quote})
        raise InputError(f'"{self.quote}" is not in {self.file}. Copy the words exactly.')


class RecordSource(Typed):
    """A record that the scenario starts with, or one field of it."""

    records: str
    key: OneOrMore[str]
    field: str | None = None

    def verify(self, spec: Spec, scenario: Scenario) -> Verified:
        fields, key = named(self.records, spec.config.records, "records").key, key_text(self.key)
        record = dict(spec.seeds[self.records].get(key, {}))
        for own in scenario.given.get(self.records, []):
            record |= own if key_text([own.get(field) for field in fields]) == key else {}
        if not record:
            raise InputError(f'{self.records} has no record "{key_label(key)}".')
        shown = {self.field: named(self.field, record, f"field of {self.records}")} if self.field else record
        text = ", ".join(f"{field} {json.dumps(value, ensure_ascii=False)}" for field, value in shown.items())
        return Verified(text, {"scenario": f"{self.records} {key_label(key)} has {text}"})


class SetTruth(BaseEdit):
    """One field of a scenario's ground truth. Its persona, opening line and seeded world cannot be changed so.

    `answer`, `says` and `evidence` are those of planted question `number`. `check` is `expect` item `number`,
    or a new one where no number is given. Numbers count from 1.
    """

    kind: Literal["set_truth"] = "set_truth"
    scenario: str
    field: Literal["answer", "says", "evidence", "target", "passes_when", "check"]
    value: str | list[str] | dict[str, Any]
    number: int | None = Field(None, ge=1)
    source: Quote | RecordSource

    def make(self, draft: Draft) -> str:
        scenario = named(self.scenario, {each.id: each for each in draft.spec.scenarios}, "scenario")
        source = self.source.verify(draft.spec, scenario)
        self._check_figures(draft, source, scenario)
        if self.field == "check":
            if not isinstance(self.value, dict):
                raise InputError('a check is an expect item, such as {"says": "30 days"}.')
            self._set_item(draft, scenario, "expect", self.number, self.value | {"source": source.cited})
        elif self.field in _OF_A_QUESTION:
            self._set_of_question(draft, scenario)
        else:
            draft.change(scenario.place, {self.field: self.value})
        if any(each.state == "published" for each in Versions(draft.spec).frozen(scenario.id)):
            draft.notes.append(
                f'"{scenario.id}" is published, so this is a new draft. Runs use it once it is published.'
            )
        return f'Change the {self.field} of "{scenario.id}", on the source: {source.text}'

    def _check_figures(self, draft: Draft, source: Verified, scenario: Scenario) -> None:
        """A true source for a figure that it does not give is no source. A condition may work its figures out."""
        check = self.value if isinstance(self.value, dict) else {}
        stated = self.value if self.field in ("answer", "says") else check.get("says", "")
        for figure in sorted(_figures(stated) - _figures(source.text)):
            raise InputError(f"the source does not give the figure {figure}. It says: {source.text}")
        for figure in sorted(_figures(check.get("must", "")) - _figures(source.text)):
            draft.notes.append(f'The check of "{scenario.id}" has the figure {figure}, which its source does not give.')

    def _set_of_question(self, draft: Draft, scenario: Scenario) -> None:
        if not (count := len(scenario.questions)):
            raise InputError(f'"{scenario.id}" has no planted question, so no {self.field}. Change a check instead.')
        if self.number is None and count > 1:
            raise InputError(f'"{scenario.id}" has {count} questions. Say which by its number.')
        number = _within(self.number or 1, count, scenario, "questions")
        old = scenario.questions[number - 1]
        new = old.model_dump(exclude_defaults=True) | {_OF_A_QUESTION[self.field]: self.value}
        if self.field == "answer" and any(words.casefold() not in str(self.value).casefold() for words in old.says):
            del new["says"]  # or they would go on settling the question by the old answer
            draft.notes.append(f"The words that settled the old answer ({', '.join(old.says)}) are taken out.")
        if self.field == "evidence":
            _check_passages(draft.spec, self.value)
        self._set_item(draft, scenario, "questions", number, new)

    def _set_item(self, draft: Draft, scenario: Scenario, key: str, number: int | None, item: object) -> None:
        written = draft.written(scenario.place).get(key) or []
        items = written if isinstance(written, list) else [written]
        if number is None:
            draft.change(scenario.place, {key: [*items, item]})
        else:
            index = _within(number, len(items), scenario, key) - 1
            draft.splice([Change(scenario.place.at(key, *[index] * isinstance(written, list)), item)])


def _within(number: int, count: int, scenario: Scenario, key: str) -> int:
    if number > count:
        raise InputError(f'"{scenario.id}" has {count} under {key}, so there is no number {number}.')
    return number


def _check_passages(spec: Spec, value: object) -> None:
    known = {name: name for row in passages(spec).select("passage_id", "document_id", "file").rows() for name in row}
    for name in value if isinstance(value, list) else [value]:
        named(str(name), known, "passage or document")


def _figures(value: object) -> set[Decimal]:
    found = re.findall(r"(?<![\w.])\d+(?:,\d{3})*(?:\.\d+)?", str(value))
    return {Decimal(figure.replace(",", "")) for figure in found}
