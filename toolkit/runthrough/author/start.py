"""Starting a project: from a procedure and an API's description, as a small one to grow, or as an example."""

import json
from os import PathLike
from pathlib import Path
from typing import Any

from runthrough.assets import EXAMPLES
from runthrough.errors import InputError, did_you_mean
from runthrough.progress import notice
from runthrough.spec.documents import CONVERTED, read_document
from runthrough.spec.edit import as_yaml, set_field
from runthrough.spec.files import write_text
from runthrough.spec.flows import BRIEF_FILE
from runthrough.spec.folder import CONFIG_FILE, Spec
from runthrough.spec.procedure import Document
lazy from runthrough.author.openapi import draft_from_openapi

_STARTER = "starter"
_PRODUCED = ("data", "reports", "__pycache__")
AnyPath = str | PathLike[str]


def start_project(
    folder: AnyPath,
    *,
    example: str | None = None,
    sop: AnyPath | None = None,
    openapi: AnyPath | None = None,
    model: str | None = None,
) -> None:
    """Write a new project's files into the folder. Nothing that is there is overwritten."""
    root = Path(folder).expanduser()
    if example and (sop or openapi):
        raise InputError("an example has its own procedure and tools. Give --example, or --sop and --openapi.")
    if root.is_file():
        raise InputError(f"{root} is a file. Name a folder.")
    files, notes = _own_files(root, sop, openapi) if sop or openapi else (_example_files(root, example), [])
    if taken := [name for name in files if (root / name).exists()]:
        raise InputError(f"{root} already has {', '.join(taken[:5])}. Name a new folder; nothing was changed.")
    for name, content in files.items():
        write_text(root / name, content)
    with (root / ".gitignore").open("ab") as lines:
        lines.write(b"\n" * bool(lines.tell()) + b"data/\nreports/\n__pycache__/\n")
    if model and model != "none":
        set_field(root, Spec(root).config.place.at("model"), model)
    for note in notes:
        notice(note)


def add_procedure(spec: Spec, sop: AnyPath) -> None:
    """Keep the document's text in the project, and name it as part of the procedure."""
    name, files = _procedure(spec.root, sop)
    for content in files.values():
        if (spec.root / name).exists():
            raise InputError(
                f"the project has another {name} already. Delete it to take this one, or rename the new file."
            )
        write_text(spec.root / name, content)
    if name not in spec.config.procedure:
        set_field(spec.root, spec.config.place.at("procedure"), [*spec.config.procedure, name])


def _procedure(root: Path, sop: AnyPath) -> tuple[str, dict[str, bytes]]:
    """The name of the document's text in the project, and the file to write unless it is there already."""
    path = Path(sop).expanduser()
    text = read_document(path, label=str(path))
    if all(sentence.heading for sentence in Document(text).sentences):
        raise InputError(f"{path}: the document holds no sentences. Name the procedure itself.")
    name = f"{path.stem}.md" if path.suffix.lower() in CONVERTED else path.name
    if name.lower() == BRIEF_FILE or Path(name).suffix.lower() in (".yaml", ".yml", ".py"):
        name = "procedure.md"  # those names mean something else in a project
    is_there = (root / name).is_file() and read_document(root / name, label=name) == text
    return name, {} if is_there else {name: text.encode()}


def _own_files(root: Path, sop: AnyPath | None, openapi: AnyPath | None) -> tuple[dict[str, bytes], list[str]]:
    config: dict[str, Any] = {"name": root.resolve().name}
    files, notes = {"rules.yaml": b"rules: []\n"}, []
    if sop:
        name, document = _procedure(root, sop)
        config["procedure"], files = [name], files | document
    if openapi:
        drafted = draft_from_openapi(Path(openapi).expanduser())
        files |= {name: text.encode() for name, text in drafted.files.items()}
        config |= {"records": drafted.records} if drafted.records else {}
        notes = [f"Tools drafted in tools.yaml: {len(drafted.tools)}.", *drafted.notes]
    hint = "# now: 2027-03-01T09:00:00  # the clock in every rehearsal; set it if a rule or record has dates\n"
    return {CONFIG_FILE: (as_yaml(config) + hint).encode(), **files}, notes


def _example_files(root: Path, example: str | None) -> dict[str, bytes]:
    examples = [path.parent.name for path in EXAMPLES.glob(f"*/{CONFIG_FILE}")]
    if example is not None and example not in examples:
        raise InputError(f'no example "{example}".{did_you_mean(example, examples)}')
    source = EXAMPLES / (example or _STARTER)
    names = [path.relative_to(source) for path in sorted(source.rglob("*")) if path.is_file()]
    files = {name.as_posix(): (source / name).read_bytes() for name in names if not set(name.parts) & set(_PRODUCED)}
    if example is None:
        name = json.dumps(root.resolve().name, ensure_ascii=False)
        files[CONFIG_FILE] = files[CONFIG_FILE].replace(b"name: Starter", f"name: {name}".encode(), 1)
    return files
