"""Adding, changing and removing a rule."""

from typing import Any, Literal

from pydantic import Field

from runthrough.errors import InputError
from runthrough.shape.edits.base import BaseEdit, named, refuse_taken, some_change
from runthrough.spec.edit import REMOVED, Change
from runthrough.spec.model import OneOrMore
from runthrough.spec.rules import Rule, Severity
from runthrough.spec.versions import Versions
lazy from runthrough.shape.edits.draft import Draft

_CHECKERS = {"must", "secret", "judge", "retrieval", "python"}
# Setting a key takes out those that cannot stand beside it.
_DISPLACES = {name: _CHECKERS - {name} for name in _CHECKERS} | {"tool": {"each"}, "each": {"tool"}}
_DISPLACES |= {"severity": {"soft"}, "secret": _CHECKERS - {"secret"} | {"tool", "each"}}


class _RuleEdit(BaseEdit):
    id: str
    asked: str = Field(pattern=r"\S", description="The user's own words, which become the rule's source.")
    text: str | None = None
    severity: Severity | None = None
    tool: OneOrMore[str] | None = None
    each: Literal["message", "conversation"] | None = None
    bindings: dict[str, dict[str, Any]] | None = Field(None, alias="with")
    when: str | None = Field(None, alias="if")
    must: str | None = None
    secret: str | None = None
    judge: dict[str, Any] | None = None

    @property
    def _fields(self) -> dict[str, Any]:
        fields = self.given("id", "asked", "keep_source")
        return fields | ({"tool": self.tool[0]} if self.tool and len(self.tool) == 1 else {})


class AddRule(_RuleEdit):
    """A new rule, with the keys of `rules.yaml`. Its text is by default the user's words."""

    kind: Literal["add_rule"] = "add_rule"

    def make(self, draft: Draft) -> str:
        refuse_taken(self.id, (rule.id for rule in draft.spec.rules), "rule")
        fields = {key: value for key, value in self._fields.items() if value not in _EMPTY}
        draft.add("rules", {"id": self.id, "text": self.asked, "source": {"asked": self.asked}} | fields)
        return f'Add the rule "{self.id}".'


_EMPTY: tuple[object, ...] = ("", [], {})


class ChangeRule(_RuleEdit):
    """Set the keys that are given; an empty `if` or `with` takes that key out.

    Where what the rule checks changes, the user's words replace its source, since the old quote no longer
    says the same. With `keep_source` they are added to it.
    """

    kind: Literal["change_rule"] = "change_rule"
    keep_source: bool = False

    def make(self, draft: Draft) -> str:
        rule = _rule(draft, self.id)
        old, wanted = draft.written(rule.place), self._fields
        some_change(wanted, f'the rule "{self.id}"')
        fields = {key: value for key, value in wanted.items() if value not in _EMPTY and value != old.get(key)}
        gone = {key for key, value in wanted.items() if value in _EMPTY}
        gone |= {other for key in fields for other in _DISPLACES.get(key, ()) if other not in wanted}
        fields |= dict.fromkeys(sorted(gone & old.keys()), REMOVED)
        if not fields:
            raise InputError(f'the rule "{self.id}" already says that, so there is nothing to change.')
        source: object = {"asked": self.asked}
        if self.keep_source or fields.keys() <= {"text", "severity", "soft"}:
            source = [*(each.model_dump(exclude_none=True) for each in rule.source), source]
        else:
            quotes = (f'"{each.quote}" ({each.file})' for each in rule.source if each.file)
            draft.notes += [f'"{self.id}" no longer cites {quote}.' for quote in quotes]
        draft.change(rule.place, fields | {"source": source})
        return f'Change the rule "{self.id}": {", ".join(fields)}.'


class RemoveRule(BaseEdit):
    """Remove a rule, and its name from the scenarios that list it."""

    kind: Literal["remove_rule"] = "remove_rule"
    id: str
    asked: str | None = None

    def make(self, draft: Draft) -> str:
        changes = [Change(_rule(draft, self.id).place, REMOVED)]
        for version in (each for each in Versions(draft.spec).published if self.id in (each.scenario.rules or [])):
            raise InputError(
                f'{version} is published and lists the rule "{self.id}", so it could no longer be played. '
                f"Archive it first: runthrough scenarios move {version} archived"
            )
        for scenario in draft.spec.scenarios:
            if self.id in (listed := scenario.rules or []):
                changes.append(Change(scenario.place.at("rules"), [name for name in listed if name != self.id]))
        draft.splice(changes)
        return f'Remove the rule "{self.id}".'


def _rule(draft: Draft, name: str) -> Rule:
    return named(name, {rule.id: rule for rule in draft.spec.rules}, "rule")
