"""Reports: a curated notebook from `reports/`, whose cells show sections, turned into one static page."""

import os
from collections.abc import Sequence
from pathlib import Path

from markupsafe import escape

from runthrough.assets import REPORTS
from runthrough.errors import InputError
from runthrough.present.report.export import export
from runthrough.present.report.sections import Report
from runthrough.spec.files import write_text
from runthrough.spec.folder import Spec
from runthrough.store.folders import RunFolder, Store

__all__ = ["Report", "write_customer_report"]


def write_customer_report(spec: Spec, store: Store, run: RunFolder, probes: Sequence[RunFolder], file: Path) -> None:
    """The run and its probes must be graded by today's rules."""
    if file.suffix.lower() == ".pdf":
        raise InputError(f"{file}: the report is a web page. Name a .html file, and print that to PDF from a browser.")
    page = export(REPORTS / "customer.ipynb", {"report": Report(spec, store, run, probes)}, title=spec.config.name)
    write_text(file, page.replace(str(escape(f"{spec.root}{os.sep}")), ""))
