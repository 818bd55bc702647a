"""Each kind of change, and how often the agent is called to redo it."""

import json
import shutil
import socket
from textwrap import dedent

import httpx
import polars as pl
import pytest

import runthrough as rt
from runthrough.shape import edits
from runthrough.spec.code import load_module
from support.changing import SHOP, calls, killed, rewrite
from support.stand_in import Response, StandIn


@pytest.fixture(scope="module")
def played(tmp_path_factory):
    root = tmp_path_factory.mktemp("played")
    for name, text in SHOP.items():
        (root / name).parent.mkdir(exist_ok=True)
        (root / name).write_text(dedent(text))
    rt.open(root).rehearse(name="first")
    return root


@pytest.fixture
def shop(played, tmp_path):
    project = rt.open(shutil.copytree(played, tmp_path / "shop"))
    assert len(calls(project)) == 9
    return project


def listed(project, action, run=None):
    return sorted(project.status(run).filter(action=action)["scenario_id"].drop_nulls())


def outcomes(project):
    return dict(project.run("first").results.select("scenario_id", "outcome").iter_rows())


def record(key, records="orders", **values):
    return edits.ChangeRecord(records=records, key=key, values=values)


def test_nothing_is_stale_after_a_run(shop, cli):
    assert cli(shop, "status", "--format", "json").rows == []
    assert "nothing to redo" in cli(shop, "redo").out and calls(shop) == []


@pytest.mark.parametrize(
    ("edit", "heard"),
    [
        (record("A1", paid=45), ["refund A1", "takings"]),
        (record("A2", item="lamp"), ["find lamp", "refund A2"]),
        (edits.AddRecord(records="orders", key="A9", values={"item": "rug", "paid": 0}), ["show A9"]),
        (edits.RemoveRecord(records="orders", key="A3"), ["find lamp", "takings"]),
        (edits.AddRecord(records="people", key="P3", values={"blocked": True}), []),
        (edits.ChangeMock(tool="find_orders", returns=["item"]), ["find lamp"]),
        (edits.ChangeMock(tool="opening_hours", status=503), ["hours"]),
        (edits.ChangeMock(tool="opening_hours", status=202), ["hours"]),
        (edits.ChangeFact(old="24 months", new="12 months"), ["help warranty"]),
        (edits.SetMode(tool="ping", mode="live"), ["ping"]),
        (edits.AddScenario(scenario={"id": "new", "opening": "show A1", "expect": {"says": "kettle"}}), ["show A1"]),
        (edits.RetireScenario(id="ping"), []),
    ],
)
def test_only_what_an_edit_could_affect_is_played_again(shop, edit, heard):
    shop.apply(edit)
    rows = shop.status()
    assert rows.height and rows.filter(action="replay").height == len(heard) and calls(shop) == []
    shop.redo(yes=True)
    assert calls(shop) == heard
    assert shop.status().is_empty() and shop.runs["run_id"].to_list() == ["first"]
    assert list(outcomes(shop)) == [scenario.id for scenario in shop.spec.scenarios]


@pytest.mark.parametrize(
    ("file", "old", "new", "heard"),
    [
        ("tools.py", '"pong"', '"pang"', 1),
        ("tools.py", "import runthrough", "# A comment.\nimport runthrough", 0),
        ("scenarios.yaml", "opening: ping,", "opening: ping, persona: hurried,", 1),
        ("procedure.md", "Be polite.", "Be brief.", 0),
        ("runthrough.yaml", "2026-03-10", "2026-04-10", 9),
        ("agents.py", "Sorry", "Pardon", 9),
    ],
)
def test_edits_by_hand_are_seen_alike(shop, file, old, new, heard):
    rewrite(shop, file, old, new)
    assert shop.redo().height
    assert len(calls(shop)) == heard and shop.status().is_empty()


def test_a_rule_plays_nothing_and_status_does_not_regrade(shop, cli):
    rewrite(shop, "rules.yaml", "<= 200", "<= 100")
    data = {file: file.read_bytes() for file in (shop.root / "data").rglob("*.parquet")}
    rows = cli(shop, "status", "--format", "json").rows
    assert {(row["run_id"], row["action"], row["cost"]) for row in rows} == {("first", "regrade", 0)}
    assert '"limit" has changed' in rows[0]["why"]
    assert {file: file.read_bytes() for file in (shop.root / "data").rglob("*.parquet")} == data
    assert cli(shop, "redo").code == 0
    assert calls(shop) == [] and outcomes(shop)["desk"] == "failed" and shop.status().is_empty()


def test_ground_truth_plays_nothing(shop):
    source = edits.Quote(file="procedure.md", quote="Be polite.")
    shop.apply(edits.SetTruth(scenario="hours", field="check", value={"says": "please"}, source=source))
    assert shop.status().select("scenario_id", "action").rows() == [("hours", "regrade")]
    shop.redo()
    assert calls(shop) == [] and outcomes(shop)["hours"] == "failed"


def test_a_record_that_only_a_rule_reads_is_graded_again(shop):
    shop.apply(record("P2", "people", blocked=True))
    assert shop.status().select("scenario_id", "action").rows() == [("desk", "regrade")]
    shop.redo()
    assert calls(shop) == [] and outcomes(shop)["desk"] == "failed"


def test_flows_and_personas_play_nothing_until_the_suite_changes(shop):
    shop.apply([edits.AddFlow(id="search"), edits.ChangePersona(id="hurried", speaks="fast")])
    assert shop.redo().is_empty() and calls(shop) == []
    shop.apply(edits.AddScenario(scenario={"id": "desks", "opening": "find desk", "route": "search"}))
    shop.redo()
    assert calls(shop) == ["find desk"]
    assert "generate again: desks" in shop.apply(edits.RemoveFlow(id="search")).notes[0]


def test_run_it_again_and_the_fix_plan(shop, cli):
    rewrite(shop, "rules.yaml", "<= 200", "<= 100")
    assert cli(shop, "redo", "--again").code == 0
    assert len(calls(shop)) == 9
    assert shop.fixes().frame.height and shop.fixes(only="limit").frame.height
    assert calls(shop) == []


def test_the_same_report_is_refreshed_and_never_shows_stale_as_current(shop):
    run = shop.run()
    report, before = run.report("customer"), run.results
    shop.apply(record("A1", paid=45))
    assert "may be out of date" in run.report("customer").read_text()
    shop.redo()
    assert "may be out of date" not in report.read_text() and "passed 7 of 9" in " ".join(report.read_text().split())
    assert "may be out of date" not in run.report("customer").read_text()
    ids = set(before["conversation_id"])
    assert len(ids & set(run.results["conversation_id"])) == 7
    earlier = pl.read_parquet(shop.root / "data/runs/.earlier/first/1/parts/*/conversations.parquet")
    assert set(earlier["conversation_id"]) == ids
    assert shop.sql("select value::json->>'paid' from records where key = 'A1'").item() == "45"


def test_a_live_tool_is_not_run_unasked(shop, cli):
    rewrite(shop, "tools.py", 'return "pong"', 'return open(__file__ + ".ran", "w").close()')
    shop.apply(edits.SetMode(tool="ping", mode="live"))
    assert shop.status()["live"].to_list() == [["ping"]]
    code, _, err = cli(shop, "redo")
    assert code == 2 and "--yes" in err and "run ping for real" in err
    assert not (shop.root / "tools.py.ran").exists() and calls(shop) == []
    assert cli(shop, "redo", "--yes").code == 0 and (shop.root / "tools.py.ran").exists()


def test_an_agent_that_may_read_a_document_itself_is_played_again(shop):
    rewrite(shop, "agents.py", "def clerk", 'POLICY = Path(__file__).parent / "procedure.md"\n\n\ndef clerk')
    shop.redo()
    rewrite(shop, "procedure.md", "polite", "brief")
    assert len(listed(shop, "replay")) == 9


def test_a_published_version_keeps_its_world(shop):
    for state in "validating", "awaiting_review", "published":
        shop.move("kettle", state, by="Tester")
    assert shop.status().is_empty()
    versions = {file: file.read_bytes() for file in (shop.root / "versions").rglob("*.json*")}
    shop.apply(record("A1", paid=45))
    shop.redo()
    assert calls(shop) == ["takings"] and outcomes(shop)["kettle"] == "passed" and shop.status().is_empty()
    assert {file: file.read_bytes() for file in (shop.root / "versions").rglob("*.json*")} == versions


def test_earlier_runs_are_history_and_a_choice_of_scenarios_is_kept(shop):
    shop.rehearse(name="second")
    shop.rehearse(name="few", scenarios=["kettle", "ping"], k=2)
    calls(shop)
    shop.apply([record("A1", paid=45), edits.AddScenario(scenario={"id": "new", "opening": "hours"})])
    assert set(shop.status()["run_id"]) == {"second", "few"}
    assert listed(shop, "replay", "first") == ["kettle", "new", "takings"]
    shop.redo("few")
    assert calls(shop) == ["refund A1", "refund A1"]


def test_a_probe_is_made_again_without_the_agent(shop):
    shop.probe(name="probed")
    shop.apply(record("P1", "people", blocked=True))
    assert ("probed", "replay") in shop.status().select("run_id", "action").rows()
    shop.redo()
    assert calls(shop) == [] and shop.status().is_empty()


def test_an_import_is_graded_again(shop):
    (shop.root / "week.jsonl").write_text('[{"role":"user","content":"Hi"},{"role":"assistant","content":"Hello"}]')
    shop.import_traces(shop.root / "week.jsonl", name="week")
    shop.apply(edits.AddRule(id="bye", asked="Say bye.", each="message", must="contains(text, 'bye')"))
    assert shop.status("week").select("scenario_id", "action").rows() == [(None, "regrade")]
    shop.redo()
    assert shop.run("week").scores["verdict"].to_list() == ["broken"]


def test_a_project_that_does_not_load_is_never_current(shop, cli):
    rewrite(shop, "agents.py", "def clerk", "def (")
    for command in "status", "redo":
        code, _, err = cli(shop, command)
        assert code == 2 and "agents.py" in err


@pytest.mark.parametrize("renames", [1, 2, 3, 4])
def test_a_redo_that_is_killed_is_finished_by_the_next(shop, renames):
    shop.apply(record("A1", paid=45))
    assert killed(shop, "project.redo()", at_rename=renames)
    assert len(shop.run("first").results) == 9
    shop.redo()
    assert calls(shop) == ["refund A1", "takings"] and outcomes(shop)["kettle"] == "failed"
    assert shop.status().is_empty()


def test_results_json_that_a_kill_left_behind_is_listed_and_written_again(shop):
    def failed():
        return json.loads((shop.root / "reports/first/results.json").read_text())["summary"]["outcomes"]["failed"]

    rewrite(shop, "rules.yaml", "<= 200", "<= 100")
    assert killed(shop, "project.redo()", at_file="results.json") and failed() == 0
    assert "results.json" in shop.status()["why"].item()
    shop.redo()
    assert failed() == 1 and calls(shop) == [] and shop.status().is_empty()


def test_a_report_is_stale_once_reading_the_run_has_graded_it_again(shop):
    report = shop.run().report("customer")
    rewrite(shop, "rules.yaml", "<= 200", "<= 100")
    shop.run().coverage()
    assert shop.status()["why"].item().endswith(": customer-report.html")
    shop.redo()
    assert "passed 8 of 9" in " ".join(report.read_text().split()) and shop.status().is_empty()


def test_an_earlier_run_that_can_no_longer_be_played_holds_up_no_other(shop):
    (shop.root / "suites.yaml").write_text("suites: [{name: smoke, scenarios: [kettle]}]")
    shop.rehearse(name="smoke", suite="smoke")
    shop.rehearse(name="pinged", scenarios=["ping"])
    shop.rehearse(name="second")
    calls(shop)
    (shop.root / "suites.yaml").unlink()
    shop.apply([record("A1", paid=45), edits.RetireScenario(id="ping")])
    shop.redo()
    assert calls(shop) == ["refund A1", "takings"]
    assert shop.status().select("run_id", "action").rows() == [("smoke", "mend")]


def test_a_served_world_keeps_its_address_when_a_mock_is_edited(shop):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    rewrite(shop, "runthrough.yaml", "name: Shop", f"name: Shop\nrehearsal: {{tools_port: {port}}}")

    def answer(request):
        hours = httpx.post(f"{request.body['tools_url']}/opening_hours", json={}, trust_env=False)
        return Response({"text": hours.text})

    with StandIn(answer) as agent:
        run = shop.rehearse(agent.url, scenarios=["hours"])
        shop.apply(edits.ChangeMock(tool="opening_hours", returns={"opens": 10}))
        shop.redo(run)
    assert [httpx.URL(each.body["tools_url"]).port for each in agent.requests] == [port, port]
    assert json.loads(run.events.filter(kind="agent")["text"].item()) == {"opens": 10}


DESK = {
    "runthrough.yaml": "name: Desk\nagent: python:desk.agent:reply",
    "scenarios.yaml": "scenarios: [{id: hello, opening: Hello., expect: {says: old}}]",
    "desk/__init__.py": "",
    "desk/settings.py": "WORD = 'old'",
    "desk/late.py": "WORD = 'old'",
    "prompts/system.txt": "old",
    "prices.json": "old",
    "tools.py": """
        from pathlib import Path
        import runthrough as rt

        @rt.tool
        def price() -> str:
            return Path(__file__).with_name("prices.json").read_text()
    """,
    "desk/agent.py": """
        from pathlib import Path
        from desk.settings import WORD

        PROMPT = (Path(__file__).parents[1] / "prompts" / "system.txt").read_text()

        def reply(turn):
            from . import late
            return " ".join([WORD, late.WORD, PROMPT, turn.tools.price()])
    """,
}


@pytest.mark.parametrize("file", ["desk/settings.py", "desk/late.py", "prompts/system.txt", "prices.json"])
def test_all_that_the_code_imports_or_names_is_part_of_it(make_project, file):
    project = make_project(DESK)
    run = project.rehearse()
    project.signoff("Ada", "Operations")
    assert project.status().is_empty()
    rewrite(project, file, "old", "newer")
    assert listed(project, "replay") == ["hello"] and not project.signoffs["holds"].item()
    project.redo()
    assert "newer" in run.events.filter(kind="agent")["text"].item()


def test_a_lazy_import_is_the_same_code_before_and_after_it_loads(make_project):
    agent = "lazy from desk import late\ndef reply(turn):\n    return late.WORD"
    project = make_project(DESK | {"desk/agent.py": agent})
    run = project.rehearse()
    load_module(project.root, "desk.settings")  # as for a rule in Python
    assert project.status().is_empty()
    rewrite(project, "desk/late.py", "old", "new")
    assert listed(project, "replay") == ["hello"]
    project.redo()
    assert run.events.filter(kind="agent")["text"].item() == "new" and project.status().is_empty()


def test_a_file_that_the_agent_writes_is_no_part_of_it(shop):
    rewrite(shop, "agents.py", "calls.log", "calls.txt")
    shop.redo()
    assert (shop.root / "calls.txt").exists() and shop.status().is_empty()


def test_scenarios_are_listed_until_they_follow_their_flow_or_persona(shop, cli):
    rewrite(shop, "scenarios.yaml", "{id: hours,", "{id: hours, route: questions,")
    rewrite(shop, "scenarios.yaml", "{id: ping,", "{id: ping, persona: hurried,")
    shop.rehearse()
    calls(shop)
    shop.apply(edits.ChangeFlow(id="refunds", weight=9))
    assert shop.status().is_empty()
    rewrite(shop, "personas.yaml", "curtly", "slowly")
    shop.apply([edits.RemoveFlow(id="questions"), edits.AddFlow(id="search"), record("A3", item="light")])
    shop.redo()
    assert calls(shop) == ["find lamp"]
    behind = [("hours", "generate"), ("ping", "generate"), (None, "generate")]
    assert shop.status().select("scenario_id", "action").rows() == behind
    assert 'the flow "search" is new' in " ".join(cli(shop, "status").out.split())
    rewrite(shop, "scenarios.yaml", "route: questions", "route: search")
    rewrite(shop, "scenarios.yaml", "persona: hurried,", "persona: hurried, speaks: slowly,")
    shop.redo()
    assert calls(shop) == ["ping"] and shop.status().is_empty()
