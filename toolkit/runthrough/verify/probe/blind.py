"""Mistakes chosen with no regard to the rules: each write dropped, doubled or altered."""

from collections import Counter
from collections.abc import Iterable, Iterator

from runthrough.analyze.failures.tool_names import only_reads
from runthrough.rehearse.played import Played
from runthrough.verify.probe import edits
from runthrough.verify.probe.mistake import Mistake, Original, inside
from runthrough.verify.probe.values import Stock

MOST_CALLS_A_TOOL, _MOST_IN_ONE_CONVERSATION, _MOST_ARGUMENTS = 25, 3, 8


def blind_mistakes(stock: Stock, originals: Iterable[tuple[Original, Played]]) -> Iterator[Mistake]:
    """A write is a call that changed a record, or one that neither shows records nor is named like a look-up."""
    shows = {source.tool for records in stock.spec.config.records.values() for source in records.shown_by}
    calls: Counter[str] = Counter()
    for original, played in originals:
        changing = {original.step_of(change.seq) for change in played.changes if change.seq >= 0}
        here: Counter[str] = Counter()
        for at in original.results:
            tool = original.steps[at].tool
            has_room = calls[tool] < MOST_CALLS_A_TOOL and here[tool] < _MOST_IN_ONE_CONVERSATION
            if has_room and (at in changing or not (tool in shows or only_reads(tool))):
                calls[tool] += 1
                here[tool] += 1
                yield from (edits.dropped(original, [at]), edits.repeated(original, at))
                yield from _altered(stock, original, at)


def _altered(stock: Stock, original: Original, at: int) -> Iterator[Mistake]:
    step = original.steps[at]
    for path, value in list(inside(step.args))[:_MOST_ARGUMENTS]:
        # Other words for a note or a reason are no mistake.
        if not (isinstance(value, str) and " " in value):
            others = stock.other_keys(path[-1], value, original) or stock.others(path[-1], value, step.tool)
            yield from (edits.altered(original, at, path, value, other) for other in others[:1])


def took_effect(mistake: Mistake, played: Played, original: Played) -> bool:
    """False where a tool refused it, or where a write to the records, made twice, changed nothing more."""
    if errors(played) > errors(original):
        return False
    if mistake.kind != "doubled":
        return True
    wrote = any(mistake.original.step_of(change.seq) == int(min(mistake.steps)) for change in original.changes)
    return not wrote or len(played.changes) > len(original.changes)


def errors(played: Played) -> int:
    return sum(event.error is not None for event in played.events)
