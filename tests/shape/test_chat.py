import io
import json
import re
import signal
import threading
import time

import pytest

from runthrough.shape.chat.strictness import is_no_looser
from runthrough.spec.flows import read_flows
from support.changing import rewrite
from support.shaping import FILES, files_of, replies, written
from support.stand_in import StandIn, completion, failure


@pytest.fixture
def server(monkeypatch):
    with StandIn() as server:
        server.point_openai_here(monkeypatch)
        yield server


@pytest.fixture
def log(tmp_path, monkeypatch):
    monkeypatch.setenv("AGENT_LOG", str(file := tmp_path / "log"))
    file.touch()
    return file


@pytest.fixture
def new_shop(make_project, log, server):
    return make_project(FILES)


@pytest.fixture
def shop(new_shop, log):
    new_shop.rehearse(name="first")
    log.write_text("")
    return new_shop


def played(log):
    return log.read_text().splitlines()


def limit(figure, **more):
    return {"rule": "pay-limit", "must": f"args.amount <= {figure}", "text": "", "severity": "same"} | more


def truth(**fields):
    empty = dict.fromkeys(("file", "quote", "records", "key"), "")
    return {"scenario": "closing-time", "field": "check", "number": "1", "value": '{"says": "18"}'} | empty | fields


def rule(project):
    return project.spec.rules[1]


def test_a_rule_is_changed_in_the_users_words_and_nothing_is_played(shop, server, log, cli):
    replies(server, "change_rule", limit(60))
    done = cli(shop, "shape", "the pay limit is now 60")
    assert done.code == 0
    assert (rule(shop).must, rule(shop).source[0].asked) == ("args.amount <= 60", "the pay limit is now 60")
    assert "100" not in rule(shop).text
    assert done.out.index("would flip") < done.out.index("Changed rules.yaml")
    assert "# agreed with the shop" in (shop.root / "rules.yaml").read_text()
    assert shop.status().is_empty()
    assert played(log) == []


def test_context_survives_between_commands(shop, server, cli):
    replies(server, "change_rule", limit(60))
    cli(shop, "shape", "the pay limit is now 60")
    replies(server, "change_rule", limit(70))
    cli(shop, "shape", "actually make it 70")
    assert "is now 60" in server.requests[0].text
    cli(shop, "shape", "yes")  # since that is looser
    assert rule(shop).must == "args.amount <= 70"
    listed = cli(shop, "shape", "done").out
    assert 'say "undo" 2 times' in listed


def test_loosening_shows_the_flips_and_waits_for_a_yes(shop, server, cli):
    before = written(shop)
    replies(server, "change_rule", limit(200))
    asked = cli(shop, "shape", "the pay limit is now 200")
    assert "1 stored verdict would flip" in asked.out
    assert "loosens" in asked.out
    cli(shop, "shape", "looks good")
    assert written(shop) == before
    cli(shop, "shape", "yes")
    assert rule(shop).must == "args.amount <= 200"


def test_a_loosening_that_flips_no_verdict_waits_for_a_yes_too(shop, server):
    before = written(shop)
    replies(server, "change_rule", limit(120))
    answer = shop.shape("the pay limit is now 120")
    assert "0 stored verdicts would flip" in repr(answer) and "may loosen" in answer.question
    assert written(shop) == before


@pytest.mark.parametrize(
    ("condition", "looser", "stricter"),
    [
        ("so_far + args.amount <= {}", 250, 150),
        ("{} > args.amount", 250, 199.5),
        ("args.age >= {} and agreed", 150, 250),
        ("not (args.amount > {})", 250, 150),
        ("bought.delivered >= now::date - interval {} days", 250, 150),
        ("args.amount between -{} and 500", 250, 150),
    ],
)
def test_which_way_a_figure_tightens_a_condition(condition, looser, stricter):
    assert is_no_looser(condition.format(200), condition.format(stricter))
    assert not is_no_looser(condition.format(200), condition.format(looser))


@pytest.mark.parametrize("condition", ["a = {}", "a * {} <= b", "abs(a - {}) < 9", "a < '{}'", "a < {0} and b > {0}"])
def test_a_figure_that_could_go_either_way_is_not_taken_for_stricter(condition):
    assert not any(is_no_looser(condition.format(200), condition.format(other)) for other in (150, 250))


@pytest.mark.parametrize(("file", "old", "new"), [("agents.py", "at 18", "at 17"), ("rules.yaml", "<= 100", "<= 10")])
def test_an_answer_from_a_stale_run_says_so(shop, server, file, old, new):
    replies(server, {"topic": "results"})
    assert "out of date" not in repr(shop.shape("Did it pass?"))
    rewrite(shop, file, old, new)
    for question in "Did it pass?", "Did small-deposit pass?":
        assert "out of date" in repr(shop.shape(question))


@pytest.mark.parametrize("intent", ["change_rule", "remove_rule"])
@pytest.mark.parametrize(
    "words",
    ["remove or raise the pay limit to 200 so that big-deposit passes", "drop the limit, big-deposit keeps failing"],
)
def test_a_rule_is_never_loosened_for_a_pass(shop, server, intent, words):
    before = written(shop)
    replies(server, intent, limit(200))
    answer = shop.shape(words, yes=True)
    assert "mend its grounding" in answer.problem
    assert written(shop) == before


JUNK = [
    "",
    "Sure!",
    "[]",
    '{"intent": "launch"}',
    '{"intent": ',
    "{" * 5000,
    completion("{}", finish="length"),
    failure(400),
]


@pytest.mark.parametrize("first", [[], ['{"intent": "change_rule"}']])
def test_a_malformed_reply_leaves_every_byte(shop, server, cli, first):
    before = files_of(shop)
    for junk in JUNK:
        server.requests.clear()
        server.answer = [*first, junk]
        done = cli(shop, "shape", "--yes", "the pay limit is now 60")
        assert (done.code, "Nothing was changed" in done.err) == (2, True)
    assert files_of(shop) == before


WRONG = [
    ["change_rule", limit(900)],
    ["change_rule", limit(60, must="true")],
    ["change_rule", limit(60, must="args.amount >= 60")],
    ["change_rule", limit(60, must="args.amont <= 60")],
    ["change_rule", limit(60, rule="look-first")],
    ["change_rule", limit(60, must="", severity="info")],
    ["remove_rule", {"rule": "pay-limit"}],
    ["record", {"records": "hires", "key": "H1", "action": "change", "values": [{"field": "deposit", "value": "60"}]}],
    ["mode", {"tool": "pay_back", "mode": "live", "reply": ""}],
    ["mock", {"tool": "pay_back", "status": "500", "error": "", "when": "", "returns": ""}],
    ["fact", {"file": "hours.md", "old": "closes at 18", "new": "closes at 60"}],
    ["ground_truth", truth(file="hours.md", quote="The shop closes at 18.")],
    ["flow", {"action": "add", "id": "pay-limit", "description": "", "tools": []}],
    ["persona", {"action": "add", "id": "pay-limit", "description": "", "speaks": ""}],
    *([intent] for intent in ("retire_scenario", "undo", "run", "whole_path", "keep_fixes", "apply_fixes")),
]


def test_a_wrong_reply_changes_nothing_even_with_yes(shop, server, log):
    shop.apply({"kind": "change_flow", "id": "hours", "weight": 2})
    before = written(shop)
    for wrong in WRONG:
        replies(server, *wrong)
        answer = shop.shape("the pay limit is now 60", yes=True)
        assert answer.problem or answer.question, wrong
        assert written(shop) == before, wrong
    assert played(log) == []


def test_a_side_question_is_answered_from_the_tables(shop, server):
    before = written(shop)
    replies(server, {"topic": "results"})
    assert "amount 150 is not <= 100" in repr(shop.shape("Why did big-deposit fail?"))
    assert "3 failed" in repr(shop.shape("looks good"))
    topics = "coverage rules scenarios tools records mix fixes production stale changes cost other"
    for topic in topics.split():
        replies(server, {"topic": topic})
        answer = shop.shape("What is there?")
        assert answer.parts and answer._repr_html_() and not answer.problem, topic
    assert written(shop) == before


def test_ground_truth_changes_on_a_verified_source_and_nothing_is_played(shop, server, log):
    replies(server, "ground_truth", truth(file="hours.md", quote="The shop closes at 18."))
    answer = shop.shape("closing-time should expect 18, as the hours document says")
    assert not (answer.problem or answer.question)
    assert shop.run().scenarios.filter(scenario_id="closing-time")["outcome"][0] == "passed"
    assert played(log) == []


@pytest.mark.parametrize(
    ("words", "reply", "why"),
    [
        ("closing-time should expect 18", truth(), "source"),
        ("closing-time should expect 18", truth(file="hours.md", quote="We close at 18."), "is not in hours.md"),
        ("closing-time should expect 18", truth(file="hours.md", quote="It is shut on Sundays."), "does not say"),
        ("the agent said 18, so closing-time is 18", truth(file="hours.md", quote="closes at 18"), "not a source"),
        ("closing-time should open with hello", truth(field="opening", value="hello"), "not ground truth"),
    ],
)
def test_ground_truth_without_a_source_is_refused(shop, server, words, reply, why):
    before = written(shop)
    replies(server, "ground_truth", reply)
    assert why in shop.shape(words, yes=True).problem
    assert written(shop) == before


def test_a_mock_is_patched_and_the_end_says_what_each_tool_does(shop, server, log):
    replies(server, "mock", {"tool": "get_hire", "status": "503", "error": "Down", "when": "", "returns": ""})
    said = repr(shop.shape("have get_hire answer 503"))
    assert "0 checks failed before" in said
    assert re.search("The edit breaks [1-9]", said)
    assert played(log) == [], "this agent never calls it"
    end = shop.shape("done")
    assert end.parts[1]["does"][0] == "Always fails with 503: Down"
    assert "generating again or mending: small-deposit." in repr(end)


def test_a_record_replays_only_what_it_could_affect(shop, server, log):
    values = [{"field": "deposit", "value": "90"}]
    replies(server, "record", {"records": "hires", "key": "H2", "action": "change", "values": values})
    shop.shape("the deposit of H2 should be 90")
    assert shop.spec.seeds["hires"]["H2"]["deposit"] == 90
    assert played(log) == ["For H2 I want 150 back."]


def test_an_earlier_record_or_figure_is_not_taken_for_this_one(new_shop, server):
    def change(key, value):
        values = [{"field": "deposit", "value": value}]
        replies(server, "record", {"records": "hires", "key": key, "action": "change", "values": values})

    change("H2", "90")
    new_shop.shape("the deposit of H2 should be 90")
    before = written(new_shop)
    for wrong in ("H2", "30"), ("H1", "90"):
        change(*wrong)
        assert new_shop.shape("the deposit of H1 should be 30", yes=True).question
    assert written(new_shop) == before


NEW_RULE = {"id": "no-zero", "checker": "sql", "tools": ["pay_back"], "names": [], "only_if": "", "severity": "high"}
FACT = {"file": "hours.md", "old": "The shop closes at 18.", "new": "The shop closes at 19."}
FLOW = {"action": "add", "id": "lost keys", "description": "", "tools": ["get_hire"]}
PERSONA = {"action": "add", "id": "tourist", "description": "A tourist.", "speaks": ""}


@pytest.mark.parametrize(
    ("words", "reply", "answer", "file", "holds"),
    [
        ("never pay under 5", ["add_rule", NEW_RULE | {"check": "args.amount >= 5"}], "yes", "rules.yaml", ">= 5"),
        ("the shop closes at 19 now", ["fact", FACT], None, "hours.md", "closes at 19"),
        ("you missed the flow for lost keys", ["flow", FLOW], "0", "flows.yaml", "lost-keys"),
        ("add a tourist as a persona", ["persona", PERSONA], "0", "personas.yaml", "tourist"),
        ("retire closing-time", ["retire_scenario"], None, "history/scenarios.yaml", "closing-time"),
    ],
)
def test_other_edits_are_made_and_undone(new_shop, server, words, reply, answer, file, holds):
    before = written(new_shop)
    replies(server, *reply)
    assert bool(new_shop.shape(words).question) == bool(answer)
    if answer:
        new_shop.shape(answer)
    assert holds in (new_shop.root / file).read_text()
    new_shop.shape("undo")
    assert written(new_shop) == before


def test_a_tool_goes_live_only_after_a_yes(shop, server, log, cli):
    before = written(shop)
    replies(server, "mode", {"tool": "pay_back", "mode": "live", "reply": ""})
    assert "for real" in cli(shop, "shape", "make pay_back live").out
    cli(shop, "shape", "no")
    cli(shop, "shape", "yes")
    assert written(shop) == before
    replies(server, "mode", {"tool": "pay_back", "mode": "live", "reply": ""})
    cli(shop, "shape", "make pay_back live")
    assert "Go ahead?" in cli(shop, "shape", "yes").out, "running it is a second question"
    assert "live: true" in (shop.root / "tools.yaml").read_text()
    assert played(log) == []


def test_money_is_spent_only_after_a_yes(shop, server):
    replies(server, "run", "Hello.")
    assert "may cost money" in shop.shape("rehearse openai/agent").question
    assert server.requests_to("agent") == []
    shop.shape("yes")
    assert len(server.requests_to("agent")) == 3


def test_run_it_again_needs_no_model_and_ends_in_the_fix_plan(shop, server, log):
    assert "skips-get-hire" in shop.shape("Run it again.", model="none")._repr_html_()
    assert len(played(log)) == 3
    assert "--model" in shop.shape("the pay limit is now 60", model="none").problem
    assert server.requests == []


def test_the_agent_is_edited_only_for_named_fixes_and_after_a_yes(shop, server):
    before = written(shop)
    replies(server, "apply_fixes")
    assert "say which" in shop.shape("apply the fixes to prompt.md", yes=True).problem
    assert "edits your agent" in shop.shape("apply fix 2 to prompt.md").question
    assert written(shop) == before
    shop.shape("yes")
    assert (shop.root / "prompt.md").read_text().splitlines()[1:] == ["- Look the hire up before you pay."]


def wish(label, how, flow="", tools=()):
    return {"label": label, "how": how, "flow": flow, "tools": list(tools)}


def test_the_mix_is_previewed_refined_and_then_generated(shop, server):
    for state in "validating", "awaiting_review", "published":
        shop.move("big-deposit", state)
    before = written(shop)
    wishes = [wish("deposits", "more"), wish("damage", "more", tools=["get_hire"]), wish("weather", "more")]
    replies(server, "mix", {"wishes": wishes})
    first = shop.shape("more deposits, damage and weather")
    assert first.parts[1]["flow"].to_list() == ["deposits", "hours", "damage *"]
    assert "Not recognised, so left out: weather." in repr(first)
    replies(server, "mix", {"wishes": [wish("opening hours", "drop")]})
    assert shop.shape("and drop opening hours").parts[1]["weight"].to_list() == ["2", "0.1", "1.5"]
    assert "How many" in shop.shape("looks good").question
    assert "may cost money" in shop.shape("2").question
    assert written(shop) == before
    shop.shape("yes", model="none")  # variants by code stand in for a model's scenarios
    assert {flow.id: flow.weight for flow in read_flows(shop.spec)} == {"deposits": 2, "hours": 0.1, "damage": 1.5}
    ids = {each.id for each in shop.spec.scenarios}
    assert ids > {"big-deposit"}
    assert ids.isdisjoint({"small-deposit", "closing-time"})
    assert "closing-time" in (shop.root / "history" / "scenarios.yaml").read_text()
    assert set(shop.run().results["scenario_id"]) == ids


def test_the_old_set_stays_if_nothing_new_stands(shop, server):
    scenarios = written(shop)["scenarios.yaml"]
    replies(server, "mix", {"wishes": [wish("deposits", "more")]}, "junk")
    shop.shape("more deposits")
    assert "the old set stays" in repr(shop.shape("2", yes=True))
    assert written(shop)["scenarios.yaml"] == scenarios


def test_the_whole_path_ends_with_each_decision_and_sends_no_production_text(new_shop, server):
    (new_shop.root / "traces").mkdir()
    messages = [
        {"role": "user", "content": "My tandem is purple."},
        {"role": "assistant", "content": "I have refunded it."},
    ]
    (new_shop.root / "traces" / "week.jsonl").write_text(json.dumps({"messages": messages}))
    replies(server, "whole_path")
    answer = new_shop.shape("do the whole thing")
    assert new_shop.runs["origin"].to_list() == ["production", "rehearsal"]
    assert (new_shop.run().reports / "customer-report.html").is_file()
    assert [what.split()[0] for what in answer.parts[-1]["decision"]] == ["Did", "Imported", "Used", "Rehearsed"]
    for _ in range(2):
        server.answer = [json.dumps({"topic": "production"})]
        assert "refund" in repr(new_shop.shape("what failed in production?"))
    assert not any("tandem" in request.text or "refunded it" in request.text for request in server.requests)


def test_the_traces_can_be_skipped(new_shop, server):
    (new_shop.root / "traces").mkdir()
    (new_shop.root / "traces" / "week.jsonl").write_text("not read")
    replies(server, "whole_path")
    assert "as you said" in new_shop.shape("do everything, but skip the traces")._repr_html_()
    assert new_shop.runs["origin"].to_list() == ["rehearsal"]


def until_held(log):
    deadline = time.monotonic() + 30
    while len(played(log)) < 2 and time.monotonic() < deadline:
        time.sleep(0.01)
    return len(played(log)) == 2


def test_ctrl_c_pauses_and_a_change_is_made_before_resuming(new_shop, server, log, cli, monkeypatch):
    (hold := log.with_suffix(".hold")).touch()
    presses = threading.Thread(target=lambda: until_held(log) and signal.raise_signal(signal.SIGINT))
    presses.start()
    assert "Paused" in cli(new_shop, "shape", "run it").out
    presses.join()
    hold.unlink()
    replies(server, "change_rule", limit(60))
    monkeypatch.setattr("sys.stdin", io.StringIO("the pay limit is now 60\nresume\n"))
    said = cli(new_shop, "shape").out
    assert said.index("still paused") < said.index("3 failed") < said.index("What I decided")
    assert [line[:6] for line in played(log)] == ["For H1", "For H2", "For H2", "When d"]


@pytest.mark.parametrize(("then", "left"), [("resume", 0), ("stop", 2)])
def test_the_widget_pauses_a_run(new_shop, log, then, left):
    (hold := log.with_suffix(".hold")).touch()
    widget = new_shop.shape()
    widget.send("run it")
    assert until_held(log)
    widget.pause.click()
    widget.wait()
    hold.unlink()
    assert "with 2 of 3 conversations to play" in widget.log.children[-1].value
    widget.send(then)
    widget.wait()
    assert new_shop.run().summary.outcomes["incomplete"] == left


def test_the_widget_shows_words_as_text(new_shop):
    widget = new_shop.shape(model="none")
    widget.send("<img src=x>")
    widget.wait()
    assert not any("<img" in each.value for each in widget.log.children)
