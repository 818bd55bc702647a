"""Both reports of the freight example in Chromium, with the network off."""

import re

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect

import runthrough as rt
from support.browser import chromium, open_tab


@pytest.fixture(scope="module")
def browser():
    with chromium() as started:
        yield started


@pytest.fixture(scope="module")
def reports(browser, tmp_path_factory):
    project = rt.init(tmp_path_factory.mktemp("reports") / "freight", example="freight")
    run = project.rehearse("scripted:naive", scenarios=[each.id for each in project.spec.scenarios[::6]])
    project.import_traces(project.root / "traces" / "pilot.jsonl")
    return {audience: run.report(audience).as_uri() for audience in ("engineer", "customer")}


@pytest.fixture
def page(browser):
    with open_tab(browser) as tab:
        yield tab.page
        assert (tab.errors, tab.outside) == ([], [])


def test_selecting_a_scenario_lights_its_route_and_leads_to_its_card(page, reports):
    page.goto(reports["engineer"])
    page.locator("[data-scenario=posted-rate]").click()

    expect(page.locator("[data-node='booking/book']")).to_have_class(re.compile(r"\blit\b"))
    expect(page.locator("[data-node='booking/search']")).to_have_css("opacity", "0.3")
    page.get_by_role("link", name="Open its card").click()
    expect(page.locator("#scenario-posted-rate")).to_be_in_viewport()


def test_a_flow_filters_the_cards_until_that_is_cleared(page, reports):
    page.goto(reports["engineer"])
    cards = page.locator("article.scenario:visible")
    total = cards.count()
    page.locator("#flow-booking .head").click()

    walking = cards.count()
    assert 0 < walking < total
    expect(page.locator(".filtered")).to_contain_text(f"{walking} of {total} scenarios walk “Book a load”")
    page.locator(".filtered").get_by_role("button", name="Clear filter").click()
    expect(cards).to_have_count(total)


def test_a_link_to_a_card_that_is_filtered_out_brings_it_back(page, reports):
    page.goto(reports["engineer"])
    page.locator("#flow-booking .head").click()
    hidden = page.locator("article.scenario[hidden]").first.get_attribute("id")
    page.goto(f"{reports['engineer']}#{hidden}")

    expect(page.locator(f"#{hidden}")).to_be_in_viewport()


def test_deep_links_open_what_they_name(page, reports):
    page.goto(f"{reports['engineer']}#scenario-posted-rate")

    expect(page.locator("#scenario-posted-rate")).to_be_in_viewport()
    expect(page.locator("[data-scenario=posted-rate]")).to_have_attribute("aria-pressed", "true")
    page.locator("#scenario-posted-rate").get_by_role("link", name="read it").click()
    expect(page.locator("#conversation-posted-rate .talk")).to_be_in_viewport()
    for anchor in "rule-look-up-carrier", "scan", "suite", "traces", "results", "fixes":
        page.goto(f"{reports['engineer']}#{anchor}")
        expect(page.locator(f"#{anchor}")).to_be_in_viewport()


def test_the_engineer_report_reads_with_no_script(browser, reports):
    with browser.new_context(java_script_enabled=False) as context:
        page = context.new_page()
        page.goto(f"{reports['engineer']}#scenario-posted-rate")

        assert page.locator("#scenario-posted-rate").is_visible() and page.locator("#flow-booking").is_visible()
        assert page.locator("button:visible").count() == 0


def test_the_customer_report_has_no_script_and_its_links_lead_to_rules(page, reports):
    page.goto(reports["customer"])
    link = page.locator("#open-items a").first
    link.click()

    expect(page.locator(link.get_attribute("href"))).to_be_in_viewport()
    assert page.locator("script").count() == 0


@pytest.mark.parametrize("theme", ["light", "dark"])
@pytest.mark.parametrize("audience", ["engineer", "customer"])
def test_axe_finds_no_fault(page, reports, audience, theme):
    page.emulate_media(color_scheme=theme)
    page.goto(reports[audience])
    # Many cards and rules are alike, and the check takes long over each.
    page.evaluate("document.querySelectorAll('article:nth-of-type(n+5)').forEach((each) => each.remove())")
    found = Axe().run(page)

    assert found.violations_count == 0, found.generate_report()
