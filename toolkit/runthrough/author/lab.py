"""The numbered notebooks in a user's project, and JupyterLab on them."""

from collections.abc import Sequence
from pathlib import Path

lazy from jupyterlab.labapp import LabApp

from runthrough.assets import NOTEBOOKS
from runthrough.spec.files import write_text

# Left alone, JupyterLab asks the web for news, updates and extensions.
_OFFLINE = {
    "--LabApp.news_url": "None",
    "--LabApp.check_for_updates_class": "jupyterlab.NeverCheckForUpdate",
    "--LabApp.extension_manager": "readonly",
}


def copy_notebooks(root: Path) -> list[Path]:
    """Add each notebook that the project lacks, and return those added. One that is there is never touched."""
    added = []
    for notebook in sorted(NOTEBOOKS.glob("*.ipynb")):
        if not (copy := root / notebook.name).exists():
            write_text(copy, notebook.read_bytes())
            added.append(copy)
    return added


def start_lab(root: Path, arguments: Sequence[str]) -> None:
    """Run JupyterLab in this process until it is stopped. A setting among `arguments` replaces ours."""
    given = {argument.partition("=")[0] for argument in arguments}
    settings = _OFFLINE | {"--ServerApp.root_dir": str(root)}
    ours = [f"{name}={value}" for name, value in settings.items() if name not in given]
    LabApp.launch_instance([*ours, *arguments])  # type: ignore[no-untyped-call]
