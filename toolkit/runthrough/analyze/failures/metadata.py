"""The fields of imported conversations' metadata, to filter by."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache, cached_property
from itertools import accumulate, chain, pairwise, product
from typing import Any

import polars as pl

from runthrough.analyze.failures.conversations import ID
from runthrough.errors import InputError, did_you_mean
from runthrough.store.folders import RunFolder, Store, scan
from runthrough.store.run_tables import CONVERSATIONS
from runthrough.store.views import query
lazy from runthrough.traces.privacy import Masker

_SAMPLE, _MOST_CHOICES, _MOST_DOTS, _MOST_AHEAD = 2_000, 30, 8, 16


class Metadata:
    """A field is named by its dotted path. Each is read once, since that takes parsing all of the metadata."""

    def __init__(self, store: Store, runs: Sequence[RunFolder], ids: pl.Series) -> None:
        self.store, self.runs, self._numbers = store, runs, ids.to_frame().with_row_index("c")
        self._reads: dict[str, Callable[[], dict[str, pl.DataFrame]]] = {}

    def read_ahead(self, paths: Sequence[str]) -> None:
        """Read the first of these fields in one pass, on another thread."""
        if unread := [path for path in paths[:_MOST_AHEAD] if path not in self._reads]:
            pool = ThreadPoolExecutor(1)
            self._reads |= dict.fromkeys(unread, pool.submit(self._read, unread).result)
            pool.shutdown(wait=False)

    def having(self, path: str, value: object) -> pl.Series:
        """Where in `ids` those with that value are. A field that none has is refused, as likely a misspelling."""
        self.read_ahead([path])
        found = self._reads[path]()[path]
        if not found["value"].count() and self.runs:
            raise InputError(f'no conversation has the metadata "{path}".{did_you_mean(path, self._sampled)}')
        return found.filter(value=_text(value))["c"]

    def _read(self, paths: list[str]) -> dict[str, pl.DataFrame]:
        pointers = list(map(_pointers, paths))
        spans = enumerate(pairwise(accumulate(map(len, pointers), initial=0)))
        values = ", ".join(f"list_any_value(found[{start + 1}:{end}]) as value{n}" for n, (start, end) in spans)
        parsed = f"select {ID}, json_extract_string(metadata, $all) as found from conversations"
        sql = f"select {ID}, {values} from ({parsed})"
        rows = query(self.store, sql, {"all": list(chain(*pointers))}, runs=self.runs).join(self._numbers, ID)
        return {path: rows.select("c", value=f"value{n}") for n, path in enumerate(paths)}

    def choices(self, masker: Masker) -> dict[str, list[str]]:
        """The fields that take a few values, as in a sample, each with those values. Personal ones are left out."""

        @cache
        def once_masked(metadata: str) -> set[tuple[str, str]]:
            return set(_leaves(json.loads(masker.fresh().json(metadata)), "", 0))

        return {
            path: sorted(found)
            for path, found in sorted(self._sampled.items())
            if 1 < len(found) <= _MOST_CHOICES
            and all((path, value) in once_masked(metadata) for value, metadata in found.items())
        }

    @cached_property
    def _sampled(self) -> dict[str, dict[str, str]]:
        """Each field's values, each with the first metadata that holds it."""
        values: dict[str, dict[str, str]] = defaultdict(dict)
        for text in scan(self.runs, CONVERSATIONS).select("metadata").head(_SAMPLE).collect()["metadata"]:
            for path, value in _leaves(json.loads(text), "", 0):
                values[path].setdefault(value, text)
        return values


def _pointers(path: str) -> list[str]:
    """Each JSON pointer that the path may stand for: a key can hold dots itself, as span attributes do."""
    first, *rest = path.replace("~", "~0").replace("/", "~1").split(".", _MOST_DOTS)
    return [
        "".join(("/", first, *map(str.__add__, marks, rest, strict=True))) for marks in product("/.", repeat=len(rest))
    ]


def _leaves(value: Any, path: str, depth: int) -> Iterator[tuple[str, str]]:
    if isinstance(value, dict) and depth < 3:
        for key, each in value.items():
            yield from _leaves(each, f"{path}.{key}", depth + 1)
    elif isinstance(value, str | int | float) and len(text := _text(value)) < 60:
        yield path[1:], text


def _text(value: object) -> str:
    return json.dumps(value) if isinstance(value, bool) else str(value)
