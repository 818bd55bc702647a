import altair as alt
import pytest

import runthrough as rt


def test_a_run_and_its_coverage_show_what_was_not_checked(desk):
    run = desk.rehearse("scripted:naive")

    assert "Not checked hand-over" in desk.shown(run).text and "0 passed, 1 failed" in desk.shown(run).text
    assert "Pass angry callers on. hand-over ?Not checked" in desk.shown(run.coverage()).text


def test_the_chart_is_svg_with_a_line_for_a_rule_not_checked(desk):
    before = alt.renderers.active
    drawn = desk.rehearse().coverage().chart().properties(width=200)._repr_mimebundle_()

    assert list(drawn) == ["image/svg+xml"] and alt.renderers.active == before
    assert "not checked · not shown caught" in drawn["image/svg+xml"]
    assert "0 of 1 broken" in drawn["image/svg+xml"]


def test_a_project_with_no_rules_shows_that(desk):
    desk.rules()
    coverage = desk.rehearse().coverage()

    assert "The project has no rules." in desk.shown(coverage).text
    assert "<svg" in coverage.chart()._repr_mimebundle_()["image/svg+xml"]


def test_a_conversation_marks_the_step_that_went_wrong(desk):
    run = desk.rehearse("scripted:naive")
    view = run.conversation(run.results["conversation_id"][0])

    assert "► Broken: Keep refunds to 200. refund order_id: A2, amount: 900" in desk.shown(view).text
    assert "> refund: order_id: A2" in repr(view)
    with pytest.raises(rt.InputError, match='no conversation "nope"'):
        run.conversation("nope")
