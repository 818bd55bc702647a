import json
import shutil
import sys
from pathlib import Path
from textwrap import dedent
from typing import NamedTuple

import pytest
from hypothesis import settings

import runthrough as rt
from runthrough.cli import main

SHARED = Path(__file__).resolve().parents[2] / "shared"

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


class Finished(NamedTuple):
    code: int
    out: str
    err: str

    @property
    def rows(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys, monkeypatch):
    """Runs the command in this process: `cli(project, "run", "--agent", "noop")`. The project may be None."""

    def run(project, *arguments):
        where = [] if project is None else ["--project", str(project if isinstance(project, Path) else project.root)]
        monkeypatch.setattr(sys, "argv", ["runthrough", *where, *map(str, arguments)])
        capsys.readouterr()
        with pytest.raises(SystemExit) as ended:
            main()
        return Finished(ended.value.code or 0, *capsys.readouterr())

    return run


@pytest.fixture
def make_project(tmp_path_factory):
    """A project of these files, each given as text or as a value to write as YAML."""

    def make(files):
        root = tmp_path_factory.mktemp("project")
        for name, content in ({"runthrough.yaml": "name: Test"} | files).items():
            (root / name).parent.mkdir(parents=True, exist_ok=True)
            (root / name).write_text(dedent(content) if isinstance(content, str) else json.dumps(content), "utf-8")
        return rt.open(root)

    return make


@pytest.fixture
def starter(tmp_path):
    return rt.init(tmp_path / "library")


def _copy_of_shared(name, tmp_path):
    if not (source := SHARED / "projects" / name).is_dir():
        pytest.skip(f"the {name} project is outside data, and is not beside this checkout")
    root = tmp_path / name
    root.mkdir()
    for file in filter(Path.is_file, source.iterdir()):
        shutil.copyfile(file, root / file.name)
    return rt.open(root)


@pytest.fixture
def refunds(tmp_path):
    return _copy_of_shared("refunds", tmp_path)


@pytest.fixture
def airline(tmp_path):
    return _copy_of_shared("airline", tmp_path)
