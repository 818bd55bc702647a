"""Which sentences of the procedure have a rule."""

from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path

import polars as pl

from runthrough.spec.folder import Spec
from runthrough.spec.procedure import Document

_COLUMNS: dict[str, pl.DataType | type[pl.DataType]] = {
    "file": pl.String,
    "line": pl.Int64,
    "sentence": pl.String,
    "status": pl.String,
    "rule_ids": pl.List(pl.String),
    "reason": pl.String,
    "unquoted": pl.String,
}


def procedure_coverage(spec: Spec) -> pl.DataFrame:
    """A row for each sentence. `unquoted` is the part of a sentence with a rule that no rule or waiver quotes."""
    rows = [row for file, text in spec.procedure.items() for row in _rows(spec, file, Document(text))]
    return pl.DataFrame(rows, schema=_COLUMNS, orient="row")


def _rows(spec: Spec, file: str, document: Document) -> Iterator[tuple[object, ...]]:
    # By text, since a sentence that the document repeats is one requirement.
    rules: dict[str, list[str]] = defaultdict(list)
    quoted: dict[str, set[int]] = defaultdict(set)
    reasons: dict[str, str] = {}

    def mark(quote: str) -> Iterator[str]:
        for index, words in document.find(quote).items():
            quoted[document.sentences[index].text].update(words)
            yield document.sentences[index].text

    for rule in spec.rules:
        quotes = [each.quote or "" for each in rule.source if each.file and Path(each.file) == Path(file)]
        for text in {text for quote in quotes for text in mark(quote)}:
            rules[text].append(rule.id)
    for waiver in spec.waived:
        if Path(waiver.file or file) == Path(file):
            reasons |= dict.fromkeys(mark(waiver.quote), waiver.reason)
    for index, sentence in enumerate(document.sentences):
        if not sentence.heading:
            text = sentence.text
            status = "has_rule" if rules[text] else "waived" if text in reasons else "no_rule"
            unquoted = document.unquoted(index, quoted[text]) if rules[text] else None
            yield file, sentence.line, text, status, rules[text], reasons.get(text), unquoted or None
