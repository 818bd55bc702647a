"""Mapping an agent and its knowledge."""

from collections.abc import Callable
from pathlib import Path

import polars as pl

from runthrough.verbs.base import AnyPath, Verbs
lazy from runthrough.analyze.flows import route_shares
lazy from runthrough.analyze.knowledge import KnowledgeCoverage, knowledge_coverage
lazy from runthrough.author.scan.scanning import Scan, components, scan
lazy from runthrough.spec.flows import read_flows
lazy from runthrough.spec.passages import passages


class Scanning(Verbs):
    def scan(self, *paths: AnyPath) -> Scan:
        """Read an agent's code without running it, and draft its mocks, flows and brief. Your edits to those stay."""
        return scan(self._project.spec, self._project.store, [Path(path).expanduser() for path in paths])

    @property
    def components(self) -> pl.DataFrame:
        """What the latest scan found."""
        return components(self._project.spec, self._project.store)

    @property
    def routes(self) -> pl.DataFrame:
        """The share of the imported conversations that walks each flow, and each of its steps."""
        return route_shares(read_flows(self._project.spec), self._project.store)

    @property
    def passages(self) -> pl.DataFrame:
        """The knowledge documents, split up."""
        return passages(self._project.spec)

    def knowledge(self) -> KnowledgeCoverage:
        """How many passages the planted questions touch, and which documents are never tested."""
        return knowledge_coverage(self._project.spec)

    def _tables(self) -> dict[str, Callable[[], pl.DataFrame]]:
        return super()._tables() | {
            "components": lambda: self.components,
            "routes": lambda: self.routes,
            "passages": lambda: self.passages,
            "knowledge_coverage": lambda: self.knowledge().documents,
        }
