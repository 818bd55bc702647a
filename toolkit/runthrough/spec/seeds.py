"""The records that every conversation's world starts from."""

import csv
import io
from pathlib import Path
from typing import Any

from runthrough.spec.config import Config
from runthrough.spec.files import read_text
from runthrough.spec.keys import key_text

Seeds = dict[str, dict[str, dict[str, Any]]]


def read_seeds(root: Path, config: Config) -> Seeds:
    """For each table, its records by key text, as plain JSON values."""
    seeds: Seeds = {}
    for name, records in config.records.items():
        text = read_text(root / records.file, label=records.file, max_mb=500) if records.file else ""
        rows = [{k: _value(v) for k, v in row.items()} for row in csv.DictReader(io.StringIO(text))]
        seeds[name] = {key_text([row[field] for field in records.key]): row for row in rows}
    return seeds


def _value(text: str) -> Any:
    return float(text) if "." in text and text.replace(".", "", 1).isdigit() else int(text) if text.isdigit() else text
