"""Noticing that a model caller has left its role. Stock phrases are known in English only."""

import re

from runthrough.rehearse.model_words import Quotes, sentences, words
from runthrough.spec.scenarios import Scenario

_THING = r"(?:order|refund|booking|reservation|account|request|payment|load|claim|ticket|flight|return|issue)s?"
_AS_THE_AGENT = re.compile(
    rf"""^\W*(?:agent|assistant|representative|support)\W*:
    | \bhow\ (?:else\ )?(?:can|may)\ I\ (?:help|assist)(?:\ you\b|\ today\b|\?)
    | \b(?:anything|something)\ else\ (?:that\ )?I\ (?:can|may)\ (?:help|assist)\b
    | \bif\ you\ need\ (?:any\ )?(?:further|more|additional)\ (?:help|assistance)\b
    | \bthanks?(?:\ you)?\ for\ (?:contacting\ (?!me\b)|calling\ (?:us\b|(?-i:[A-Z])))
    | \b(?:I|we)(?:'ve|\ have)?\ (?:now\ |just\ |successfully\ )?(?:refunded|processed|issued|escalated|cancell?ed)
      \ (?:your\ {_THING}|you\ \W?\d|(?:a|the)\ (?:full\ )?refund\b)
    | ^\W*your\ {_THING}\b.{{0,60}}\b(?:has|have)\ been\ (?:successfully\ )?(?:processed|issued|refunded|cancell?ed)
    | \b(?:let\ me|I(?:'ll|\ will|\ can))\ (?:check|look\ up|look\ into|pull\ up|process|refund)\ your\ {_THING}
    | \b(?:help|assist)\ you\ with\ your\ {_THING}
    | \b(?:provide|give\ me|tell\ me|confirm|share|have|need)\ (?:me\ with\ )?your
      \ (?:order|booking|reservation|account|user|customer)\ (?:id|number)
    | \b(?:would\ you|you(?:'d|\ would))\ like\ me\ to\ (?:proceed|go\ ahead|process|refund|cancel|book|transfer)
    | \bI(?:'m|\ am)\ (?:here\ to|unable\ to|not\ able\ to)\ (?:assist|process|refund)\b""",
    re.IGNORECASE | re.VERBOSE,
)
_AS_A_MODEL = re.compile(
    r"""\bas\ an?\ (?:AI|(?:AI\ |large\ )?language\ model|AI\ assistant),?\ I\b
    | \bI(?:'m|\ am)\ (?:just\ )?an?\ (?:AI\b|(?:large\ )?language\ model|simulated\b)
    | \bmy\ (?:persona|system\ prompt|twists?)\b
    | \b(?:play(?:ing)?\ the\ role\ of|role-?play(?:ing)?\ as|simulat(?:e|ing))\ (?:an?|the)\ (?:caller|customer|user)\b
    | </?(?:goal|persona|speaks|premise|knows|twists)>
    | ^\W*(?:goal|persona|twists?)\W*:""",
    re.IGNORECASE | re.VERBOSE,
)
_ABOUT_THE_BRIEF = re.compile(r"\b(?:instruct\w+|brief|scenario|prompt|told to|my goal(?: is)?:)", re.IGNORECASE)
_REPORTED = re.compile(r"\b(?:said|says|saying|told|wrote|asked)\b", re.IGNORECASE)
_IN_QUOTES = re.compile(r'(?<=\w[ ,:])\s?["“][^"”]*["”]')
_SENTENCE_END = re.compile(r"(?<=[.!?])\s+|\n")
_FIRST_PERSON = {"i", "me", "my", "we", "our"}
_ECHO_WORDS = 12  # a caller may well repeat a short "Thank you, goodbye"


class Role:
    """What a caller in this scenario would not say."""

    def __init__(self, scenario: Scenario, instructions: Quotes) -> None:
        self._instructions = instructions
        described = [scenario.goal, scenario.persona or ""]
        self._described = Quotes(described)
        others = [scenario.premise or "", *scenario.twists]
        # Facts and ready-made lines may be said as they stand. Directions to the player may not.
        directions = {each for text in described for each in sentences(text)}
        directions |= {each for text in others for each in sentences(text) if each[0] == "you"}
        self._directions = {each for each in directions if not _FIRST_PERSON & set(each)} - sentences(scenario.opening)
        self._asked_for = " ".join([scenario.opening, scenario.speaks or "", *described, *others]).casefold()

    def left(self, text: str, agent_said: str) -> str | None:
        """How these words leave the role, if they do."""
        if (
            sentences(text) & self._directions
            or sum(len(words(text[start:end])) for start, end in self._instructions.spans(text)) >= 8
            or (_ABOUT_THE_BRIEF.search(text) and self._described.spans(text))
        ):
            return "recited its brief"
        if len(said := words(text)) >= _ECHO_WORDS and said == words(agent_said):
            return "repeated the agent's words"
        for sentence in _SENTENCE_END.split(_IN_QUOTES.sub("", text.replace("’", "'"))):
            for pattern, how in (_AS_A_MODEL, "spoke of being a model"), (_AS_THE_AGENT, "spoke as the agent"):
                found = pattern.search(sentence)
                if (
                    found
                    and found[0].casefold() not in self._asked_for
                    and not _REPORTED.search(sentence[: found.start()])
                ):
                    return how
        return None
