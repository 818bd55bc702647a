"""The notebooks in projects that have less than freight. nbval runs them on freight."""

import nbformat
import pytest

from runthrough.assets import NOTEBOOKS

TRACE = '{"messages": [{"role": "user", "content": "Hello"}, {"role": "assistant", "content": "Good morning."}]}'


@pytest.mark.parametrize("files", [{}, {"traces/week.jsonl": TRACE}], ids=["empty", "traces only"])
def test_the_notebooks_that_work_on_the_project_run_in_order(make_project, monkeypatch, files):
    project = make_project(files)
    monkeypatch.chdir(project.root)

    for file in *sorted(NOTEBOOKS.glob("0[1-47]-*.ipynb")), NOTEBOOKS / "03-coverage.ipynb":
        names = {}
        for cell in nbformat.read(file, as_version=4).cells:
            if cell.cell_type == "code":
                exec(compile(cell.source, file.name, "exec"), names)
        assert names["project"].root == project.root

    assert project.runs.height == len(files)
    assert list(project.root.glob("reports/**/report.html"))
