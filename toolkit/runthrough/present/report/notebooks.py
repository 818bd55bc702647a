"""Which notebook a report is made from: the curated one, or a user's copy."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Self

lazy import nbformat

from runthrough.assets import REPORTS
from runthrough.errors import InputError
from runthrough.progress import notice
from runthrough.spec.files import read_text, write_text

PAGES = {"engineer": "report.html", "customer": "customer-report.html"}
MAX_MB = 50


@dataclass(frozen=True)
class Template:
    """A report's notebook, as read from `file`."""

    audience: str
    file: Path
    document: Any

    @classmethod
    def chosen(cls, root: Path, audience: str | None, file: Path | None) -> Self:
        """`file`, else the project's copy for that audience, else the curated one."""
        if file is None:
            audience = known_audience(audience or "engineer")
            if (file := _copy(root, audience)).is_file():
                notice(f"The report is made from the project's own {file.name}.")
            else:
                file = _curated(audience)
        document = _read(file)
        copied_for = document.metadata.get("runthrough", {}).get("audience")
        return cls(known_audience(audience or copied_for or "engineer"), file, document)

    @property
    def curated(self) -> bool:
        return self.file == _curated(self.audience)


def known_audience(audience: str) -> str:
    if audience not in PAGES:
        raise InputError(f'there is no report for the audience "{audience}". Choose {" or ".join(PAGES)}.')
    return audience


def copy_notebook(root: Path, audience: str) -> Path:
    if (copy := _copy(root, known_audience(audience))).exists():
        raise InputError(f"{copy} is already there, and was left as it is. Edit it, or remove it and copy again.")
    write_text(copy, _curated(audience).read_bytes())
    return copy


def _read(file: Path) -> Any:
    try:
        document = nbformat.reads(read_text(file, label=str(file), max_mb=MAX_MB), 4)  # type: ignore[no-untyped-call]
        nbformat.validate(document)
    except ValueError, AttributeError, nbformat.ValidationError:
        raise InputError(f"{file} is not a Jupyter notebook. Start from runthrough report --copy-notebook") from None
    return document


def _curated(audience: str) -> Path:
    return REPORTS / f"{audience}.ipynb"


def _copy(root: Path, audience: str) -> Path:
    return root / f"{audience}-report.ipynb"
