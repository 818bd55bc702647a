"""A declared tool's `passages`: a keyword search of the knowledge documents, ranked by BM25."""

import math
import re
from collections import Counter, defaultdict
from functools import cached_property
from typing import Any

from runthrough.spec.folder import Spec
from runthrough.spec.passages import passages
from runthrough.spec.tools import DeclaredTool

_LIMIT = 5
_SATURATION, _LENGTH_WEIGHT = 1.2, 0.75


class PassageSearch:
    def __init__(self, tool: DeclaredTool, spec: Spec) -> None:
        if not spec.config.knowledge:
            raise tool.place.at("passages").error("there is nothing to search. Add knowledge to runthrough.yaml.")
        self._passages = passages(spec).select("passage_id", "title", "text")
        self._limit = tool.limit if "limit" in tool.model_fields_set else _LIMIT

    def __call__(self, query: str) -> list[dict[str, Any]]:
        scores: dict[int, float] = defaultdict(float)
        for word in dict.fromkeys(_words(query)):
            found = self._index.get(word, [])
            rarity = math.log(1 + (self._passages.height - len(found) + 0.5) / (len(found) + 0.5))
            for row, weight in found:
                scores[row] += rarity * weight
        best = sorted(scores, key=lambda row: (-scores[row], row))[: self._limit]
        return [self._passages.row(row, named=True) for row in best]

    @cached_property
    def _index(self) -> dict[str, list[tuple[int, float]]]:
        counts = [Counter(_words(f"{title} {text}")) for _, title, text in self._passages.iter_rows()]
        words = sum(each.total() for each in counts) or 1
        index = defaultdict(list)
        for row, each in enumerate(counts):
            damping = _SATURATION * (1 - _LENGTH_WEIGHT + _LENGTH_WEIGHT * each.total() * len(counts) / words)
            for word, count in each.items():
                index[word].append((row, count / (count + damping)))
        return index


def _words(text: str) -> list[str]:
    return [word.removesuffix("s") for word in re.findall(r"[\u3040-\u9fff]|[^\W\u3040-\u9fff]+", text.casefold())]
