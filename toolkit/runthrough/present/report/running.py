"""Running a report's notebook. What is handed in takes the place of the cell tagged `parameters`."""

import re
from pathlib import Path
from typing import Any

from nbformat import v4
lazy from jupyter_client.kernelspec import KernelSpecManager
lazy from nbclient import NotebookClient
lazy from nbclient.exceptions import CellExecutionError, DeadKernelError

from runthrough.errors import InputError


def run_here(document: Any, report: object) -> None:
    """For a curated notebook, each of whose cells is one call. No kernel or Jupyter setting plays a part."""
    for cell in document.cells:
        if cell.cell_type == "code" and not _is_parameters(cell):
            data = {"text/html": eval(cell.source, {"report": report})._repr_html_()}
            cell.outputs = [v4.new_output("display_data", data)]  # type: ignore[no-untyped-call]


def run_in_kernel(document: Any, file: Path, parameters: str) -> None:
    """For a user's notebook, which may hold anything that Jupyter runs. The kernel is this Python, in its folder."""
    theirs = list(document.cells)
    first = v4.new_code_cell(parameters)  # type: ignore[no-untyped-call]
    document.cells = [first, *(cell for cell in theirs if not _is_parameters(cell))]
    client = NotebookClient(document, kernel_name="python3", resources={"metadata": {"path": str(file.parent)}})
    kernel = client.create_kernel_manager()
    kernel.kernel_spec_manager, kernel.transport_encryption = KernelSpecManager(kernel_dirs=[]), "auto"
    try:
        client.execute(cleanup_kc=True)
    except CellExecutionError as error:
        failed = (n for n, cell in enumerate(theirs, 1) if cell in document.cells and _raised(cell))
        where = f"cell {number}" if (number := next(failed, None)) else "the report's set-up"
        message = re.sub(r"\x1b\[[\d;]*m", "", error.evalue)
        raise InputError(f"{file}: {where} raised {error.ename}: {message}\nMend it, and report again.") from None
    except DeadKernelError:
        raise InputError(f"{file}: the kernel died while running it. Try the notebook in runthrough lab.") from None
    document.cells = document.cells[1:]


def _is_parameters(cell: Any) -> bool:
    return "parameters" in cell.metadata.get("tags", [])


def _raised(cell: Any) -> bool:
    return any(output["output_type"] == "error" for output in cell.get("outputs", []))
