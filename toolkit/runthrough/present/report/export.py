"""Running a report notebook, and turning it into a page with nbconvert."""

import ast
import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from markdown_it import MarkdownIt

from runthrough.present.display import TEMPLATE, Html


def export(notebook: Path, parameters: Mapping[str, object], *, title: str) -> str:
    """The page. `parameters` take the place of the cell tagged `parameters`.

    Cells run in this process, in a namespace of their own, so no kernel or Jupyter setting plays a part.
    """
    from nbconvert.exporters.templateexporter import TemplateExporter
    from nbformat import v4

    document = v4.to_notebook_json(json.loads(notebook.read_bytes()))  # type: ignore[no-untyped-call]
    names = dict(parameters)
    for cell in document.cells:
        if cell.cell_type == "code" and "parameters" not in cell.metadata.get("tags", []):
            shown = _value(cell.source, names, notebook.name)
            data = [{"text/html": shown.markup}] if isinstance(shown, Html) else []
            cell.outputs = [v4.new_output("display_data", each) for each in data]  # type: ignore[no-untyped-call]
    exporter = TemplateExporter(  # type: ignore[no-untyped-call]
        template_paths=[str(TEMPLATE)], template_file="index.html.j2", filters={"markdown": MarkdownIt().render}
    )
    return exporter.from_notebook_node(document, {"title": title})[0]


def _value(source: str, names: dict[str, Any], file: str) -> object:
    """Run a cell, and give the value of its last line as a notebook does."""
    cell = ast.parse(source, file)
    last = cell.body.pop() if cell.body and isinstance(cell.body[-1], ast.Expr) else None
    exec(compile(cell, file, "exec"), names)
    return eval(compile(ast.Expression(last.value), file, "eval"), names) if isinstance(last, ast.Expr) else None
