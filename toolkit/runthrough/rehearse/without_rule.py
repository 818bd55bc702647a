"""Keeping one rule's sentences from a model agent."""

import re
from pathlib import Path

from runthrough.errors import InputError, did_you_mean
from runthrough.rehearse.model_words import Quotes
from runthrough.spec.folder import Spec
from runthrough.spec.procedure import Document

# Between two words of a sentence: spaces, punctuation, Markdown's marks, and where a link leads.
_GAP = r"(?:\]\([^()\s]*\)|[\W_])*?"
_STARTS = r"(?:^|(?<=[.!?:|\u3002\uff01\uff1f•]))(?P<lead>[\W_]{0,20}?(?:\d+[.)][\W_]{1,9}?)?)[*_`\[]{0,9}"
_ENDS = r"(?:\]\([^()\s]*\)|[^\w\s|]|_)*(?:(?<=[\W_])|(?=[ \t]*(?:\||$)))"


class WithoutRule(Quotes):
    """`procedure` lacks each sentence that the rule quotes from. In any other text their clauses are withheld too."""

    def __init__(self, spec: Spec, rule_id: str) -> None:
        rules = {rule.id: rule for rule in spec.rules}
        if rule_id not in rules:
            raise InputError(f'no rule "{rule_id}".{did_you_mean(rule_id, rules)}')
        rule, sentences = rules[rule_id], list[str]()
        for file, text in spec.procedure.items():
            document = Document(text)
            for index, source in enumerate(rule.source):
                if source.file and Path(source.file) == Path(file):
                    if not (found := document.find(source.quote or "")):
                        raise rule.place.at("source", index).error(f"{file} does not have this quote. Correct it.")
                    sentences += [document.sentences[at].text for at in found]
        if not sentences:
            raise rule.place.at("source").error(
                f'"{rule_id}" quotes no sentence of the procedure, so none can be left out.'
            )
        super().__init__([*sentences, rule.text])
        spelt = (_GAP.join(map(re.escape, re.findall(r"[^\W_]+", each))) for each in sentences)
        self._whole = re.compile(f"{_STARTS}(?:{'|'.join(spelt)}){_ENDS}", re.IGNORECASE | re.MULTILINE)
        # With no mark left behind, which would tell the agent that something is missing.
        self.procedure = [self._whole.sub(r"\g<lead>", text) for text in spec.procedure.values()]
        for left in ({each.text for each in Document(text).sentences} & set(sentences) for text in self.procedure):
            if left:
                raise InputError(f'cannot take "{min(left)}" out of the procedure. Write it as a plain sentence.')

    def spans(self, text: str) -> list[tuple[int, int]]:
        """Sentences too short to be told from chance count only where they stand alone."""
        clauses = super().spans(text)
        whole = ((found.end("lead"), found.end()) for found in self._whole.finditer(text))
        short = [(start, end) for start, end in whole if not any(start < to and at < end for at, to in clauses)]
        return sorted(clauses + short)
