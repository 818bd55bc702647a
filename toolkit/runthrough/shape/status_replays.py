"""Which of a rehearsal's conversations must be played again, and why."""

import ast
from collections.abc import Iterator
from functools import cached_property
from pathlib import PurePath

import polars as pl

from runthrough.analyze.stale import Differences
from runthrough.rehearse.cast import is_model
from runthrough.rehearse.details import tool_details
from runthrough.rehearse.resume import slots_left
from runthrough.rehearse.tools import load_tools
from runthrough.shape.edits.draft import own_files
from runthrough.shape.status_calls import answered_otherwise
from runthrough.store.probe_tables import is_injected
from runthrough.store.run_tables import CONVERSATIONS, REPLACED

_SEE_NOTHING = ("noop", "reference")


class Replays:
    """`why` has a reason for each scenario and trial to play. `kept` are the conversations that still stand."""

    def __init__(self, differences: Differences, *, again: bool = False) -> None:
        self._differences, self._spec, run = differences, differences.spec, differences.run
        self.played = run.read(CONVERSATIONS, "conversation_id", "scenario_id", "trial").join(
            run.read(REPLACED), on="conversation_id", how="anti"
        )
        of_all = "it is run again" if again else self._of_all()
        whole = {name: why for name in differences.today if (why := of_all or self._of_scenario(name))}
        self.why = {(name, trial): why for name, why in whole.items() for trial in range(1, differences.options.k + 1)}
        if differences.settings.get("redone_at"):
            left = (
                slot for slot in slots_left(run, load_tools(self._spec))[0] if slot.scenario_id in differences.today
            )
            self.why = {slot[:2]: "a redo did not finish it" for slot in left} | self.why
        standing = {
            name: (scenario, trial)
            for name, scenario, trial in self.played.iter_rows()
            if scenario in differences.today and (scenario, trial) not in self.why
        }
        if standing and differences.parts.keys() & {"tools", "records", "knowledge", "procedure"}:
            scenarios = {name: scenario for name, (scenario, _) in standing.items()}
            for name, why in answered_otherwise(differences, scenarios).items():
                self.why[standing.pop(name)] = why
        self.kept = pl.Series(list(standing), dtype=pl.String)

    def _of_all(self) -> str | None:
        differences, parts = self._differences, self._differences.parts
        agent, config = differences.agent, self._spec.config
        if is_injected(differences.run):
            return None
        if "agent" in parts:
            return "the procedure has changed" if is_model(agent) and "procedure" in parts else "the agent has changed"
        if "caller" in parts:
            return "the caller's model has other settings"
        if "tools" in parts and agent not in _SEE_NOTHING:
            then, today = differences.details.get("tools", {}), tool_details(load_tools(self._spec))
            for name in sorted(then.keys() ^ today.keys()):
                return f"the tool {name} has been {'added' if name in today else 'removed'}"
            # Any other agent may show every tool's description to a model.
            for name in () if agent.startswith("scripted:") else today:
                if then[name]["schema"] != today[name]["schema"]:
                    return f"the schema of {name} has changed"
        files = {"procedure": config.procedure, "knowledge": config.knowledge}
        files["records"] = [records.file for records in config.records.values() if records.file]
        for part in sorted(parts.keys() & files.keys()) if agent.startswith(("scripted:", "python:")) else ():
            for name in filter(self._is_named_in_code, files[part]):
                return f"the {part} changed, and the agent's code may read {name}"
        return None

    def _of_scenario(self, name: str) -> str | None:
        differences = self._differences
        if name not in differences.planned:
            return "the scenario is new"
        if differences.plays_otherwise(differences.today[name]):
            return "the scenario has changed"
        return "the clock has changed" if name in differences.other_clock else None

    def _is_named_in_code(self, name: str) -> bool:
        """Whether any of the project's Python but its tools has the name of the file, or of its folder, in a path."""
        steps = [step for step in PurePath(name).parts if "*" not in step and step != ".."]
        return bool(steps) and steps[-1] in self._steps_in_code

    @cached_property
    def _steps_in_code(self) -> set[str]:
        files = (name for name in own_files(self._spec.root) if name.endswith(".py") and name != "tools.py")
        texts = (text for name in files for text in _strings((self._spec.root / name).read_bytes()))
        return {step for text in texts for step in text.replace("\\", "/").split("/")}


def _strings(source: bytes) -> Iterator[str]:
    try:
        nodes = ast.walk(ast.parse(source))
    except SyntaxError, ValueError:
        return  # no agent can import it
    yield from (node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str))
