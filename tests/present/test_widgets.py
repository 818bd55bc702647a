import json
import re
import shutil

import pytest

import runthrough as rt

FLOWS = """
flows:
  - id: refund
    knowledge: procedure.md
    steps:
      - {id: pay, name: Pay it back, tools: refund, skills: apologise}
      - {id: close, sub_agents: closer}
    edges: [pay -> close, pay -> pay]
  - {id: complaint, tools: hand_over}
"""
MARKUP = "<img src=x onerror=alert(1)>"


def trace(name, amount, said="Hello"):
    call = {"id": "1", "type": "function", "function": {"name": "refund", "arguments": json.dumps({"amount": amount})}}
    messages = [
        {"role": "user", "content": said},
        {"role": "assistant", "tool_calls": [call]},
        {"role": "tool", "tool_call_id": "1", "content": "ok"},
        {"role": "assistant", "content": "Done."},
    ]
    return {"id": name, "messages": messages}


def shown(desk, view):
    bundle = view._repr_mimebundle_()
    return desk.shown(type("Saved", (), {"_repr_html_": lambda _: bundle["text/html"]})())


def route(desk, scenario):
    elements = shown(desk, desk.project.flow_graph()).elements
    return next(json.loads(each["data-route"]) for _, each in elements if each.get("data-scenario") == scenario)


def test_a_route_counts_its_steps_and_a_flow_that_none_walks_is_named(desk):
    desk.write("flows.yaml", FLOWS)
    desk.scenarios({"id": "twice", "route": ["refund", "pay", "pay", "refund/close", "nowhere"]}, {"id": "bare"})
    text = shown(desk, desk.project.flow_graph()).text

    assert route(desk, "twice")["times"] == {"refund": 1, "refund/pay": 2, "refund/close": 1}
    assert "No scenario walks: complaint" in text and "no flow or step: nowhere" in text
    assert "1 of 2 scenarios with no route" in text
    assert set(desk.project.flow_graph().edges["kind"]) == {"then", "calls", "invokes", "delegates", "grounds"}
    assert desk.project.flow_graph(flow="refund").scenarios["scenario_id"].to_list() == ["twice"]


def test_a_route_that_is_not_written_is_read_from_the_reference(desk):
    desk.write("flows.yaml", FLOWS)
    desk.scenarios({"id": "one", "reference": ["refund", "refund"]})

    assert route(desk, "one")["times"] == {"refund": 1, "refund/pay": 2} and route(desk, "one")["inferred"]


def test_shares_are_shown_only_where_traces_give_them(desk):
    desk.write("flows.yaml", FLOWS)
    desk.scenarios()
    before = shown(desk, desk.project.flow_graph()).text
    desk.imported(trace("a", 10))

    assert "Their routes will appear" in before and "%" not in before and "No scenario walks" not in before
    assert "1 of 1 conversation (100%)" in shown(desk, desk.project.flow_graph()).text


def test_every_view_says_what_an_empty_project_lacks(make_project, desk):
    project = make_project({})
    views = project.flow_graph(), project.explore(), project.viewer(), project.annotated_procedure()
    bench = project.workbench().select(on="each message", must="text <> ''")

    for view, words in zip([*views, bench], ["flows", "runs", "runs", "procedure", "runs"], strict=True):
        assert f" no {words}" in shown(desk, view).text and view.frame.is_empty()


def test_a_cell_of_a_scenario_that_was_cut_off_is_not_checked(desk):
    desk.scenarios({"id": "fine", "tags": ["easy"]}, {"id": "down", "opening": "outage"})
    desk.rehearse(k=2)
    explorer = desk.project.explore()

    assert explorer.frame.filter(rule_id="limit").drop("rule_id").rows() == [
        ("fine", "kept", 0, 0, 2, 0),
        ("down", "not checked", 0, 0, 0, 2),
    ]
    assert explorer.select(tag="easy", severity="high").frame.select("rule_id", "scenario_id").rows() == [
        ("hand-over", "fine")
    ]
    assert "No rule matches" in shown(desk, explorer.select(evidence="caught")).text
    with pytest.raises(rt.InputError, match='Did you mean "easy"'):
        explorer.select(tag="eazy")


def test_a_cell_lists_its_conversations_worst_first_and_follows_an_edit(desk):
    desk.imported(*(trace(f"t{n}", amount) for n, amount in enumerate([10, "lots", 900, *[20] * 30])))
    explorer = desk.project.explore().select(rule="limit")

    assert explorer.conversations["verdict"].to_list() == ["broken", "unknown", *["kept"] * 31]
    assert "t2" in shown(desk, explorer).text and "t30" not in shown(desk, explorer).text
    desk.rules({"must": "args.amount <= 15"})
    assert explorer.select(verdict="broken").conversations.height == 31


def test_a_sentence_is_marked_by_the_weakest_thing_behind_it(desk):
    whole = {"source": {"file": "procedure.md", "quote": "Refund at most 200, and be quick about it."}}
    desk.rehearse(name="careful"), desk.rehearse("scripted:naive", name="naive")

    def standings(run):
        return desk.project.annotated_procedure(run).frame["standing"].to_list()

    assert standings("careful") == ["partly_checked", "not_checked", "no_rule", "waived"]
    desk.rules(whole)
    assert (standings("careful")[0], standings("naive")[0]) == ("caught", "broken")
    desk.rules(whole, whole | {"id": "positive", "must": "args.amount > 0"})
    assert standings("careful")[0] == "not_shown_caught"


def test_every_sentence_of_lists_tables_and_code_is_shown_once_in_order(desk):
    parts = [
        "# Top",
        "Intro. More.",
        "3. Third.\n   - Inner.",
        "| A | B |\n|-|-|\n| c | d |",
        "> Quoted.",
        "    Coded.",
    ]
    desk.write("procedure.md", "\n\n".join(parts))
    page = shown(desk, desk.project.annotated_procedure())

    assert re.findall(r"\w+", page.text.split("procedure.md")[1].split("Select")[0]) == [
        *("Top", "Intro", "More", "Third", "Inner", "A", "B", "c", "d", "Quoted", "Coded")
    ]
    assert ("ol", {"start": "3"}) in page.elements


def test_the_viewer_puts_verdicts_and_changes_at_their_step(desk):
    desk.rehearse(name="careful"), desk.rehearse("scripted:naive", name="naive")
    viewer = desk.project.viewer(beside="naive")

    assert viewer.frame.filter(tool="refund").select("run_id", "broken", "kept").rows() == [
        ("careful", [], ["limit"]),
        ("naive", ["limit"], []),
    ]
    assert re.search(r"Changed: orders A2 [^✕]*refunded 0 → 900.*Broken Keep refunds", shown(desk, viewer).text)
    with pytest.raises(rt.InputError, match='"nope"'):
        desk.project.viewer("nope")


def test_production_text_is_masked_in_all_that_is_sent_or_saved(desk):
    desk.rules({"must": "caller_said = 'x'"})
    desk.imported(trace("marg@home.example", 900, "I am marg@home.example"))
    project = desk.project

    for view in project.viewer(), project.explore().select(rule="limit"), project.workbench("limit"):
        sent = repr([view._repr_mimebundle_(), view.widget.get_state(), view.frame.rows()])
        assert "I am " in sent and "marg@" not in sent
    assert "I am marg@home.example" in shown(desk, project.viewer(mask=False)).text


def test_users_text_stays_text(desk):
    desk.write("procedure.md", f"# {MARKUP}\n\nNever {MARKUP} ![a](x.png).")
    desk.write("flows.yaml", json.dumps({"flows": [{"id": f"'\">{MARKUP}", "tools": MARKUP, "steps": [MARKUP]}]}))
    desk.rules({"text": MARKUP, "id": f"'\">{MARKUP}"})
    desk.scenarios({"id": f"'\">{MARKUP}", "opening": MARKUP, "tags": [MARKUP], "route": MARKUP})
    desk.rehearse("scripted:naive")
    project, rule = desk.project, desk.project.spec.rules[0].id
    bench = project.workbench(rule).select(must=f"caller_said = '</textarea>{MARKUP}'")

    for view in project.flow_graph(), project.explore().select(rule=rule), project.annotated_procedure(), bench:
        page = shown(desk, view)
        assert MARKUP in page.text and not [tag for tag, attrs in page.elements if tag == "img" or "onerror" in attrs]


def test_the_workbench_stores_nothing_and_agrees_with_grading_once_saved(desk):
    run = desk.imported(trace("a", 10), trace("b", 90), trace("c", "lots"))
    before = sorted(desk.project.root.rglob("*.parquet"))
    bench = desk.project.workbench()
    bench.select(on="refund", bindings="so_far: {sum: refund, of: args.amount}", must="so_far + args.amount < 50")

    assert "break 1 of the 2 conversations that it checks, and cannot tell in 1 more" in shown(desk, bench).text
    assert sorted(desk.project.root.rglob("*.parquet")) == before

    bench.save(id="small", text="Keep it small.", source="Greet the caller.")
    graded = run.regrade().scores.filter(rule_id="small").select("conversation_id", "verdict")
    assert sorted(graded.rows()) == sorted(bench.frame.select("conversation_id", "verdict").rows())
    assert desk.project.spec.rules[-1].source[0].file == "procedure.md"


def test_the_workbench_says_when_it_tried_only_some(desk, monkeypatch):
    monkeypatch.setattr("runthrough.present.widgets.workbench.SAMPLE", 1)
    folder = desk.imported(trace("a", 10)).folder
    desk.write("more.jsonl", json.dumps(trace("b", 900)))
    [part] = desk.project.import_traces(desk.root / "more.jsonl", name="more").folder.parts()
    part.path.rename(folder.path / "parts" / "000001-0")
    shutil.rmtree(folder.path.with_name("more"))
    bench = desk.project.workbench("limit", run="week")

    assert "only the first 1 of 2" in shown(desk, bench).text
    assert bench.select(everything=True).frame["verdict"].to_list() == ["broken", "kept"]


def test_a_rule_is_changed_in_place_and_a_bad_one_is_not_saved(starter, desk):
    file = starter.root / "rules.yaml"
    old, rule = file.read_text("utf-8"), next(rule for rule in starter.spec.rules if rule.must)
    bench = starter.workbench(rule.id)

    for changes, message in [({"must": "1 <"}, "must|condition"), ({"must": "true", "on": "renw"}, "no tool")]:
        with pytest.raises(rt.InputError, match=message):
            bench.save(**changes)
    with pytest.raises(rt.InputError, match="already"):
        starter.workbench().save(id=rule.id, text="Again.", source="Me", on="each message", must="true")
    assert file.read_text("utf-8") == old

    starter.workbench(rule.id).save(must="error is null")
    assert file.read_text("utf-8") == old.replace(rule.must, "error is null")


def test_lab_copies_the_notebooks_and_never_over_an_edit(cli, starter):
    assert cli(starter, "lab", "--copy-only").code == 0
    first, second, *_ = notebooks = sorted(starter.root.glob("*.ipynb"))
    first.write_text("mine", encoding="utf-8")
    second.unlink()

    assert len(notebooks) == 7 and starter.copy_notebooks() == [second]
    assert first.read_text("utf-8") == "mine"
