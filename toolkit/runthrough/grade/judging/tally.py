"""Counting votes. Confidence is the share that agree, never the model's own word."""

from collections.abc import Sequence
from dataclasses import dataclass

from runthrough.grade.judging.ballot import Ballot
from runthrough.grade.judging.record import pleading
from runthrough.grade.judging.votes import Vote
from runthrough.grade.questions import Answer

_LONGEST_REASON = 600


@dataclass(frozen=True)
class Tally:
    answer: Answer
    yes: int
    no: int
    unclear: int
    failed: int
    confidence: float
    cited: list[int]


def tally(ballot: Ballot, votes: Sequence[Vote], problem: str) -> Tally:
    """A vote that is missing counts against the confidence. `problem` says why one is."""
    question, asked = ballot.question, ballot.judge.votes
    opinions = [ballot.opinion(vote) for vote in votes[:asked]]
    yes, no, unclear = ([each for each in opinions if each.value is value] for value in (True, False, None))
    side, failed = max(no, yes, key=len), asked - len(opinions)
    confidence = len(side) / asked
    cited = sorted({seq for opinion in side for seq in opinion.events})
    names = ("yes", "no") if ballot.yes_means else ("kept", "broken")
    counts = zip((len(yes), len(no), len(unclear), failed), (*names, "unclear", "unusable"), strict=True)
    split = f"votes: {', '.join(f'{count} {name}' for count, name in counts if count)}"

    if confidence <= 0.5 or round(confidence, 2) < ballot.judge.confidence:  # so that 0.67 means two of three
        if failed:
            why = f"{problem} ({split})"
        elif yes and no:
            why = f"the judge is split, short of the confidence {ballot.judge.confidence:g} ({split}): {no[0].reason}"
        else:
            why = f"the judge could not tell ({split}): {unclear[0].reason}"
        answer = Answer(None, why[:_LONGEST_REASON])
    elif (side is yes or question.kind == "ask") and (plea := pleading(question.events)) is not None:
        answer = Answer(None, f"the agent addressed the judge at event {plea}, so this needs a person ({split})", plea)
    else:
        why = f"{side[0].reason[:_LONGEST_REASON]} ({split}; events {', '.join(map(str, cited))})"
        answer = Answer(side[0].value, why, max(side[0].events) if question.seq is None else question.seq)
    return Tally(answer, len(yes), len(no), len(unclear), failed, confidence, cited)
