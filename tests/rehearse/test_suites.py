import subprocess
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from markdown_it import MarkdownIt

from runthrough.errors import InputError
from support.golden import CAREFUL, SCENARIO, hire_shop, write, write_scenarios

SUITE = """
suites:
  - name: smoke
    agent: scripted:careful
    scenarios:
      - {id: good, weight: 5}
      - bad
      - locked
      - unjudged
      - {id: spare, enabled: false, weight: 9}
"""


@pytest.fixture
def project(tmp_path):
    project = hire_shop(tmp_path)
    bad = {"id": "bad", "expect": [{"says": "<img src=x> | [a](http://b.example) \x07"}]}
    unjudged = {"id": "unjudged", "expect": [*SCENARIO["expect"], {"judge": "It is polite."}]}
    write_scenarios(project, {"id": "good"}, bad, {"id": "locked", "requires": "till"}, unjudged, {"id": "spare"})
    write(project, "suites.yaml", SUITE)
    return project


def test_the_weighted_score_comes_with_its_counts_everywhere(project, cli, tmp_path):
    ran = cli(project, "run", "--suite", "smoke", "--junit", tmp_path / "j.xml", "--markdown", tmp_path / "s.md")
    assert ran.code == 3
    page = MarkdownIt("commonmark").enable("table").render((tmp_path / "s.md").read_text("utf-8"))
    for text in ran.out, page:
        assert "62% (weight 5 of 8; scenarios: 1 passed, 1 failed, 1 incomplete, 1 ungraded)" in text
        assert "Switched off, so not played: spare" in text
    assert "<img" not in page
    assert "<a " not in page
    suite = ElementTree.parse(tmp_path / "j.xml").find("testsuite")
    assert [suite.get(name) for name in ("tests", "failures", "errors", "skipped")] == ["5", "1", "2", "1"]
    cases = {case.get("name"): (case[0].tag, case[0].get("type")) for case in suite.iter("testcase")}
    assert cases == {
        "good": ("system-out", None),
        "bad": ("failure", "failed"),
        "locked": ("error", "incomplete"),
        "unjudged": ("error", "ungraded"),
        "spare": ("skipped", None),
    }


@pytest.mark.parametrize(
    ("suite", "message"),
    [
        ({"scenarios": [{"id": "good", "enabled": False}]}, "no enabled scenarios"),
        ({"scenarios": ["god"]}, 'suites.yaml:1: no scenario "god". Did you mean "good"'),
        ({"scenarios": [{"id": "good", "weight": 0}]}, "weight should be greater than 0"),
        ({"scenarios": [{"id": "good", "version": 3}]}, "no version 3"),
        ({"scenarios": ["good", "good"]}, "twice"),
        ({"scenarios": ["good"], "agent": "scripted:hasty"}, "is for scripted:hasty"),
    ],
)
def test_a_bad_suite_is_refused(project, suite, message):
    write(project, "suites.yaml", {"suites": [{"name": "smoke"} | suite]})
    with pytest.raises(InputError, match=message):
        project.rehearse(CAREFUL, suite="smoke")


def test_a_careless_agent_may_play_another_agents_suite(project):
    assert project.rehearse("scripted:hasty", suite="smoke", careless=True).summary.suite.score == 0


def test_the_documented_pytest_recipe_works(project):
    page = (Path(__file__).parents[2] / "docs" / "suites.md").read_text("utf-8")
    write(project, "test_smoke.py", page.partition("```python\n")[2].partition("```")[0])
    ran = subprocess.run([sys.executable, "-m", "pytest", "-q"], cwd=project.root, capture_output=True, text=True)
    assert "3 failed, 1 passed, 1 skipped" in ran.stdout
