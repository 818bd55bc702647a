"""The files that callers hand over, as OpenAI-style content parts."""

import base64
import io
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any

lazy import pypdf

from runthrough.errors import did_you_mean
from runthrough.rehearse.parties import Line
from runthrough.spec.files import read_text
from runthrough.spec.folder import Spec
from runthrough.spec.hashes import digest
from runthrough.spec.scenarios import Scenario
from runthrough.spec.yaml import Place

Part = dict[str, Any]

MAX_MB = 20
_IMAGES = {".png": "png", ".jpg": "jpeg", ".jpeg": "jpeg", ".gif": "gif", ".webp": "webp"}
_NOT_TEXT = (".doc", ".docx", ".xls", ".xlsx", ".zip", ".heic", ".tif", ".tiff", ".bmp")
_NO_TEXT = "is a scan: read it from the file itself."


class Files:
    """Every file of these scenarios, read once, so that a bad one is refused before the run."""

    def __init__(self, spec: Spec, scenarios: Iterable[Scenario]) -> None:
        self._parts: dict[str, list[Part]] = {}
        for scenario in scenarios:
            for index, file in enumerate(scenario.files):
                if file.path not in self._parts:
                    self._parts[file.path] = _read(spec.root, file.path, scenario.place.at("files", index))
        self.hash = digest(self._parts)

    def line(self, text: str, paths: Sequence[str]) -> Line:
        """The caller's words with these files. The words name them, so that the transcript shows the handover."""
        names = [f"[Attached: {Path(path).name}]" for path in paths]
        return Line("\n".join(filter(None, [text, *names])), [part for path in paths for part in self._parts[path]])


def as_text_where_possible(parts: Sequence[Part]) -> str | list[Part]:
    """A message's content with no PDF whose text is there too. Many models take nothing but plain text."""
    kept = [
        part
        for before, part in zip([{}, *parts], parts, strict=False)
        if part["type"] != "file" or before.get("text", "").endswith(_NO_TEXT)
    ]
    return "\n\n".join(part["text"] for part in kept) if all(part["type"] == "text" for part in kept) else kept


def _read(root: Path, name: str, place: Place) -> list[Part]:
    path = (root / name).resolve()
    if not path.is_relative_to(root):  # a scenario from someone else must not send this machine's files to a model
        raise place.error(f'"{name}" is outside the project. Copy it into the project\'s folder.')
    if not path.is_file():
        beside = [(Path(name).parent / file.name).as_posix() for file in path.parent.glob("*.*")]
        raise place.error(f'no file "{name}".{did_you_mean(name, beside)}')
    if path.stat().st_size > MAX_MB * 2**20:
        raise place.error(f'"{name}" is over the limit of {MAX_MB} MB. Use a smaller file.')
    suffix = path.suffix.lower()
    if suffix in _NOT_TEXT:
        raise place.error(f'a caller cannot hand over "{name}". Save it as text, PDF, PNG or JPEG.')
    if suffix in _IMAGES:
        return [{"type": "image_url", "image_url": {"url": _data_url(f"image/{_IMAGES[suffix]}", path.read_bytes())}}]
    if suffix != ".pdf":
        return [{"type": "text", "text": f"{path.name}:\n{read_text(path, label=name, max_mb=MAX_MB)}"}]
    data = path.read_bytes()
    pages = _pages(data, name, place)
    text = "\n".join([f"{path.name}:", *pages]) if all(pages) else f"{path.name} {_NO_TEXT}"
    file = {"filename": path.name, "file_data": _data_url("application/pdf", data)}
    return [{"type": "text", "text": text}, {"type": "file", "file": file}]


def _pages(data: bytes, name: str, place: Place) -> list[str]:
    try:
        return [page.extract_text().strip() for page in pypdf.PdfReader(io.BytesIO(data)).pages]
    except (pypdf.errors.PyPdfError, pypdf.errors.DependencyError) as error:
        raise place.error(f'cannot read "{name}" as a PDF ({error}). Save it again, with no password.') from None


def _data_url(media_type: str, data: bytes) -> str:
    return f"data:{media_type};base64,{base64.b64encode(data).decode()}"
