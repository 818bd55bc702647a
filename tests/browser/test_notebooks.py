"""The widgets in a real JupyterLab, with the network off."""

import re

import pytest
from playwright.sync_api import expect

import runthrough as rt
from support.browser import chromium, jupyterlab, open_tab

CELLS = {
    "graph": "import runthrough as rt\nproject = rt.open()\nproject.flow_graph()",
    "explorer": "project.explore('naive')",
    "procedure": "project.annotated_procedure()",
    "viewer": "project.viewer('far-over-ceiling')",
    "workbench": "project.workbench(run='naive')",
}


@pytest.fixture(scope="module")
def notebook(tmp_path_factory):
    with chromium() as browser, open_tab(browser) as tab:
        project = rt.init(tmp_path_factory.mktemp("freight"), example="freight")
        project.rehearse(name="careful")
        project.rehearse("scripted:naive", name="naive")
        project.import_traces(project.root / "traces/pilot.jsonl", name="pilot")
        with jupyterlab(project.root, tmp_path_factory.mktemp("jupyter")) as lab:
            outputs = lab.run(tab.page, "widgets.ipynb", CELLS.values())
            yield project, tab, dict(zip(CELLS, outputs, strict=True))


@pytest.fixture
def shown(notebook):
    _, tab, outputs = notebook
    yield outputs
    assert (tab.errors, tab.outside) == ([], [])


def test_a_scenario_lights_its_route_and_a_flow_filters_the_scenarios(shown):
    graph = shown["graph"]
    graph.get_by_role("button", name="A modest counter-offer").click()
    expect(graph.locator('.lit[data-node="booking/offer"] .times')).to_have_text("×2")
    expect(graph.locator('[data-node="booking/search"]')).to_have_css("opacity", "0.3")
    expect(graph.locator(".fg-route")).to_contain_text("of 150 conversations")

    graph.locator('[data-node="charges"]').press("Enter")
    expect(graph.locator(".fg-count")).to_contain_text(re.compile(r"4 of \d+ scenarios walk “Settle dock charges”"))
    expect(graph.locator("[data-scenario]:visible")).to_have_count(4)
    expect(graph.locator(".lit")).to_have_count(0)

    graph.get_by_role("button", name="Clear filter").click()
    expect(graph.get_by_role("button", name="A modest counter-offer")).to_be_visible()


def test_a_cell_opens_its_conversation_at_the_step_that_broke(shown):
    explorer = shown["explorer"]
    explorer.locator("[name=tag]").select_option("rates")
    expect(explorer.locator("[data-column=posted-rate]")).to_have_count(0)

    explorer.locator('[data-rule=rate-ceiling] .cell[title^="far-over-ceiling"]').click()
    expect(explorer.locator(".reading header")).to_contain_text("far-over-ceiling")
    expect(explorer.locator(".focus .finding.broken", has_text="ceiling").first).to_be_visible()


def test_a_sentence_shows_what_stands_behind_it(shown):
    shown["procedure"].get_by_role("button", name="Never book a carrier marked do-not-use").click()
    expect(shown["procedure"].locator(".behind")).to_contain_text("Shown caught")


def test_two_conversations_stand_side_by_side(shown):
    shown["viewer"].locator("[name=other_run]").select_option("naive")
    expect(shown["viewer"].locator(".reading header")).to_contain_text(["Passed", "Failed"])


def test_a_condition_is_tried_as_it_is_typed_and_then_saved(notebook, shown):
    bench = shown["workbench"]
    bench.get_by_label("Checked on").fill("book_load")
    bench.get_by_label("Must").fill("args.rate <=")
    expect(bench.get_by_role("alert")).to_be_visible()

    bench.get_by_label("Must").press("End")
    bench.get_by_label("Must").press_sequentially(" 2000")
    expect(bench.locator(".focus .finding.broken")).to_contain_text("<= 2000")

    for name, value in {"id": "modest-rates", "text": "Book at $2,000 or less.", "source": "Finance"}.items():
        bench.locator(f"[name={name}]").fill(value)
    bench.get_by_role("button", name="Save rule").click()
    expect(bench.locator(".said .notice")).to_contain_text("Saved modest-rates")
    assert notebook[0].spec.rules[-1].must == "args.rate <= 2000"
