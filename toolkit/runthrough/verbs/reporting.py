"""The two reports."""

from pathlib import Path

from runthrough.errors import InputError
from runthrough.run import Probes, Run
from runthrough.verbs.base import AnyPath, Verbs
lazy from runthrough.present.report import EngineerReport, Report, Template, copy_notebook, known_audience, write_report


class Reporting(Verbs):
    def sections(
        self, audience: str = "engineer", *, run: Run | str | None = None, probe: Probes = None
    ) -> EngineerReport | Report:
        """A report's sections, each of which shows itself in a notebook. The engineer's needs no run."""
        project = self._project
        if known_audience(audience) == "customer":
            return project._run(run).sections(probe)
        if run is None and not project.store.runs():
            if probe:
                raise InputError("the project has no runs yet, so there is none to name as a probe.")
            return EngineerReport(project.spec, project.store, None, project.failures())
        chosen = project._run(run)
        graded = chosen.sections(probe)
        failures = project.failures(chosen.run_id if graded.facts.production else None)
        return EngineerReport(graded.facts.spec, project.store, graded, failures)

    def report(
        self,
        audience: str | None = None,
        *,
        run: Run | str | None = None,
        probe: Probes = None,
        output: AnyPath | None = None,
        notebook: AnyPath | None = None,
    ) -> Path:
        """Write a report as one file under `reports/`, or at `output`: a PDF if that ends in `.pdf`, else HTML.

        It is made from `notebook`, else from the project's own copy if it has one. The `audience` is by default
        the one that the notebook was copied for, else the engineer.
        """
        project = self._project
        template = Template.chosen(project.root, audience, Path(notebook) if notebook else None)
        sections = self.sections(template.audience, run=run, probe=probe)
        return write_report(template, sections, Path(output) if output else None)

    def copy_report_notebook(self, audience: str) -> Path:
        """Copy a report's notebook into the project, to edit. From then on that report is made from the copy."""
        return copy_notebook(self._project.root, audience)
