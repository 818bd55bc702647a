"""What a scan finds in each framework. The agents are made up."""

import json

import pytest

from runthrough.rehearse.tools import load_tools
from runthrough.spec.flows import read_flows


@pytest.fixture
def scanned(make_project):
    def scan(files):
        project = make_project({f"bot/{name}": text for name, text in files.items()})
        found = project.scan(project.root / "bot")
        assert len(load_tools(project.spec).schemas) == found.components.filter(kind="tool")["name"].n_unique()
        rows = found.components.iter_rows(named=True)
        parts = {row["signature"] or row["name"]: row["kind"] for row in rows if row["kind"] != "prompt"}
        return project, found, parts

    return scan


def test_openai_agents_across_files(scanned):
    project, found, parts = scanned(
        {
            "desk/tools.py": '''
                from typing import Literal
                from agents import RunContextWrapper, function_tool as ft

                @ft(name_override="move_berth")
                async def move(ctx: RunContextWrapper[dict], boat: str, pier: Literal["a", "b"], days: int = 1):
                    """Move a boat.

                    Args:
                        boat: Its name.
                    """
                ''',
            "main.py": """
                import agents
                from agents import Agent, FileSearchTool, WebSearchTool, handoff
                from desk import tools

                berths = Agent(name="Berths", instructions="Move boats.", tools=[tools.move])
                tides = Agent(name="Tides", tools=[WebSearchTool(), FileSearchTool(vector_store_ids=["vs_tides"])])
                desk = agents.Agent[dict](name="Desk", handoffs=[handoff(berths)], tools=[tides.as_tool("t", "Ask")])
                berths.handoffs.append(desk)
                """,
        }
    )
    assert parts == {
        "move_berth(boat: string, pier: string, days: integer?)": "tool",
        "Berths": "sub_agent",
        "Tides": "sub_agent",
        "Desk": "agent",
        "WebSearchTool": "tool",
        "vs_tides": "knowledge",
    }
    [tool] = found.components.filter(name="move_berth").to_dicts()
    assert (tool["file"], tool["line"], tool["mode"]) == ("bot/desk/tools.py", 6, "mock")
    assert json.loads(tool["args"])["pier"]["enum"] == ["a", "b"]
    assert json.loads(tool["args"])["boat"]["description"] == "Its name."
    flows = {flow.id: flow for flow in read_flows(project.spec)}
    assert [(edge.start, edge.to) for edge in flows["berths"].edges] == [("desk", "berths")]
    assert (flows["berths"].uses("tools"), flows["tides"].uses("knowledge")) == (["move_berth"], ["vs_tides"])
    assert not found.unread


def test_langchain_tools_in_every_style(scanned):
    _, found, parts = scanned(
        {
            "bot.py": """
                from langchain.agents import create_agent
                from langchain_chroma import Chroma
                from langchain_core.tools import BaseTool, StructuredTool, create_retriever_tool, tool
                from pydantic import BaseModel, Field

                class Fee(BaseModel):
                    metres: float = Field(..., description="Length")
                    member: bool = Field(False)

                @tool("get_fee", args_schema=Fee)
                def fee(**given): "What it costs."

                class Moor(BaseTool):
                    name: str = "moor"
                    def _run(self, boat: str, run_manager=None): ...

                def leave(boat): ...
                def wave(times: list[int] | None = None): ...

                store = Chroma(collection_name="bylaws")
                tools = [fee, Moor()] + [StructuredTool.from_function(leave, name="cast_off")]
                tools.append(create_retriever_tool(store.as_retriever(), "search_bylaws", "Search"))
                harbour = create_agent("model", [*tools, wave])
                """
        }
    )
    assert parts == {
        "get_fee(metres: number, member: boolean?)": "tool",
        "moor(boat: string)": "tool",
        "cast_off(boat: any)": "tool",
        "wave(times: array?)": "tool",
        "search_bylaws(query: string)": "tool",
        "bylaws": "knowledge",
        "harbour": "agent",
    }
    assert len(json.loads(found.components.filter(name="harbour")["uses"][0])) == 6


def test_a_graph_in_a_notebook_is_a_flow(scanned):
    code = """%pip install langgraph
from typing import Literal
from langgraph.graph import END, START, StateGraph
from langgraph.prebuilt import ToolNode, tools_condition
def moor(boat: str): ...
def greet(state): ...
def route(state) -> Literal["talk", "__end__"]: ...
builder = StateGraph(dict)
builder.add_node(greet).add_node("talk", lambda state: state)
builder.add_node("tools", ToolNode([moor]))
builder.add_edge(START, "greet")
builder.add_conditional_edges("greet", route)
builder.add_conditional_edges("talk", tools_condition)
builder.add_edge("tools", "talk")
harbour = builder.compile()"""
    notebook = json.dumps({"cells": [{"cell_type": "code", "source": code.splitlines(keepends=True)}]}, indent=1)
    project, found, parts = scanned({"bot.ipynb": notebook})
    assert parts == {"moor(boat: string)": "tool", "harbour": "agent"}
    assert "def moor" in notebook.split("\n")[found.components.filter(name="moor")["line"][0] - 1]
    [flow] = read_flows(project.spec)
    assert {step.id: step.tools for step in flow.steps} == {"greet": [], "talk": [], "tools": ["moor"]}
    assert {(edge.start, edge.to) for edge in flow.edges} == {("greet", "talk"), ("talk", "tools"), ("tools", "talk")}


def test_pydantic_ai_with_an_agent_that_a_tool_runs(scanned):
    _, _, parts = scanned(
        {
            "bot.py": """
                from pydantic_ai import Agent, FunctionToolset, RunContext, Tool
                extras = FunctionToolset()
                @extras.tool
                def tide(day: str): ...
                def fee(metres: float): ...
                pilot = Agent("model")
                desk = Agent("model", tools=[Tool(fee, name="get_fee")], toolsets=[extras])
                @desk.tool
                async def ask_pilot(ctx: RunContext[int], question: str):
                    return await pilot.run(question)
                @desk.tool_plain(retries=2)
                def moor(boat: str): ...
                """
        }
    )
    tools = ["tide(day: string)", "get_fee(metres: number)", "ask_pilot(question: string)", "moor(boat: string)"]
    assert parts == dict.fromkeys(tools, "tool") | {"pilot": "sub_agent", "desk": "agent"}


def test_crewai_with_its_agents_in_yaml(scanned):
    project, found, parts = scanned(
        {
            "config/agents.yaml": "clerk: {role: Clerk, goal: Book berths, backstory: Old hand}",
            "crew.py": """
                from crewai import Agent, Crew
                from crewai.project import CrewBase, agent, crew
                from crewai.tools import tool
                class Kit:
                    @tool("Book a berth")
                    def book(boat: str): ...
                @CrewBase
                class Harbour:
                    @agent
                    def clerk(self): return Agent(config=self.agents_config["clerk"], tools=[Kit.book])
                    @agent
                    def cashier(self): return Agent(role="Cashier")
                    @crew
                    def harbour(self): return Crew(agents=self.agents)
                """,
        }
    )
    assert parts == {"Book a berth(boat: string)": "tool", "harbour": "agent"} | dict.fromkeys(
        ["clerk", "cashier"], "sub_agent"
    )
    assert found.components.filter(name="clerk")["description"].to_list() == ["Book berths"]
    assert read_flows(project.spec)[0].uses("tools") == ["Book_a_berth"]


def test_google_adk(scanned):
    _, _, parts = scanned(
        {
            "__init__.py": "",
            "tools/__init__.py": "from .berths import moor",
            "tools/berths.py": "def moor(boat: str, tool_context): ...\ndef helper(): ...",
            "agent.py": """
                from google.adk.agents import Agent, LlmAgent
                from google.adk.tools import agent_tool, google_search
                from .tools import moor
                finder = LlmAgent(name="finder", tools=[google_search])
                clerk = LlmAgent(name="clerk", tools=[moor])
                root_agent = Agent(name="desk", sub_agents=[clerk], tools=[agent_tool.AgentTool(agent=finder)])
                """,
        }
    )
    assert parts == {"moor(boat: string)": "tool", "google_search": "tool", "desk": "agent"} | dict.fromkeys(
        ["finder", "clerk"], "sub_agent"
    )


def test_mcp_servers_in_both_styles(scanned):
    _, found, parts = scanned(
        {
            "decorated.py": """
                from mcp.server.fastmcp import Context, FastMCP
                app = FastMCP("harbour")
                @app.tool()
                def moor(boat: str, ctx: Context): ...
                def leave(boat: str): ...
                app.add_tool(leave)
                @app.resource("docs://bylaws")
                def bylaws(): ...
                """,
            "listed.py": """
                from enum import Enum
                import mcp.types as types
                from pydantic import BaseModel
                class Names(str, Enum):
                    FEE = "get_fee"
                class Fee(BaseModel):
                    metres: float
                async def list_tools():
                    return [
                        types.Tool(name=Names.FEE.value, inputSchema=Fee.model_json_schema()),
                        types.Tool(name="tide", inputSchema={"properties": {"day": {"type": "string"}}}),
                    ]
                """,
        }
    )
    tools = ["moor(boat: string)", "leave(boat: string)", "get_fee(metres: number)", "tide(day: string?)"]
    assert parts == dict.fromkeys(tools, "tool") | {"docs://bylaws": "knowledge"}
    assert not found.unread


def test_raw_schemas_openapi_skills_and_knowledge(scanned):
    schema = {"type": "object", "properties": {"boat": {"type": "string"}}, "required": ["boat"]}
    _, found, parts = scanned(
        {
            "bot.py": f"TOOLS = [{{'type': 'function', 'function': {{'name': 'moor', 'parameters': {schema}}}}}]",
            "tools.json": [{"name": "leave", "input_schema": schema}],
            "api.yaml": "openapi: 3.0.0\npaths:\n  /tides:\n    get:\n      operationId: listTides",
            "skills/knots/SKILL.md": "---\nname: tie-knots\ndescription: Use when: ropes\n---\nTie.",
            "prompts/system.md": "Be brief.",
            "knowledge/bylaws.md": "No wake.",
        }
    )
    tools = dict.fromkeys(["moor(boat: string)", "leave(boat: string)", "listTides()"], "tool")
    assert parts == tools | {"tie-knots": "skill", "knowledge": "knowledge"}
    assert found.components.filter(name="listTides")["line"].to_list() == [5]
    assert found.components.filter(kind="prompt")["name"].to_list() == ["system"]


def test_what_cannot_be_read_is_listed_and_lookalikes_are_left_out(scanned):
    _, found, parts = scanned(
        {
            "bot.py": """
                from agents import Agent
                from insurance import Agent as Broker
                broker = Broker(name="not one")
                node = node.parent
                desk = Agent(name="Desk", tools=registry.everything(), handoffs=[node.next])
                """,
            "broken.py": "def (",
            "server.ts": "server.tool('moor')",
        }
    )
    assert parts == {"Desk": "agent"}
    assert [line.split(" ")[0] for line in found.unread] == [
        "bot/bot.py:6:",
        "bot/bot.py:6:",
        "bot/broken.py:1:",
        "Code",
    ]


def test_adk_agents_tools_and_toolsets_made_by_subclassing(scanned):
    _project, found, parts = scanned(
        {
            "agent.py": '''
                from google.adk.agents import BaseAgent, LlmAgent, LoopAgent, SequentialAgent, ParallelAgent
                from google.adk.tools import ToolContext, google_search, agent_tool, FunctionTool, exit_loop
                from google.adk.tools.base_tool import BaseTool
                from google.adk.tools.base_toolset import BaseToolset
                from google.adk.tools.langchain_tool import LangchainTool
                from . import clinic

                class Escalate(BaseAgent):
                    """Stops when the vet has signed."""
                    async def _run_async_impl(self, ctx): yield None

                class Visit(BaseAgent):
                    triage: LlmAgent
                    def __init__(self, name, triage, booker):
                        loop = LoopAgent(name="Retry", sub_agents=[booker, Escalate(name="Stop")])
                        super().__init__(name=name, triage=triage, sub_agents=[triage, loop])

                class Pager(BaseTool):
                    def __init__(self):
                        super().__init__(name="page_vet", description="Page the vet.")
                    async def run_async(self, *, args, tool_context): ...

                class Billing(BaseToolset):
                    async def get_tools(self, readonly_context=None):
                        return [FunctionTool(func=clinic.charge)]

                c = clinic.Clinic()
                triage = LlmAgent(name="Triage", instruction="Ask.", tools=[c.get_pet, google_search, Pager()])
                booker = LlmAgent(name="Booker", instruction="Book.", tools=[clinic.book, Billing(), exit_loop])
                root_agent = Visit(name="Desk", triage=triage, booker=booker)
                ''',
            "clinic.py": '''
                class Clinic:
                    def get_pet(self, pet_id: str) -> dict:
                        """Find a pet."""
                def book(pet_id: str, day: str, tool_context): "Book."
                def charge(pet_id: str, amount: float): "Charge."
                ''',
        }
    )
    assert [name for name, kind in parts.items() if kind == "agent"] == ["Desk"] and not found.unread
    assert json.loads(found.components.filter(name="Retry")["hands_off_to"].item()) == ["Booker", "Stop"]
    assert "page_vet" in parts and "charge" in found.components.filter(name="Booker")["uses"].item()


def test_subclasses_factories_and_spread_settings(scanned):
    _project, found, parts = scanned(
        {
            "a.py": """
                from agents import Agent, function_tool
                from pydantic_ai import Agent as P, RunContext
                import crewai
                from langchain_core.tools import BaseTool

                @function_tool
                def cancel_visit(visit_id: str): "Cancel."

                class Canceller(Agent[dict]):
                    def __init__(self):
                        super().__init__(name="Canceller", instructions="Cancel visits.", tools=[cancel_visit])

                class House(Agent):
                    def __init__(self, **kw):
                        super().__init__(model="x", **kw)

                def wipe(pet_id: str): ...
                front = House(name="Front", instructions="Greet", handoffs=[Canceller()], tools=[function_tool(wipe)])

                class Pharm(P):
                    pass
                ph = Pharm("openai:x", instructions="Pills")
                @ph.tool
                def refill(ctx: RunContext, drug: str): ...

                class OurTool(BaseTool):
                    client: object = None
                class Weigh(OurTool):
                    name: str = "weigh"
                    description: str = "Weigh"
                    def _run(self, pet_id: str): ...

                class Writer(crewai.Agent):
                    role: str = "Writer"
                    goal: str = "Write"
                    tools: list = [Weigh()]

                def make(name, tools):
                    return Agent(name=name, tools=tools)
                one = make("One", [cancel_visit])
                cfg = dict(name="Two", tools=[cancel_visit])
                two = Agent(**cfg)
                """,
        }
    )
    rows = found.components.filter(kind="agent").select("name", "uses").rows()
    uses = {"Front": "wipe", "Pharm": "refill", "Writer": "weigh", "One": "cancel_visit", "Two": "cancel_visit"}
    assert {name: json.loads(used)[0] for name, used in rows} == uses
    assert parts["Canceller"] == "sub_agent" and "OurTool" not in parts and not found.unread


def test_crewai_flows_and_the_tools_of_tasks(scanned):
    project, found, parts = scanned(
        {
            "crew.py": """
                from crewai import Agent, Crew, Task, Process
                from crewai.project import CrewBase, agent, task, crew
                from crewai_tools import SerperDevTool, PDFSearchTool
                from langchain.tools import tool
                class Tools:
                    @tool("Send a reminder")
                    def remind(pet_id): "Send it."
                def dose(kg: float): ...
                class Agents:
                    def nurse(self):
                        return Agent(role="Nurse", goal="Care", backstory="Kind", tools=[Tools.remind])
                class Main:
                    def run(self):
                        agents = Agents()
                        nurse = agents.nurse()
                        vet = Agent(role="Vet", goal="Cure", backstory="Wise", allow_delegation=True)
                        t1 = Task(description="look", agent=vet, tools=[SerperDevTool()])
                        t2 = Task(description="remind", agent=nurse)
                        return Crew(agents=[nurse, vet], tasks=[t1, t2]).kickoff()
                @CrewBase
                class Leaflets:
                    @agent
                    def reader(self) -> Agent:
                        return Agent(config=self.agents_config["reader"], tools=[PDFSearchTool(pdf="x.pdf")])
                    @task
                    def read(self) -> Task:
                        return Task(config=self.tasks_config["read"], agent=self.reader(), tools=[SerperDevTool()])
                    @crew
                    def crew(self) -> Crew:
                        return Crew(agents=self.agents, tasks=self.tasks)
                """,
            "main.py": """
                from crewai.flow.flow import Flow, listen, start, router, or_
                from crewai import Agent, Crew
                class Mail:
                    def crew(self):
                        return Crew(agents=[Agent(role="Mailer", goal="g", backstory="b")])
                class Recall(Flow[dict]):
                    @start()
                    def find(self): ...
                    @router(find)
                    def decide(self):
                        return "due"
                    @listen("due")
                    def write(self):
                        Mail().crew().kickoff()
                    @listen(or_(write, find))
                    def log(self): ...
                """,
        }
    )
    assert "SerperDevTool" in found.components.filter(name="vet")["uses"].item() and parts["Leaflets"] == "agent"
    [flow] = [each for each in read_flows(project.spec) if each.id == "recall"]
    assert [step.id for step in flow.steps] == ["find", "decide", "write", "log"]
    assert len(flow.edges) == 4 and flow.uses("sub_agents") == ["Mail"]


def test_langgraph_nodes_that_are_handed_their_tools(scanned):
    project, _found, parts = scanned(
        {
            "g.py": """
                from langgraph.graph import StateGraph, START, END
                from langgraph.prebuilt import ToolNode, tools_condition, create_react_agent
                from langgraph.func import entrypoint, task
                from langchain_core.tools import tool
                @tool
                def get_pet(pet_id: str): "Find."
                @tool
                def euthanise(pet_id: str): "Careful."
                safe, risky = [get_pet], [euthanise]
                class Assistant:
                    def __init__(self, runnable): self.runnable = runnable
                    def __call__(self, state): ...
                def with_fallback(tools):
                    return ToolNode(tools).with_fallbacks([])
                runnable = prompt | llm.bind_tools(safe + risky)
                b = StateGraph(dict)
                b.add_node("assistant", Assistant(runnable))
                b.add_node("safe", with_fallback(safe))
                b.add_node("risky", with_fallback(risky))
                def route(state):
                    return "risky" if state else "safe"
                b.add_conditional_edges("assistant", route, ["safe", "risky", END])
                b.add_edge("safe", "assistant")
                graph = b.compile()

                class Bot:
                    def __init__(self, model, tools):
                        g = StateGraph(dict)
                        g.add_node("llm", self.call)
                        g.add_node("act", self.act)
                        g.add_conditional_edges("llm", self.more, {True: "act", False: END})
                        self.graph = g.compile()
                        self.model = model.bind_tools(tools)
                    def call(self, s): return self.model.invoke(s)
                    def act(self, s): ...
                bot = Bot(m, [get_pet])
                @entrypoint()
                def functional(messages):
                    return llm.bind_tools([get_pet]).invoke(messages)
                """,
        }
    )
    first, second = read_flows(project.spec)[:2]
    assert [step.tools for step in first.steps] == [["get_pet", "euthanise"], ["get_pet"], ["euthanise"]]
    assert second.uses("tools") == ["get_pet"] and parts["functional"] == "agent"
