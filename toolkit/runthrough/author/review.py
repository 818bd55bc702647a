"""Putting drafts before a person: each rule beside its sentence, to approve or reject."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cache
from typing import Any

from runthrough.author.draft.sentences import located, needs
from runthrough.author.draft.verifier import checked_hash
from runthrough.errors import InputError, did_you_mean
from runthrough.spec.edit import REMOVED, Change, Item, edit
from runthrough.spec.folder import Spec
from runthrough.spec.procedure import Document
from runthrough.spec.rules import Rule
from runthrough.store.draft_tables import DRAFTS, latest_drafts, log
from runthrough.store.folders import Store
from runthrough.verify.quotes import wrong_quotes
from runthrough.verify.trials import trying
from runthrough.verify.wiring import check_rules


@dataclass(frozen=True)
class Pending:
    """A draft rule, or a sentence proposed as needing none. `right` and `wrong` are the examples it was verified on."""

    id: str
    kind: str
    where: str
    sentence: str
    text: str
    definition: Item
    right: list[str] = field(default_factory=list)
    wrong: list[str] = field(default_factory=list)
    why: str | None = None
    doubts: list[str] = field(default_factory=list)


def pending(spec: Spec, store: Store) -> list[Pending]:
    """Rules first, then waivers."""
    return [*_rules(spec, store), *_waivers(spec, store)]


def decide(
    spec: Spec, store: Store, *, approve: Sequence[str] = (), reject: Sequence[str] = (), reason: str | None = None
) -> None:
    """Make all these decisions or none. A rejected rule leaves the project and stays in the `drafts` table."""
    waiting, rules = {each.id: each for each in pending(spec, store)}, {rule.id: rule for rule in spec.rules}
    for name in (name for name in (*approve, *reject) if name not in waiting):
        hint = " It is approved already." if name in rules else did_you_mean(name, waiting)
        raise InputError(f'no draft "{name}" awaits review.{hint}')
    for name in sorted(set(approve) & set(reject)):
        raise InputError(f'"{name}" cannot be both approved and rejected.')
    _check(spec, [rules[name] for name in approve if name in rules])
    for scenario in spec.scenarios:
        for name in sorted(set(scenario.rules or ()) & set(reject)):
            raise scenario.place.at("rules").error(f'{scenario.id} is scored by "{name}". Take it out there first.')
    decisions = dict.fromkeys(approve, "approved") | dict.fromkeys(reject, "rejected")
    changes = [
        Change(rules[name].place.at("state"), "approved") if name in approve else Change(rules[name].place, REMOVED)
        for name in decisions
        if name in rules
    ]
    waived = [waiting[name].definition for name in dict.fromkeys(approve) if name not in rules]
    edit(spec.root, changes, add={"waived": waived}, own_file="drafted")
    rows = (
        {"kind": each.kind, "id": each.id, "about": each.sentence, "definition": each.definition}
        | {"status": decisions[each.id], "reason": reason}
        for each in map(waiting.__getitem__, decisions)
    )
    log(store, DRAFTS, rows)


def _check(spec: Spec, rules: list[Rule]) -> None:
    """A draft or its document may have been edited since it was verified."""
    if rules:
        alone = trying(spec, [], rules)
        alone.waived = []
        for finding in wrong_quotes(alone):
            raise InputError(f"{finding.where}: {finding.subject} cannot be approved: {finding.message}")
        check_rules(alone, production=not spec.scenarios)


def _rules(spec: Spec, store: Store) -> Iterator[Pending]:
    drafts, document = latest_drafts(store, "rule"), cache(Document)
    for rule in (rule for rule in spec.rules if rule.state == "awaiting_review"):
        evidence: dict[str, Any] = drafts.get(rule.id, {}).get("evidence", {})
        if evidence.pop("checked", None) != checked_hash(rule):
            evidence = {"doubts": ["As it is written now, it has not been tried on a right and a wrong example."]}
        source = rule.source[0]
        where, sentence = (
            str(rule.place),
            source.quote or source.asked or source.brief or source.tool or source.scenario,
        )
        if source.file and source.quote:
            text = document(spec.document(source.file, rule.place.at("source")))
            if found := text.find(source.quote):
                where = located(source.file, text.sentences[min(found)])
                sentence = " ".join(text.sentences[index].text for index in found)
                left = (text.unquoted(index, set(words)) for index, words in found.items())
                evidence["doubts"] += [f"It does not cover: {part}" for part in left if part]
            else:
                evidence["doubts"].append(f"This quote is not in {source.file}.")
        written = rule.model_dump(mode="json", by_alias=True, exclude_defaults=True) | {"severity": rule.severity}
        yield Pending(rule.id, "rule", where, sentence or "", rule.text, written, **evidence)


def _waivers(spec: Spec, store: Store) -> Iterator[Pending]:
    proposed = {name: row for name, row in latest_drafts(store, "waiver").items() if row["status"] == "kept"}
    for need in needs(spec) if proposed else ():
        if row := proposed.get(need.waiver_id):
            text = f"No rule: {row['definition']['reason']}"
            doubt = "This is only the model's opinion. Once waived, the sentence is never checked."
            yield Pending(
                need.waiver_id, "waiver", need.where, need.sentence.text, text, row["definition"], doubts=[doubt]
            )
