"""The docs say what the product does."""

import re
import runpy
import shlex
from pathlib import Path

from runthrough.conditions.functions import known_function

ROOT = Path(__file__).parents[1]


def test_every_link_between_pages_leads_somewhere():
    for page in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        for target in re.findall(r"\]\((?!https?:)([^)#]+)", re.sub(r"`[^`]*`", "", page.read_text("utf-8"))):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"


def test_the_readme_lists_every_page():
    readme = (ROOT / "README.md").read_text("utf-8")
    assert [page.name for page in ROOT.glob("docs/*.md") if f"(docs/{page.name})" not in readme] == []


def test_the_functions_listed_for_conditions_compile():
    table = (ROOT / "docs/conditions.md").read_text("utf-8").partition("| For | Functions |")[2]
    with_own_syntax = {"date", "list_filter", "list_transform", "json_extract", "json_extract_string"}
    names = set(" ".join(re.findall(r"`([\w ]+)`", table)).split()) - with_own_syntax
    assert len(names) > 80
    for name in names:
        known_function(name)


def test_the_rules_page_opens_with_a_rule_that_works(starter):
    [example, *_] = re.findall(r"```yaml\n(.*?)```", (ROOT / "docs/rules.md").read_text("utf-8"), re.DOTALL)
    (starter.root / "rules.yaml").write_text(example, "utf-8")
    assert starter.lint().is_empty()
    assert starter.rehearse("scripted:careless").summary.rules_broken == ["two-renewals"]


def test_the_tutorial_runs_as_written(cli, tmp_path, monkeypatch):
    page = (ROOT / "docs/tutorial.md").read_text("utf-8")
    monkeypatch.chdir(tmp_path)
    for line in "".join(re.findall(r"```console\n(.*?)```", page, re.DOTALL)).splitlines():
        program, *arguments = shlex.split(line, comments=True)
        if program == "cd":
            monkeypatch.chdir(*arguments)
        else:
            assert cli(None, *arguments).code == ("exits with 1" in line), line
    names = {}
    exec(re.search(r"```python\n(.*?)```", page, re.DOTALL)[1], names)
    assert set(names["run"].coverage().frame["evidence"]) == {"caught"}


def test_the_reference_pages_are_current():
    for file, text in runpy.run_path(ROOT / "docs/write_reference.py")["pages"]().items():
        assert file.read_text("utf-8") == text, "run python docs/write_reference.py"
