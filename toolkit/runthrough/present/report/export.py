"""From a report's notebook to its file, through nbconvert."""

import base64
import hashlib
import os
from pathlib import Path

from markupsafe import escape
lazy from nbconvert.exporters.templateexporter import TemplateExporter

from runthrough.present import flow_graph
from runthrough.present.display import TEMPLATE
from runthrough.present.report.cells import cell_html
from runthrough.present.report.engineer import EngineerReport
from runthrough.present.report.notebooks import PAGES, Template
from runthrough.present.report.sections import Report
from runthrough.spec.files import write_text
lazy from runthrough.present.report.pdf import as_pdf
lazy from runthrough.present.report.running import run_here, run_in_kernel

_PARAMETERS = """
import altair, runthrough as rt
altair.renderers.enable("svg")
project = rt.open({root!r})
run = {run!r} and project.run({run!r})
report = project.sections({audience!r}, run=run, probe={probes!r})
"""


def write_report(template: Template, report: EngineerReport | Report, file: Path | None) -> Path:
    """By default the file goes beside the run's `results.json`."""
    spec, facts = report.spec, report.facts
    run, probes = (facts.run.run_id, [probe.run_id for probe in facts.probes]) if facts else (None, [])
    document = template.document
    if template.curated:
        run_here(document, report)
    else:
        parameters = _PARAMETERS.format(root=str(spec.root), run=run, audience=template.audience, probes=probes)
        run_in_kernel(document, template.file.resolve(), parameters)
    resources = {"title": spec.config.name, "audience": template.audience}
    if template.audience == "engineer":
        script = flow_graph.SCRIPT + (TEMPLATE / "engineer.js").read_text(encoding="utf-8")
        allowed = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
        resources |= {"script": script, "script_hash": allowed, "graph_style": flow_graph.STYLE}
    exporter = TemplateExporter(  # type: ignore[no-untyped-call]
        template_paths=[str(TEMPLATE)],
        template_file="index.html.j2",
        filters={"cell_html": lambda cell: cell_html(cell, template.file)},
    )
    page = exporter.from_notebook_node(document, resources)[0].replace(str(escape(f"{spec.root}{os.sep}")), "")
    file = file or spec.root / "reports" / (run or "") / PAGES[template.audience]
    if file.suffix.lower() == ".pdf":
        write_text(file.resolve(), as_pdf(page))
    else:
        write_text(file.resolve(), page)
    return file
