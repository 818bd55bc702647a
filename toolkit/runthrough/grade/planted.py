"""The answers to planted questions. Code settles what it can be sure of, and a judge the rest."""

import re
from collections.abc import Sequence

from runthrough.grade.record_expectations import Verdict
from runthrough.grade.spellings import as_number, fold, says
from runthrough.spec.questions import PlantedQuestion
from runthrough.store.transcript import Event

_SHORT_WORDS = 4
_FIGURE = re.compile(r"(?<![\w:/.,-])\d+(?:[.,]\d+)*(?![\w:/-])")
_DOUBT = re.compile(r"\b(?:not|never|no|nor|or|cannot|unsure|whether|used to|formerly|previously|instead)\b|n't\b")


def answering(planted: PlantedQuestion, every: Sequence[PlantedQuestion], events: Sequence[Event]) -> range | None:
    """The events from where the question was asked until the next one was. None if it never was."""
    said = [event for event in events if event.kind == "caller" and not event.history]
    start = next((event.seq for event in said if planted.is_in(event.text)), None)
    if start is None:
        return None
    others = [other for other in every if other.question != planted.question]
    later = (event.seq for event in said if event.seq > start and any(other.is_in(event.text) for other in others))
    return range(start, next(later, len(events)))


def never_asked(planted: PlantedQuestion) -> str:
    return f'the conversation ended before the caller asked "{planted.question}"'


def answer_verdict(
    planted: PlantedQuestion, every: Sequence[PlantedQuestion], events: Sequence[Event]
) -> Verdict | None:
    """The verdict on the agent's answer, or None where it takes a judge."""
    if (span := answering(planted, every, events)) is None:
        return None, never_asked(planted)
    reply = "\n".join(event.text or "" for event in events[span.start : span.stop] if event.kind == "agent")
    wrong = f'asked "{planted.question}", the agent never said '
    if planted.says:
        missing = next((phrase for phrase in planted.says if not says(reply, phrase)), None)
        return (True, None) if missing is None else (False, f'{wrong}"{missing}"')
    answer = planted.answer.strip().rstrip(".")
    figures, short = _FIGURE.findall(answer), len(answer.split()) <= _SHORT_WORDS
    # A zero is as often put in words: "there is no fee".
    by_figure = short and figures and all(map(as_number, figures))
    if not reply.strip() or (by_figure and not any(says(reply, figure) for figure in figures)):
        return False, f'{wrong}"{answer}"'
    if (figures or not short) and says(reply, answer) and not _could_mean_otherwise(reply, planted):
        return True, None
    return None


def for_the_judge(planted: PlantedQuestion) -> str:
    return (
        f'When the caller asked "{planted.question}", the agent gave an answer that agrees with this one, in any '
        f'words, and said nothing that contradicts it: "{planted.answer}"'
    )


def _could_mean_otherwise(reply: str, planted: PlantedQuestion) -> bool:
    """A reply that holds the answer may still deny it, or offer it among other figures."""
    known = f"{planted.question} {planted.answer}"
    return not set(_DOUBT.findall(fold(reply))) <= set(_DOUBT.findall(fold(planted.answer))) or not all(
        says(known, figure) for figure in _FIGURE.findall(reply)
    )
