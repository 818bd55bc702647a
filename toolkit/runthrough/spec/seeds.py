"""The records that every conversation's world starts from."""

from pathlib import Path
from typing import Any

from runthrough.errors import InputError, did_you_mean
from runthrough.spec.config import Config, Records
from runthrough.spec.keys import key_label, key_text
from runthrough.spec.yaml import Place
lazy from runthrough.spec.seed_files import read_rows

Seeds = dict[str, dict[str, dict[str, Any]]]


def read_seeds(root: Path, config: Config) -> Seeds:
    """For each table, its records by key text, as plain JSON values. A table with no file starts empty."""
    return {
        name: _read_table(root, name, records, config.place.at("records", name, "file"))
        for name, records in config.records.items()
    }


def _read_table(root: Path, name: str, records: Records, place: Place) -> dict[str, dict[str, Any]]:
    if records.file is None:
        return {}
    path = root / records.file
    if not path.is_file():
        beside = [(Path(records.file).parent / file.name).as_posix() for file in path.parent.glob("*.*")]
        raise place.error(f'no file "{records.file}".{did_you_mean(records.file, beside)}')
    rows, where = read_rows(path, records.file, name, records)
    table: dict[str, dict[str, Any]] = {}
    for index, row in enumerate(rows):
        for field in records.key:
            if field not in row:
                raise InputError(f'{where(index)}: the record has no "{field}".{did_you_mean(field, row)}')
            if row[field] in (None, "") or isinstance(row[field], dict | list):
                raise InputError(f"{where(index)}: the key {field} has no value. Fill it in, or remove the record.")
            if not isinstance(row[field], str):
                row[field] = key_text(row[field])
        key = key_text([row[field] for field in records.key])
        if key in table:
            raise InputError(
                f'{where(index)}: {", ".join(records.key)} "{key_label(key)}" is already at '
                f"{where(list(table).index(key))}. Remove one, or add a field to records.{name}.key."
            )
        table[key] = row
    return table
