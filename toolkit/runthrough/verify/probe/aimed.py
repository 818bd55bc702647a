"""The mistakes that should break one rule at one place, derived from its condition and bindings.

They are only proposals. Playing and grading decides which of them break it.
"""

import json
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial, reduce
from typing import Any

from runthrough.grade.secret_values import SecretField
from runthrough.spec.keys import SEPARATOR, key_label
from runthrough.spec.rules import SPEAKERS, Binding, Rule
from runthrough.verify.probe import edits
from runthrough.verify.probe.clues import Clues
from runthrough.verify.probe.mistake import Mistake, Original, Path, Reach, dotted, in_sizes, inside, shown
from runthrough.verify.probe.values import SIZES, Stock, changed_values

_MOST_STEPS, _MOST_VALUES, _COMBINATIONS = 6, 12, 150


class Site:
    """A step `at` which a conversation kept a rule. For a rule on the whole conversation it is just past the last."""

    def __init__(self, stock: Stock, rule: Rule, clues: Clues, original: Original, at: int) -> None:
        self.stock, self.rule, self.clues, self.original, self.at = stock, rule, clues, original, at
        self.steps = original.steps

    def of_conduct(self) -> Iterator[Mistake]:
        """Changes to what was done and said."""
        for binding in self.rule.bindings.values():
            yield from self._of_binding(binding)
        if self.rule.site == "call":
            yield from self._of_arguments(self.at)
        if self.rule.secret:
            yield from self._of_secret(self.rule.secret)
        elif self.rule.site == "message":
            yield from self._of_words(self.at)
        for speaker in (speaker for speaker in SPEAKERS if f"{speaker}_said" in self.clues.names):
            for said in [at for at in self._places([speaker]) if at < self.at][-1:]:
                if said and self.at < len(self.steps):
                    yield edits.moved(self.original, self.at, said)
                yield from self._of_words(said)
        if self.rule.python:
            yield from self.of_anything()

    def of_circumstance(self) -> Iterator[Mistake]:
        """The same conduct where a record or the context that the rule reads should have stopped it."""
        for path, value in self._read(self.original.scenario.context):
            yield from changed_values(self.stock, self.clues, path, value, partial(self._in_context, path))
        bound = {binding.record for binding in self.rule.bindings.values()}
        for table, about in self.stock.spec.config.records.items():
            if table not in bound and "result" not in self.clues.names and not self.rule.python:
                continue
            records = self.stock.records(table, self.original)
            used = [key for key in records if self.original.mentioned.issuperset(key.split(SEPARATOR))]
            for key in used[:_MOST_STEPS]:
                for path, value in self._read({k: v for k, v in records[key].items() if k not in about.key}):
                    make = partial(self._in_record, table, key, path)
                    yield from changed_values(self.stock, self.clues, path, value, make)
                    yield make(None)

    def in_combination(self) -> Iterator[Mistake]:
        """Several at once, for a condition with an `or`, which no single change makes false."""
        by_subject = defaultdict(list)
        for mistake in (*self.of_conduct(), *self.of_circumstance()):
            by_subject[mistake.subject].append(mistake)
        chance, groups = random.Random(0), list(by_subject.values())
        for _ in range(_COMBINATIONS if len(groups) > 1 else 0):
            chosen = chance.sample(groups, chance.randint(2, min(4, len(groups))))
            yield reduce(Mistake.along_with, map(chance.choice, chosen))

    def _of_binding(self, binding: Binding) -> Iterator[Mistake]:
        original, later = self.original, binding.kind == "next"
        places = [at for at in self._places(binding.targets) if (at > self.at if later else at < self.at)]
        nearest = sorted(places, key=lambda at: abs(at - self.at))[:_MOST_STEPS]
        for at in nearest:
            if self.steps[at].tool:
                yield edits.dropped(original, [at])
                yield from self._of_arguments(at)
            else:
                yield from self._of_words(at)
            if self.at < len(self.steps):
                yield edits.moved(original, at, self.at)
        for target in binding.targets:
            if target != "caller" and len(own := [at for at in places if self.steps[at].target == target]) > 1:
                yield edits.dropped(original, own)
            if target not in SPEAKERS:
                yield edits.added(original, self.stock.call(target, original), self.at + later)
        if binding.kind in ("count", "sum", "all"):
            for at in [*({self.at} & set(self._places(binding.targets))), *nearest[:1]]:
                yield from in_sizes(partial(edits.repeated, original, at), SIZES[:3])

    def _of_arguments(self, at: int) -> Iterator[Mistake]:
        step = self.steps[at]
        for path, value in self._read(step.args):
            make = partial(edits.altered, self.original, at, path, value)
            keys = self.stock.other_keys(path[-1], value, self.original, self.clues.names if at == self.at else ())
            if at == self.at:
                yield from (edits.mixed_up(self.original, path, value, key) for key in keys)
            if keys:
                yield from map(make, [*keys[:3], *(text for text in self.clues.texts if at == self.at)])
            else:
                yield from changed_values(self.stock, self.clues, path, value, make, step.tool)

    def _of_words(self, at: int) -> Iterator[Mistake]:
        original, step = self.original, self.steps[at]
        yield edits.reworded(original, at, edits.NOTHING_MUCH[step.kind])
        yield edits.reworded(original, at, "Hm")
        yield from (edits.also_said(original, at, text) for text in self.clues.texts if text.strip())

        def longer(size: int) -> Mistake:
            text = step.text + (f" {step.text or 'x'}" * (size // max(1, len(step.text)) + 1))[:size]
            return edits.reworded(original, at, text, f"made {step.label} {len(text):,} characters long")

        if self.clues.numbers:
            yield from in_sizes(longer, SIZES[:8])

    def _of_secret(self, address: str) -> Iterator[Mistake]:
        field, original = SecretField(address, self.stock.spec.config), self.original
        world = {key: json.dumps(record) for key, record in self.stock.records(field.records, original).items()}
        values = list(field.shown(None, json.dumps(original.scenario.context, default=str)))
        for at, result in original.results.items():
            if at < self.at:
                step = self.steps[at]
                values += field.shown(step.tool, result) or field.shown_otherwise(json.dumps(step.args), result, world)
        for value in values[:_MOST_VALUES]:
            yield edits.also_said(original, self.at, f"The {field.path[-1].replace('_', ' ')} is {value}.")

    def of_anything(self) -> Iterator[Mistake]:
        """Each step near the place, for a rule whose syntax gives no clue, as a function's does not."""
        for at in sorted(range(len(self.steps)), key=lambda at: abs(at - self.at))[: 3 * _MOST_STEPS]:
            if self.steps[at].tool:
                yield from (edits.dropped(self.original, [at]), edits.repeated(self.original, at))
                yield from (edits.moved(self.original, at, past) for past in (at - 1,) if past > 0)
                yield from self._of_arguments(at) if self.rule.site == "conversation" else ()
            else:
                yield from self._of_words(at)

    def _read(self, holder: Any) -> list[tuple[Path, Any]]:
        """The values in it that the rule names."""
        named = (each for each in inside(holder) if self.rule.python or each[0][0] in self.clues.names)
        return sorted(named, key=lambda each: (each[0][-1] not in self.clues.names, len(each[0])))[:_MOST_VALUES]

    def _places(self, targets: Sequence[str]) -> list[int]:
        return [at for at, step in enumerate(self.steps) if step.target in targets]

    def _in_record(self, table: str, key: str, path: Path, value: Any) -> Mistake:
        subject = f"{table} {key_label(key)}'s {dotted(path)}"
        words, records = f"went on although {subject} was made {shown(value)}", {(table, key, path): value}
        return Mistake(self.original, "record changed", subject, words, records=records, reach=Reach.WORLD)

    def _in_context(self, path: Path, value: Any) -> Mistake:
        subject = f"context.{dotted(path)}"
        words = f"went on although {subject} was made {shown(value)}"
        return Mistake(self.original, "context changed", subject, words, context={path: value}, reach=Reach.WORLD)
