"""The customer's own document, with each sentence marked by what stands behind it."""

from collections.abc import Iterator
from typing import Any

import polars as pl
from markdown_it import MarkdownIt

from runthrough.analyze.explore_procedure import STANDINGS, rule_standings, sentence_standings
from runthrough.analyze.procedure import procedure_coverage
from runthrough.present.display import render
from runthrough.present.widgets.panel import Panel, Regions, one_of
from runthrough.present.widgets.source import Source
from runthrough.spec.procedure import Document

_NO_RULES = pl.DataFrame(schema={"rule_id": pl.String, "standing": STANDINGS})
_BLOCKS = {"p", "ul", "ol", "li", "blockquote", "table", "tr"}
Piece = tuple[str, Any]


class AnnotatedProcedure(Panel):
    """`frame` has a row for each sentence, with its `standing`. The choice `sentence` is a row's number."""

    def __init__(self, source: Source, run: str | None) -> None:
        self._source = source
        super().__init__({"run": "", "standing": "", "sentence": None}, run=source.first_run(run))

    def _draw(self) -> Regions:
        chosen, spec = self.choices, self._source.spec
        one_of(chosen["standing"], STANDINGS.categories.to_list(), "standing")
        rules = rule_standings(self._source.coverage(chosen["run"]).frame) if chosen["run"] else _NO_RULES
        self.frame = sentence_standings(procedure_coverage(spec), rules)
        rows = self.frame.with_row_index("number").to_dicts()
        documents = {
            file: list(_pieces(text, (row for row in rows if row["file"] == file)))
            for file, text in spec.procedure.items()
        }
        counts = self.frame.group_by("standing").len().sort("standing").rows()
        sentence = next((row for row in rows if row["number"] == chosen["sentence"]), None)
        figures = rules.rows_by_key("rule_id", named=True, unique=True)
        behind = [(rule, figures.get(rule.id)) for rule in spec.rules if sentence and rule.id in sentence["rule_ids"]]
        runs = self._source.run_choices()
        return {
            "controls": render("widgets/procedure_controls", chosen=chosen, runs=runs, counts=counts),
            "document": render("widgets/procedure", chosen=chosen, documents=documents),
            "behind": render("widgets/sentence", sentence=sentence, rules=behind) if rows else None,
        }


def _pieces(text: str, rows: Iterator[dict[str, Any]]) -> Iterator[Piece]:
    """The document's blocks as they open and close, and its sentences inside them, with none of its own markup."""
    sentences = Document(text).sentences[::-1]
    for token in MarkdownIt("commonmark", {"html": False}).enable("table").parse(text):
        if token.tag in _BLOCKS and not token.hidden:
            yield ("open" if token.nesting == 1 else "close"), (token.tag, token.attrGet("start"))
        if token.map and token.type in ("inline", "tr_open", "code_block", "fence"):
            while sentences and sentences[-1].line <= token.map[0] + 1:
                sentence = sentences.pop()
                kind = "row" if token.type == "tr_open" else "sentence"
                yield (f"heading {kind}", sentence.text) if sentence.heading else (kind, next(rows))
