"""Writing a bundle."""

import json
from collections.abc import Sequence
from pathlib import Path

import polars as pl

from runthrough.author.bundle_archive import is_bundle, pack
from runthrough.author.bundle_contents import data_files, frozen_files, listing, settings, written
from runthrough.errors import InputError, did_you_mean
from runthrough.spec.edit import as_yaml
from runthrough.spec.files import write_text
from runthrough.spec.folder import CONFIG_FILE, Spec
from runthrough.spec.version_files import moves_path, moves_text
from runthrough.spec.versions import Versions


def export_bundle(spec: Spec, file: Path, ids: Sequence[str] | None) -> pl.DataFrame:
    """These scenarios, or all, with every version of each and the rules that score any of them."""
    versions = Versions(spec)
    known = versions.ids
    for name in (name for name in ids or () if name not in known):
        raise InputError(f'no scenario "{name}".{did_you_mean(name, known)}')
    if not (ids := [name for name in known if ids is None or name in ids]):
        raise InputError("there are no scenarios to export. Add one in scenarios.yaml.")
    if file.exists() and not is_bundle(file):
        raise InputError(f"{file} is there already, and is not a bundle. Choose another name, such as scenarios.zip.")
    chosen = [version for name in ids for version in versions.of(name)]
    scoring = [version.scenario.rules for version in chosen]
    rules = [rule for rule in spec.rules if any(names is None or rule.id in names for names in scoring)]
    paths = data_files(spec, (versions.written[name] for name in ids if name in versions.written), rules)
    files = {path: (spec.root / path).read_bytes() for path in paths}
    for name in filter(versions.moves.get, ids):
        files |= {path: (spec.root / path).read_bytes() for path in frozen_files(versions, name) if path not in files}
        files[moves_path(name)] = moves_text(versions.moves[name])
    scenarios = [item for each, item in zip(spec.scenarios, written(spec, "scenarios"), strict=True) if each.id in ids]
    scored_by = [item for each, item in zip(spec.rules, written(spec, "rules"), strict=True) if each in rules]
    files["scenarios.yaml"] = f"scenarios:\n{as_yaml(scenarios)}".encode()
    files["rules.yaml"] = f"rules:\n{as_yaml(scored_by)}".encode()
    files[CONFIG_FILE] = json.dumps({"name": spec.config.name, **settings(spec)}, ensure_ascii=False).encode()
    write_text(file.resolve(), pack(files, project=spec.config.name))
    return listing(
        [
            *(("scenario", str(version), version.state) for version in chosen),
            *(("rule", rule.id, f"needs {rule.python}" if rule.python else "included") for rule in rules),
            *(("file", path, "included") for path in paths),
        ]
    )
