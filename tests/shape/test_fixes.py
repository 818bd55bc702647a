import ast
import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import runthrough as rt
from runthrough.errors import InputError
from runthrough.shape.fixes_prompt import with_lines
from support.shaping import FILES, written

SLOW = """
  - id: slow-bank
    opening: For H1 I want 20 back.
    faults: {tool: pay_back, kind: timeout}
    rules: [pay-limit]
    expect: {calls: pay_back}
"""


@pytest.fixture
def shop(make_project, tmp_path, monkeypatch):
    monkeypatch.setenv("AGENT_LOG", str(tmp_path / "log"))
    project = make_project(FILES)
    with (project.root / "scenarios.yaml").open("a") as file:
        file.write(SLOW)
    project.rehearse(name="first")
    return project


def test_failures_are_grouped_by_cause_and_ranked_by_severity_then_reach(shop):
    plan = shop.fixes().frame
    assert plan.select("fix_id", "severity", "conversations", "target").rows() == [
        ("rule-pay-limit", "critical", 1, "tool"),
        ("skips-get-hire", "high", 2, "prompt"),
        ("misses-closing-time", "high", 1, "prompt"),
        ("timeout-pay-back", "high", 1, "tool"),
    ]
    assert "150" in plan["evidence"][0]
    assert plan["prompt_lines"][1] == "Look the hire up before you pay."
    assert plan["prompt_lines"][2] is None, "a scenario's expected answer is never put in the prompt"


def test_a_subset_keeps_the_ranks_of_the_whole_plan(shop, cli):
    assert [
        (row["rank"], row["fix_id"])
        for row in cli(shop, "fixes", "--only", "only the timeouts", "--format", "json").rows
    ] == [(4, "timeout-pay-back")]
    assert shop.fixes(only="critical and closing-time").frame["rank"].to_list() == [1, 3]
    assert "fits 0 of 4" in cli(shop, "fixes", "--only", "unicorns").out


def test_only_the_named_fixes_are_applied_and_undo_takes_them_back(shop, cli):
    before = written(shop)
    assert cli(shop, "fixes").code == 0
    for refused in (
        ["apply"],
        ["apply", "2"],
        ["apply", "nine", "--to", "prompt.md"],
        ["apply", "2", "3", "--to", "prompt.md"],
        ["apply", "2", "--to", "procedure.md"],
    ):
        assert cli(shop, "fixes", *refused).code == 2
    assert written(shop) == before
    assert cli(shop, "fixes", "apply", "2", "--to", "prompt.md").code == 0
    assert written(shop) == before | {"prompt.md": b"You work at a bike shop.\n- Look the hire up before you pay.\n"}
    shop.undo()
    assert written(shop) == before


def test_a_kept_gap_is_open_until_a_later_run_passes_it(shop, cli):
    def status():
        return shop.fixes().gaps.select("fix_id", "status").rows()

    assert cli(shop, "fixes", "keep", "pay-limit").code == 0
    assert status() == [("rule-pay-limit", "not_played")]
    assert "already kept" in cli(shop, "fixes", "keep", "1").err
    shop.rehearse()
    assert status() == [("rule-pay-limit", "open")]
    shop.apply_fixes("rule-pay-limit", to="prompt.md")
    shop.rehearse()
    assert status() == [("rule-pay-limit", "closed")]
    with (shop.root / "agents.py").open("a") as file:
        file.write("LATER = True\n")
    assert status() == [("rule-pay-limit", "stale")]


@pytest.mark.parametrize("edit", [{"kind": "remove_rule"}, {"kind": "change_rule", "severity": "info"}])
def test_a_gap_is_not_closed_by_dropping_its_rule(shop, edit):
    shop.keep_fixes("look-first")
    shop.apply(edit | {"id": "look-first", "asked": "Never mind."})
    shop.rehearse()
    assert shop.fixes().gaps.select("status", "passed").rows() == [("undecided", 1)]


def test_a_gap_can_be_shrunk_as_it_is_kept(shop):
    [(_, name)] = shop.keep_fixes(1, shrink=True).frame.rows()
    assert shop.sql("select scenario_id, status from gaps").rows() == [(name, "not_played")]


def test_a_plan_with_no_fixes_says_what_it_cannot_speak_for(make_project):
    scenario = {"id": "hello", "opening": "Hello.", "expect": {"judge": "It is polite."}}
    project = make_project(FILES | {"scenarios.yaml": {"scenarios": [scenario]}})
    plan = project.fixes(project.rehearse("noop"))
    assert plan.frame.is_empty()
    assert "1 ungraded" in repr(plan)
    assert "look-first, pay-limit" in repr(plan)


def test_production_evidence_is_masked_and_can_be_kept(make_project):
    rule = {"id": "yes-first", "text": "Pay after a yes.", "source": {"asked": "the shop"}, "tool": "pay_back"}
    project = make_project(FILES | {"rules.yaml": {"rules": [rule | {"must": "caller_said like 'Yes%'"}]}})
    call = {"id": "1", "function": {"name": "pay_back", "arguments": '{"hire_id": "H1", "amount": 50}'}}
    messages = [
        {"role": "user", "content": "I am ana.k@mail.example.org, about H1."},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "{}"},
        {"role": "assistant", "content": "Goodbye."},
    ]
    (project.root / "week.jsonl").write_text(json.dumps({"messages": messages}))
    project.import_traces(project.root / "week.jsonl")
    [evidence] = project.fixes().frame["evidence"]
    assert "about H1" in evidence
    assert "ana.k" not in evidence
    [(_, name)] = project.keep_fixes("yes-first").frame.rows()
    assert "fix:rule-yes-first" in next(each.tags for each in project.spec.scenarios if each.id == name)


@pytest.fixture(scope="module")
def bare(tmp_path_factory):
    root = tmp_path_factory.mktemp("bare")
    (root / "runthrough.yaml").write_text("name: Bare")
    return rt.open(root)


@settings(max_examples=60)
@given(
    literal=st.sampled_from(['"Bé kind."', "'''Bé kind.'''", '"""Bé kind."""', 'r"""Bé kind."""', '("Bé "\n "kind.")']),
    line=st.text("aé\"'\\{}n%#", min_size=1).map("Say {}".format),
)
def test_lines_added_to_a_python_string_stay_text(bare, literal, line):
    (bare.root / "bot.py").write_bytes(f"é = 1; PROMPT = {literal}  # ours\nAFTER = 2\n".encode())
    _, code = with_lines(bare.spec, bare.store, [line], "bot.py:PROMPT")
    assert [ast.literal_eval(each.value) for each in ast.parse(code).body] == [1, f"Bé kind.\n- {line}\n", 2]


def test_the_prompt_is_by_default_the_one_that_the_scan_found(shop):
    (shop.root / "bot").mkdir()
    code = 'from agents import Agent\n\nbot = Agent(name="Desk", instructions="Help with bikes and their hire.")\n'
    (shop.root / "bot" / "desk.py").write_text(code)
    with pytest.raises(InputError, match="no scan"):
        shop.apply_fixes(2)
    shop.scan(shop.root / "bot")
    shop.apply_fixes(2)
    call = ast.parse((shop.root / "bot" / "desk.py").read_text()).body[1].value
    assert call.keywords[1].value.value == "Help with bikes and their hire.\n- Look the hire up before you pay.\n"
