"""Reports: a notebook whose cells show sections, turned into one static page or a PDF."""

from runthrough.present.report.engineer import EngineerReport
from runthrough.present.report.export import write_report
from runthrough.present.report.notebooks import Template, copy_notebook, known_audience
from runthrough.present.report.sections import Report

__all__ = ["EngineerReport", "Report", "Template", "copy_notebook", "known_audience", "write_report"]
