"""What of a project a bundle holds. Exporting and importing both ask here, so that nothing else can travel."""

import posixpath
from collections.abc import Iterable, Iterator
from pathlib import PurePosixPath
from typing import Any

import polars as pl

from runthrough.author.bundle_archive import is_plain_path
from runthrough.errors import InputError
from runthrough.spec import version_files
from runthrough.spec.folder import CONFIG_FILE, Spec
from runthrough.spec.knowledge_documents import knowledge_files
from runthrough.spec.rules import Rule
from runthrough.spec.scenarios import Scenario
from runthrough.spec.versions import Versions
from runthrough.spec.yaml import read_yaml

SETTINGS = ("procedure", "knowledge", "now", "timezone", "records")
_DATA = {".md", ".markdown", ".txt", ".rst", ".html", ".htm", ".docx", ".pdf", ".eml", ".log", ".xml", ".edi"}
_DATA |= {".csv", ".tsv", ".xlsx", ".json", ".jsonl", ".ndjson", ".parquet", ".png", ".jpg", ".jpeg", ".gif", ".webp"}


def written(spec: Spec, stem: str) -> list[dict[str, Any]]:
    """The items of `scenarios` or `rules` as they were typed, in the order in which `Spec` has them."""
    files = spec.files(stem, *["waived"] * (stem == "rules"))
    return [item for value, _ in files for item in value.get(stem) or []]


def settings(spec: Spec) -> dict[str, Any]:
    """The part of `runthrough.yaml` that verdicts depend on, as it was typed. It names no agent, model or address."""
    typed = read_yaml(spec.root / CONFIG_FILE, label=CONFIG_FILE)[0]
    return {key: typed[key] for key in SETTINGS if typed.get(key)}


def data_files(spec: Spec, scenarios: Iterable[Scenario], rules: Iterable[Rule]) -> list[str]:
    """The seed files, documents and callers' files that these need, by path. One that could be code is refused."""
    names = [*spec.config.procedure, *(each.file for each in spec.config.records.values() if each.file)]
    sources = [source for rule in rules for source in rule.source]
    for scenario in scenarios:
        names += [file.path for file in scenario.files]
        sources += [source for item in scenario.expect for source in item.source]
    for name in [*names, *spec.config.knowledge]:
        if not is_plain_path(posixpath.normpath(name).replace("*", "x").replace("?", "x")):
            raise InputError(f'a bundle cannot hold "{name}". Keep it inside the project, under a plain name.')
    quoted = (source.file for source in sources if source.file and is_plain_path(posixpath.normpath(source.file)))
    names += [*knowledge_files(spec), *(name for name in quoted if _is_data(name) and (spec.root / name).is_file())]
    for name in (paths := list(dict.fromkeys(map(posixpath.normpath, names)))):
        if not _is_data(name):
            raise InputError(
                f'a bundle cannot hold "{name}": it takes only documents, tables and pictures of your own.'
            )
        if not ((spec.root / name).is_file() and (spec.root / name).resolve().is_relative_to(spec.root)):
            raise InputError(f'no file "{name}" inside the project.')
    return paths


def frozen_files(versions: Versions, scenario_id: str) -> Iterator[str]:
    """The paths of its frozen versions and their fixtures, each checked against its hash."""
    for version in versions.frozen(scenario_id):
        if version.frozen:
            for path in version.frozen.fixtures:
                if not (_is_data(PurePosixPath(path).name) and is_plain_path(path)):
                    raise InputError(f'a bundle cannot hold "{path}": it takes only documents, tables and pictures.')
                yield path
            yield version.frozen.path


def listing(rows: Iterable[tuple[str, str, str]]) -> pl.DataFrame:
    return pl.DataFrame(list(rows), dict.fromkeys(("kind", "name", "status"), pl.String), orient="row")


def _is_data(name: str) -> bool:
    """Not code or configuration, and not where the product keeps what it has recorded."""
    path = PurePosixPath(name.lower())
    recorded = path.parts[0] in (version_files.FOLDER, "signoffs", "reports")
    recorded |= (
        path.parts[0] == "data" and len(path.parts) > 2 and (path.suffix == ".parquet" or path.parts[1] == "runs")
    )
    return path.suffix in _DATA and not recorded
