import base64
from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell

import runthrough as rt

LOGO = '<svg xmlns="http://www.w3.org/2000/svg" width="40" height="20"><rect width="40" height="20"/></svg>'
ENCODED = base64.b64encode(LOGO.encode()).decode()


def edited(desk, *cells):
    file = desk.project.copy_report_notebook("customer")
    notebook = nbformat.read(file, 4)
    notebook.cells[2:2] = cells
    nbformat.write(notebook, file)
    return file


def test_a_users_copy_is_exported_with_their_text_logo_and_outputs(desk):
    run = desk.rehearse(name="first")
    desk.rehearse(name="later", k=3)
    desk.write("our logo.svg", LOGO)
    edited(
        desk,
        new_markdown_cell("![Our logo](our%20logo.svg)\n\nFor **Kestrel**.\n\n| Owner |\n|---|\n| Ada |"),
        new_markdown_cell("![](attachment:a.svg)<script>1</script>", attachments={"a.svg": {"image/svg+xml": ENCODED}}),
        new_code_cell("from IPython.display import Markdown\ndisplay(Markdown('*Shown*'))\nprint('<b>', run.run_id)"),
        new_code_cell("run.scenarios.select('scenario_id', mine=41 + 1)"),
        new_code_cell("run.coverage().chart()"),
    )
    page = desk.page(run)

    images = [about for tag, about in page.elements if tag == "img"]
    assert images[0] == {"src": f"data:image/svg+xml;base64,{ENCODED}", "alt": "Our logo"}
    assert images[1]["src"] == images[0]["src"] and len(images) == 3
    assert all(words in page.text for words in ("For Kestrel.", "Ada", "Shown", "<b> first", "mine", "42"))
    assert "Checked in 1 conversation," in page.rule("limit")
    assert "<script" not in page.html and "IPython" not in page.text


def test_a_cell_that_raises_is_named_and_nothing_is_written(desk):
    run = desk.rehearse()
    file = edited(desk, new_code_cell("1 / 0")).rename(desk.root / "mine.ipynb")

    with pytest.raises(rt.InputError, match=r"mine\.ipynb: cell 3 raised ZeroDivisionError"):
        run.report(notebook=file)
    assert not list(run.reports.glob("*.html"))


@pytest.mark.parametrize(
    ("image", "message"), [("gone.png", "no image"), ("//a.example/a.png", "nothing from the web")]
)
def test_an_image_that_cannot_go_inside_the_report_is_refused(tmp_path, image, message):
    from runthrough.present.report.cells import cell_html

    with pytest.raises(rt.InputError, match=message):
        cell_html(new_markdown_cell(f"![]({image})"), tmp_path / "mine.ipynb")


def test_a_copy_is_never_written_over_and_must_stay_a_notebook(desk, cli):
    copy = Path(cli(desk.root, "report", "--audience", "customer", "--copy-notebook").out.strip())
    copy.write_text("[]", encoding="utf-8")

    assert "already there" in cli(desk.root, "report", "--audience", "customer", "--copy-notebook").err
    assert "is not a Jupyter notebook" in cli(desk.root, "report", "--audience", "customer").err
