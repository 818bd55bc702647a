"""Widgets for exploring a project in a notebook. They mask production text unless `mask` is false."""

from pathlib import Path

from runthrough.run import Probes, Run
from runthrough.verbs.base import Verbs
lazy from runthrough.analyze.explore_flows import flow_map
lazy from runthrough.author.lab import copy_notebooks
lazy from runthrough.present.widgets.explorer import CoverageExplorer
lazy from runthrough.present.widgets.flows import FlowGraph
lazy from runthrough.present.widgets.procedure import AnnotatedProcedure
lazy from runthrough.present.widgets.source import Source
lazy from runthrough.present.widgets.viewer import ConversationViewer
lazy from runthrough.present.widgets.workbench import Workbench


class Exploring(Verbs):
    def copy_notebooks(self) -> list[Path]:
        """Add each numbered notebook that the project lacks, and return those added."""
        return copy_notebooks(self._project.root)

    def flow_graph(self, *, scenario: str | None = None, flow: str | None = None) -> FlowGraph:
        """The flows and what they use. A scenario lights its route, and a flow filters the scenarios."""
        return FlowGraph(flow_map(self._project.spec, self._project.store), scenario, flow)

    def explore(self, run: Run | str | None = None, *, probe: Probes = None, mask: bool = True) -> CoverageExplorer:
        """Rules by scenarios, or by days for an import. A cell opens its conversations."""
        return CoverageExplorer(self._source(probe, mask), _name(run))

    def annotated_procedure(self, run: Run | str | None = None, *, probe: Probes = None) -> AnnotatedProcedure:
        """The procedure, with each sentence marked by what stands behind it in that run."""
        return AnnotatedProcedure(self._source(probe), _name(run))

    def viewer(
        self,
        conversation: str | None = None,
        *,
        run: Run | str | None = None,
        beside: Run | str | None = None,
        mask: bool = True,
    ) -> ConversationViewer:
        """One conversation with each verdict at its step: by its id, the trace's or its scenario's, else the worst.

        `beside` is a run, whose conversation of the same scenario is shown too, or another conversation.
        """
        return ConversationViewer(self._source(None, mask), conversation, _name(run), _name(beside))

    def workbench(self, rule: str | None = None, *, run: Run | str | None = None, mask: bool = True) -> Workbench:
        """Type a condition, or change that of `rule`, see which stored conversations it would break, and save it."""
        return Workbench(self._source(None, mask), rule, _name(run))

    def _source(self, probe: Probes, mask: bool = True) -> Source:
        project = self._project
        return Source(
            project.root,
            project.store,
            graded=lambda name: project.run(name).refreshed().folder,
            coverage=lambda name: project.run(name).rule_coverage(None if _is_import(project.run(name)) else probe),
            mask=mask,
        )


def _name(run: Run | str | None) -> str | None:
    return run.run_id if isinstance(run, Run) else run


def _is_import(run: Run) -> bool:
    return bool(run.folder.info["origin"] == "production")
