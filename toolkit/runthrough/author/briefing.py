"""What the drafting model is told of a project. Nothing that a production caller or agent said is in it."""

import json
from collections.abc import Collection
from functools import cached_property
from itertools import islice

from runthrough.llm.prompts import tagged
from runthrough.rehearse.tools import load_tools
from runthrough.spec.flows import read_brief
from runthrough.spec.folder import Spec
from runthrough.spec.rules import SPEAKERS
from runthrough.spec.scenarios import Scenario
from runthrough.verify.fields import tool_arguments

_SAMPLES = 4
_LONGEST_RECORD = 1500
_LONGEST_DOCUMENT = 30_000


class Briefing:
    """Making one loads the tools and records, so that a fault in them is not blamed on a proposal."""

    def __init__(self, spec: Spec) -> None:
        self.spec, self.toolbox, self.seeds = spec, load_tools(spec), spec.seeds

    @cached_property
    def arguments(self) -> dict[str, Collection[str] | None]:
        """The declared tools or, in a project that only grades traces, those that its rules and records name."""
        if self.toolbox:
            return tool_arguments(self.toolbox)
        named = [source.tool for records in self.spec.config.records.values() for source in records.shown_by]
        for rule in self.spec.rules:
            named += [*rule.tool, *(name for binding in rule.bindings.values() for name in binding.targets)]
        return dict.fromkeys(name for name in named if name not in SPEAKERS)

    @cached_property
    def choices(self) -> dict[str, list[str]]:
        tools = list(self.arguments)
        return {"tools": tools, "must_call": tools, "tool": ["", *tools], "table": list(self.spec.config.records)}

    @cached_property
    def world(self) -> list[str]:
        """The tools, some records of each table, and the clock."""
        tools = [
            f"{name}: {' '.join(tool.description.split())[:300]} Arguments: {json.dumps(tool.parameters['properties'])}"
            for name, tool in self.toolbox.items()
        ]
        records = []
        for name, table in self.spec.config.records.items():
            shown = ", ".join(source.tool for source in table.shown_by) or "no tool"
            records.append(f"{name} (key: {', '.join(table.key)}; shown by {shown})")
            samples = islice(self.seeds[name].values(), _SAMPLES)
            records += [f"  {json.dumps(each, ensure_ascii=False)[:_LONGEST_RECORD]}" for each in samples]
        now = self.spec.config.now
        return tagged(
            tools="\n".join(tools or self.arguments) or "There are none.",
            records="\n".join(records) or "There are none.",
            now=now.isoformat() if now else None,
        )

    @cached_property
    def documents(self) -> list[str]:
        """The brief and the procedure."""
        procedure = "\n\n".join(self.spec.procedure.values())
        return tagged(brief=read_brief(self.spec)[:_LONGEST_DOCUMENT], procedure=procedure[:_LONGEST_DOCUMENT])


def origin(scenario: Scenario) -> str:
    """`brief`, `production`, `regression` or `written`. Details that do not say count as production."""
    given = scenario.provenance
    return given if isinstance(given, str) else str(given.get("from", "production"))


def is_private(scenario: Scenario) -> bool:
    """Whether it may hold production text, masked or not, and so is never shown to the drafting model."""
    return bool(scenario.recorded) or origin(scenario) not in ("brief", "written")
