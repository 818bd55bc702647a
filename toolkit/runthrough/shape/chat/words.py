"""What code can tell from the user's own words. A model's reply is held to them."""

import re
from collections.abc import Collection, Iterable, Mapping
from decimal import Decimal
from math import log

from runthrough.analyze.fixes import stems

_COMMON = """a an the of to in on at for and or is are be it its this that i we you me my our do does not no now with
from as by so if should must can only make change set please than more less rule scenario agent caller tool"""
_COMMON_STEMS = stems(_COMMON)
_SPELT = "zero one two three four five six seven eight nine ten eleven twelve"

_SAID_WHOLE = {
    "yes": r"y|yes|yep|yeah|sure|go ahead|do it|approved?|yes,? (go ahead|do it)|apply it",
    "no": r"n|no|nope|cancel|never ?mind|don'?t|no,? thanks|leave it",
    "content": r"(that |this |it |all )?(looks|sounds|is|'s) (good|fine|right|great)( to me)?|lgtm|ok(ay)?|good|great|"
    r"thanks|thank you|perfect",
    "done": r"done|i'?m done|that'?s (all|it)|bye|quit|exit",
    "undo": r"undo( that| it)?|take (that|it) back|revert( that| it)?",
    "redo": r"redo( it| that| what('s| is| went) stale)?",
    "run": r"(run|rehearse|play)( it| them| everything| the suite)?( again)?|re-?run( it)?",
    "pause": r"pause( it| the run)?|wait|hold on",
    "resume": r"resume( it| the run)?|continue|carry on|go on|keep going",
    "stop": r"stop( it| the run)?",
    "skip_traces": r"skip( the)? traces",
    "help": r"help|what can you do",
}
_ASKS = (
    r"(what|which|who|why|where|when (is|was|did|does)|how|is|are|was|were|does|did|has|have (we|any)|do (we|i|any))\b"
)
SKIPS_TRACES = re.compile(r"(?i)\b(skip\w*|without|no|ignore|leave out)( the| any)?( production)? traces\b")
TO_PASS = re.compile(
    r"(?i)\b(so|make|get|let|until|want|need|in order)\b.*\b(pass(es|ing)?\b(?! (\w+ ){1,2}to )|green|succeed)|"
    r"\b(stops?|no longer|n[o']t|keeps?|because .*|since .*) ?fail(s|ing|ed)?\b"
)
CITES_THE_AGENT = re.compile(
    r"(?i)\b(agent|bot|model|it)('s)? (\w+ )?(said|says|answer(ed|s)?|repl(y|ied|ies)|gave|did)\b"
)
CITES_A_SOURCE = re.compile(
    r"(?i)\b(procedure|policy|sop|document|article|handbook|records?|knowledge|\w+\.(md|pdf|txt))\b"
)


def plain(text: str) -> str | None:
    """The meaning of a message that needs no model, such as "yes" or "run it again"."""
    bare = re.sub(r"^please |,? (please|thanks)$", "", " ".join(text.lower().replace("’", "'").split()).strip(".!?"))
    return next((meaning for meaning, pattern in _SAID_WHOLE.items() if re.fullmatch(pattern, bare)), None)


def is_question(text: str) -> bool:
    """ "Can you…?" and "How about…?" ask for something to be done, and are not."""
    return bool(re.match(_ASKS, text.strip(), re.IGNORECASE)) and not re.match(r"(?i)\s*(how|what) about\b", text)


def telling(text: str) -> set[str]:
    """The words that could tell one thing from another."""
    return stems(text) - _COMMON_STEMS


def names(text: str, name: str) -> bool:
    """Whether the text has this id or path, with or without the marks between its words."""
    words = re.findall(r"[^\W_]+", name)
    return bool(words and re.search(r"(?<![^\W_])" + r"[\W_]+".join(words) + r"(?![^\W_])", text, re.IGNORECASE))


def figures(text: str) -> set[Decimal]:
    found = re.findall(r"(?<![\w.])\d+(?:,\d{3})*(?:\.\d+)?", text)
    return {Decimal(figure.replace(",", "")) for figure in found}


def stated_figures(text: str) -> set[Decimal]:
    """The figures that these words allow, in any form that a condition would give them."""
    found = figures(text) | {Decimal(n) for n, word in enumerate(_SPELT.split()) if names(text, word)}
    return found | ({figure / 100 for figure in found} if re.search(r"%|per ?cent", text) else set())


def nearest(text: str, things: Mapping[str, str], focus: Collection[str] = ()) -> dict[str, float]:
    """Each thing with how well the text fits its name and description, the best first. 0 is no fit at all."""
    said, own = telling(text), {name: telling(f"{name} {about}") for name, about in things.items()}
    rarity = {word: log(1 + len(own) / n) for word in said if (n := sum(word in each for each in own.values()))}
    refers = bool(re.search(r"(?i)\b(it|its|that|this|same|instead|actually|again|back)\b", text))

    def fit(name: str) -> float:
        shared = sum(rarity[word] * (1 + (word in telling(name))) for word in said & own[name])
        return shared + 100 * names(text, name) + 3 * (refers and name in focus)

    return dict(sorted(((name, fit(name)) for name in things), key=lambda each: -each[1]))


def best_lines(text: str, parts: Iterable[tuple[str, str]], most: int = 8) -> str:
    """Of these parts of documents, each with its file, those that share the most words with the text."""
    said = telling(text)
    best = sorted(parts, key=lambda part: -len(said & telling(part[1])))[:most]
    return "\n".join(f"{file}: {' '.join(part.split())[:1000]}" for file, part in best)
