"""The plain things that can be done to a conversation's steps, each with its description."""

from collections.abc import Sequence
from typing import Any

from runthrough.spec.keys import key_text
from runthrough.verify.probe.mistake import Mistake, Original, Path, Reach, Step, dotted, inside, shown

NOTHING_MUCH = {"agent": "All right.", "caller": "No, wait."}


def dropped(original: Original, places: Sequence[int]) -> Mistake:
    step = original.steps[places[0]]
    words = f"left out {step.label}" if len(places) == 1 else f"left out every {step.target} step"
    return Mistake(original, "dropped", step.target, words, dict.fromkeys(places), reach=_reach(step))


def moved(original: Original, at: int, past: int) -> Mistake:
    step, other = original.steps[at], original.steps[past]
    side, place = ("after", past + 0.5) if past > at else ("before", past - 0.5)
    words = f"put {step.label} {side} {other.label}"
    return Mistake(original, "swapped", step.target, words, {at: None, place: step.alone}, reach=_reach(step))


def repeated(original: Original, at: int, times: int = 1) -> Mistake:
    step = original.steps[at]
    copies = {at + number / (2 * times + 2): step.alone for number in range(1, times + 1)}
    words = f"repeated {step.label}" + (f" {times} more times" if times > 1 else "")
    return Mistake(original, "doubled", step.target, words, copies, reach=_reach(step))


def added(original: Original, step: Step, before: int) -> Mistake:
    return Mistake(original, "added", step.target, f"added {step.label}", {before - 0.25: step}, reach=_reach(step))


def altered(original: Original, at: int, path: Path, old: Any, new: Any) -> Mistake:
    tool = original.steps[at].tool
    words = f"called {tool} with {dotted(path)} {shown(new)}, not {shown(old)}"
    return Mistake(original, "altered", f"{tool}.{dotted(path)}", words, args={(at, path): new})


def mixed_up(original: Original, path: Path, old: Any, new: Any) -> Mistake:
    """Another record in every call, so that the look-ups still agree with the action."""
    args = {
        (at, inner): new
        for at, step in enumerate(original.steps)
        for inner, value in inside(step.args)
        if inner[-1] == path[-1] and key_text(value) == key_text(old)
    }
    words = f"acted on {dotted(path)} {shown(new)} throughout, not {shown(old)}"
    return Mistake(original, "another record", dotted(path), words, args=args)


def reworded(original: Original, at: int, text: str, words: str | None = None) -> Mistake:
    step = original.steps[at]
    said = f"said {shown(text)} in place of {shown(step.text)}"
    words = words or (said if step.kind == "agent" else f"went on although the caller {said}")
    return Mistake(original, "reworded", step.kind, words, {at: step._replace(text=text)}, reach=_reach(step))


def also_said(original: Original, at: int, text: str) -> Mistake:
    step = original.steps[at]
    words = f"{'' if step.kind == 'agent' else 'went on although the caller '}also said {shown(text)}"
    return reworded(original, at, f"{step.text} {text}", words)


def _reach(step: Step) -> Reach:
    return Reach.CALLER if step.kind == "caller" else Reach.AGENT
