"""The sentences of the procedure that still need a rule."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import groupby

from runthrough.analyze.procedure import procedure_coverage
from runthrough.spec.folder import Spec
from runthrough.spec.hashes import digest
from runthrough.spec.procedure import Document, Sentence


@dataclass(frozen=True)
class Need:
    """A sentence with no rule, or with a part, `unquoted`, that its rules leave out."""

    file: str
    sentence: Sentence
    unquoted: str | None
    heading: str
    paragraph: str
    document: Document = field(repr=False, compare=False)

    @property
    def waiver_id(self) -> str:
        return f"waive-{digest(self.file, self.sentence.text)[:6]}"

    @property
    def where(self) -> str:
        return located(self.file, self.sentence)


def located(file: str, sentence: Sentence) -> str:
    return f"{file}:{sentence.line}" + (f" (page {sentence.page})" if sentence.page else "")


def needs(spec: Spec) -> list[Need]:
    """In the procedure's order. A sentence that a document repeats is one need."""
    open_ = {
        (row["file"], row["sentence"]): row["unquoted"]
        for row in procedure_coverage(spec).iter_rows(named=True)
        if row["status"] == "no_rule" or row["unquoted"]
    }
    return [need for file, text in spec.procedure.items() for need in _needs(file, Document(text), open_)]


def _needs(file: str, document: Document, open_: dict[tuple[str, str], str | None]) -> Iterator[Need]:
    heading = ""
    for _, group in groupby(document.sentences, key=lambda sentence: sentence.line):
        sentences = list(group)
        paragraph = " ".join(sentence.text for sentence in sentences)
        for sentence in sentences:
            if sentence.heading:
                heading = sentence.text
            elif (file, sentence.text) in open_:
                yield Need(file, sentence, open_.pop((file, sentence.text)), heading, paragraph, document)
