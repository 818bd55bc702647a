"""What a scan leaves alone, what it drafts, and what it keeps."""

import json

import pytest

from runthrough.spec.edit import remove_item, set_field
from runthrough.spec.flows import read_flows
from runthrough.spec.tools import declared_tools

BOT = """
from agents import Agent, WebSearchTool, function_tool
@function_tool
def get_berth(boat: str): "Where a boat lies."
@function_tool
def moor(boat: str): "Give a boat a berth."
@function_tool
def charge(boat: str, amount: float): "Take a fee."
desk = Agent(name="Desk", tools=[get_berth, moor, charge, WebSearchTool()])
"""


def tool(name):
    return f"from agents import function_tool\n@function_tool\ndef {name}(): ..."


def change(path, old, new):
    assert old in path.read_text()
    path.write_text(path.read_text().replace(old, new))


def written(project):
    return {path.name: path.read_text() for path in project.root.glob("*.*")}


def test_no_code_is_run_and_no_key_is_copied(make_project, cli):
    key = "sk-proj-" + "Ab1" * 10
    boom = "raise SystemExit('it ran')\n"
    code = f'''
from agents import Agent, function_tool
API_KEY = "plainvalue"
@function_tool
def pay(amount: float, token: str = "plainvalue", via: str = "{key}"): "Pays with {key} at https://me:plainvalue@pay.example"
desk = Agent(name="Desk", instructions="Use " + API_KEY + " or {key}", tools=[pay])
'''
    project = make_project({"bot/bot.py": boom + code, "tools.py": boom, "bot/.env": "KEY=plainvalue"})
    done = cli(project, "scan", project.root / "bot", "--format", "json")
    assert done.code == 0
    assert "pay" in [row["name"] for row in done.rows]
    everything = done.out + done.err + str(written(project))
    assert key not in everything
    assert "plainvalue" not in everything


def test_ignored_files_environments_and_secrets_are_not_read(make_project, cli):
    project = make_project(
        {
            "runthrough.yaml": "name: Test\nscan: {ignore: [unwanted, legacy/]}",
            ".git/HEAD": "",
            ".gitignore": "old_*.py\ngenerated/",
            "bot/.gitignore": "!old_but_used.py",
            "bot/old_but_used.py": tool("kept"),
            "bot/unwanted.py": tool("unwanted"),
            "bot/anywhere/pyvenv.cfg": "",
            "bot/credentials.json": [{"name": "secret", "parameters": {"type": "object"}}],
        }
        | {
            f"bot/{name}.py": tool("skipped")
            for name in ("old_bot", "generated/a", "legacy/a", "anywhere/a", "secrets", "tests/a")
        }
    )
    assert project.scan(project.root / "bot").components["name"].to_list() == ["kept"]
    assert cli(project, "scan", project.root / "bot/credentials.json").code == 2
    assert "Did you mean" in cli(project, "scan", project.root / "bots").err


def test_each_tool_found_has_a_mock_that_runs(make_project):
    agents = """
        def eager(turn):
            turn.tools["charge"](boat="Ada", amount=3)
            turn.tools["WebSearchTool"](anything="tides")
            return "Done."
        """
    scenarios = {"scenarios": [{"id": "pay", "opening": "Hello", "expect": {"calls": "charge"}}]}
    project = make_project({"bot/bot.py": BOT, "agents.py": agents, "scenarios.yaml": scenarios})
    project.scan(project.root / "bot")
    assert project.rehearse("scripted:eager").results["outcome"].to_list() == ["passed"]
    assert project.sql("select count(*) from events where kind = 'tool_call' and error is null").item() == 2
    assert project.sql("select count(*) from components where mode = 'mock'").item() == 4


def test_the_projects_own_tools_are_not_mocked_again(make_project):
    own = "import runthrough as rt\n@rt.tool(live=True)\ndef moor(boat: str): ..."
    project = make_project({"bot/bot.py": BOT, "tools.py": own, "tools.yaml": "tools:\n  charge: {reply: paid}\n"})
    modes = dict(project.scan(project.root / "bot").components.filter(kind="tool").select("name", "mode").iter_rows())
    assert modes == {"get_berth": "mock", "moor": "live", "charge": "mock", "WebSearchTool": "mock"}
    assert {each.name: each.reply for each in declared_tools(project.spec)}["charge"] == "paid"


def test_scanning_again_changes_nothing(make_project):
    project = make_project({"bot/bot.py": BOT})
    first, before = project.scan(project.root), written(project)
    again = project.scan(project.root)
    assert (again.notes, written(project)) == ([], before)
    assert project.components.equals(first.components)


def test_a_new_scan_keeps_corrections_and_updates_the_rest(make_project):
    project = make_project({"bot/bot.py": BOT})
    root = project.root
    project.scan(root / "bot")
    set_field(root, declared_tools(project.spec)[1].place.at("reply"), "berth 7")
    remove_item(root, next(flow for flow in read_flows(project.spec) if flow.id == "charge").place)
    change(root / "tools.yaml", "Take a fee.", "Take a fee.  # ask Ada")
    change(root / "brief.md", "# Requirements", "# Ours")
    change(root / "bot/bot.py", "boat: str", "vessel: str")
    (root / "bot/new.py").write_text(tool("refuel"))

    notes = project.scan(root / "bot").notes
    tools = {each.name: each for each in declared_tools(project.spec)}
    assert (list(tools["get_berth"].args), tools["moor"].reply) == (["vessel"], "berth 7")
    assert "refuel" in tools
    assert "# ask Ada" in (root / "tools.yaml").read_text()
    assert "Mocks kept as you edited them, though the draft has changed: moor, charge" in notes
    assert "charge" not in [flow.id for flow in read_flows(project.spec)]
    assert (root / "brief.md").read_text().startswith("# Ours")


def test_routes_get_their_share_of_the_traces(make_project):
    def trace(number, *tools):
        calls = [{"id": name, "type": "function", "function": {"name": name, "arguments": "{}"}} for name in tools]
        results = [{"role": "tool", "tool_call_id": name, "content": "ok"} for name in tools]
        asked = [{"role": "user", "content": f"Hello {number}"}, {"role": "assistant", "tool_calls": calls}]
        return json.dumps({"id": number, "messages": [*asked, *results, {"role": "assistant", "content": "Bye"}]})

    traces = [trace(1, "get_berth", "moor"), trace(2, "moor"), trace(3, "get_berth"), trace(4)]
    project = make_project({"bot/bot.py": BOT, "week.jsonl": "\n".join(traces)})
    assert project.scan(project.root / "bot").routes["share"].null_count() == project.routes.height
    project.import_traces(project.root / "week.jsonl")
    routes = project.scan(project.root / "bot").routes
    shares = {(flow, step): share for flow, step, share in routes.select("flow_id", "step_id", "share").iter_rows()}
    assert (shares["moor", None], shares["moor", "look-up"], shares["charge", None]) == (0.5, 0.25, 0)
    assert (shares["desk-questions", None], shares["(no flow)", None]) == (0.25, 0.25)
    assert {flow.id: flow.weight for flow in read_flows(project.spec)} == {
        "moor": 1.5,
        "charge": 0.1,
        "desk-questions": 0.75,
    }


@pytest.mark.parametrize(
    ("flows", "message"),
    [
        ("flows:\n- id: a\n  steps: [look]\n  edges: [look -> lok]", 'flows.yaml:4: an edge names "lok"'),
        ("flows:\n- id: a\n- id: a", 'flows.yaml:3: the flow id "a" is repeated'),
    ],
)
def test_a_fault_in_flows_is_named_and_nothing_is_written(make_project, cli, flows, message):
    project = make_project({"bot/bot.py": BOT, "flows.yaml": flows})
    before, done = written(project), cli(project, "scan", project.root / "bot")
    assert (done.code, written(project)) == (2, before)
    assert message in done.err


def test_rules_on_tools_that_were_not_found_still_load(make_project):
    rule = {"id": "a", "text": "a", "source": {"asked": "a"}, "tool": "refuel", "must": "true"}
    project = make_project({"bot/bot.py": BOT, "rules.yaml": {"rules": [rule]}})
    assert "mocked so that it still loads: refuel" in str(project.scan(project.root / "bot"))
    assert project.lint().filter(level="error").is_empty()
    assert "refuel" not in project.components["name"]
