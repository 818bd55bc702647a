"""The documents that `knowledge` names: files, folders, patterns, and collections with a document a row."""

import csv
import io
import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from runthrough.errors import InputError, did_you_mean
from runthrough.spec.documents import read_document
from runthrough.spec.files import read_text
from runthrough.spec.folder import Spec
from runthrough.spec.hashes import digest
from runthrough.spec.yaml import Place

MAX_MB = 200
COLLECTIONS = (".jsonl", ".ndjson", ".json", ".csv", ".tsv")
DOCUMENTS = (".md", ".markdown", ".mdx", ".txt", ".rst", ".pdf", ".docx", ".html", ".htm")
_ID = ("id", "_id", "doc_id", "document_id", "article_id", "slug", "url")
_TITLE = ("title", "name", "subject", "question")
_TEXT = ("content", "text", "body", "page_content", "contents", "answer", "markdown")


class KnowledgeDocument(NamedTuple):
    id: str
    title: str
    file: str
    text: str


def knowledge_files(spec: Spec) -> dict[str, Path]:
    """Each file once, by its name from the project's folder."""
    found = {}
    for index, name in enumerate(spec.config.knowledge):
        for path in _files(spec.root, name, spec.config.place.at("knowledge", index)):
            found[(path.relative_to(spec.root) if path.is_relative_to(spec.root) else path).as_posix()] = path
    return found


def knowledge_documents(spec: Spec) -> list[KnowledgeDocument]:
    documents: dict[str, KnowledgeDocument] = {}
    for label, path in knowledge_files(spec).items():
        if path.suffix.lower() in COLLECTIONS:
            rows = (_document(row, label, where) for where, row in _rows(path, label))
            if not (found := [document for document in rows if document.text]):
                raise InputError(f"{label}: the file holds no documents. Export it again, or remove it.")
        else:
            found = [KnowledgeDocument(label, path.stem, label, read_document(path, label=label))]
        for document in found:
            if (first := documents.setdefault(document.id, document)).text != document.text:
                raise InputError(f'{label}: the document id "{document.id}" is also in {first.file}. Change one.')
    return list(documents.values())


def _files(root: Path, name: str, place: Place) -> list[Path]:
    path = root / name
    if path.is_file():
        return [path]
    if any("**" in part and part != "**" for part in Path(name).parts):
        raise place.error(f'in "{name}", ** should stand alone between slashes, as in docs/**/*.md.')
    top = path if path.is_dir() else Path(path.anchor) if Path(name).is_absolute() else root
    inside = top.glob("**/*" if path.is_dir() else path.relative_to(top).as_posix())
    files = [
        file
        for file in sorted(inside)
        if file.suffix.lower() in (*DOCUMENTS, *COLLECTIONS)
        and not any(part.startswith((".", "~$")) and part != ".." for part in file.relative_to(top).parts)
        and file.is_file()
    ]
    if not files:
        beside = [(Path(name).parent / file.name).as_posix() for file in path.parent.glob("*")]
        raise place.error(f'no documents at "{name}".{"" if path.is_dir() else did_you_mean(name, beside)}')
    return files


def _rows(path: Path, label: str) -> Iterator[tuple[str, Any]]:
    text, suffix = read_text(path, label=label, max_mb=MAX_MB), path.suffix.lower()
    if suffix in (".csv", ".tsv"):
        yield from _table_rows(text, label)
    elif suffix == ".json":
        value = _json(text, label, 0)
        if isinstance(value, dict) and not _field(value, _TEXT):
            value = next((each for each in value.values() if isinstance(each, list)), value)
        listed = value if isinstance(value, list) else [value]
        yield from ((f"{label}, item {number}", row) for number, row in enumerate(listed, 1))
    else:
        lines = enumerate(text.split("\n"))
        yield from ((f"{label}:{at + 1}", _json(line, label, at)) for at, line in lines if line.strip())


def _table_rows(text: str, label: str) -> Iterator[tuple[str, Any]]:
    """The rows under the header, which is the first line that names a column of text."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_MB * 2**20))
    lines = text.split("\n")
    headers = (at for at, line in enumerate(lines[:20]) if _field(dict.fromkeys(re.split('[,;\t"]', line), "x"), _TEXT))
    above = next(headers, 0)
    rows = csv.DictReader(
        io.StringIO("\n".join(lines[above:])), delimiter=max(",;\t", key=lines[above].count), restval=""
    )
    try:
        yield from (
            (f"{label}:{above + rows.line_num}", row) for row in rows if "".join(map(str, row.values())).strip()
        )
    except csv.Error as error:
        raise InputError(f"{label}:{above + rows.line_num}: {error}. Save the documents as JSON Lines.") from None


def _json(text: str, label: str, lines_before: int) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise InputError(f"{label}:{lines_before + error.lineno}: this is not valid JSON: {error.msg}.") from None
    except RecursionError, ValueError:
        raise InputError(
            f"{label}:{lines_before + 1}: the values are nested too deep, or a number is too long."
        ) from None


def _document(row: Any, label: str, where: str) -> KnowledgeDocument:
    if not isinstance(row, dict) or (text := _field(row, _TEXT)) is None:
        raise InputError(f"{where}: a document needs its text under one of: {', '.join(_TEXT)}.")
    title = _field(row, _TITLE) or ""
    return KnowledgeDocument(_field(row, _ID) or f"{label}/{digest(title, text)[:8]}", title, label, text)


def _field(row: dict[Any, Any], names: tuple[str, ...]) -> str | None:
    values = {str(key).strip().lower().replace(" ", "_"): value for key, value in row.items()}
    return next((str(values[name]).strip() for name in names if isinstance(values.get(name), str | int)), None)
