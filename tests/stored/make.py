"""Writes a small made-up project in today's data format, as tests/stored/format-N. Every later release must open it.

Run it once for each format: python tests/stored/make.py
"""

import shutil
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import runthrough as rt
from runthrough.store.table import FORMAT_VERSION

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parent))

from support.library import write_traces  # noqa: E402

with TemporaryDirectory() as scratch:
    project = rt.init(Path(scratch, "library"))
    for state in "validating", "awaiting_review", "published":
        project.move("first-renewal", state, by="the test suite")
    project.apply(
        [{"kind": "add_record", "records": "loans", "key": "L3", "values": {"title": "Knots", "renewals": 0}}]
    )
    project.rehearse("scripted:careful", k=2, name="careful")
    project.rehearse("scripted:careless", name="careless")
    project.probe(name="probe")
    write_traces(project.root / "calls.jsonl", range(4))
    project.import_traces("calls.jsonl", name="production")

    stored = HERE / f"format-{FORMAT_VERSION}"
    shutil.rmtree(stored, ignore_errors=True)
    # Without the files by which a project keeps its data out of git.
    shutil.copytree(project.root, stored, ignore=shutil.ignore_patterns(".*", "*.lock", "__pycache__", "reports"))
    (stored / ".gitattributes").write_text("* -text\n", encoding="utf-8")
