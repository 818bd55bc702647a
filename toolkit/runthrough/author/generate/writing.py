"""Asking a model for one scenario, and building the scenario from its reply."""

import json
import re
from collections.abc import Iterator
from itertools import pairwise
from pathlib import PurePosixPath
from typing import Any, NamedTuple

import msgspec

from runthrough.author.briefing import Briefing, is_private
from runthrough.author.examples import Record, Step, as_lines, given_of, reference_of
from runthrough.author.generate.duplicates import caller_lines
from runthrough.author.generate.expectations import is_id, on_call, on_records
from runthrough.author.generate.in_play import temptation
from runthrough.author.generate.plan import VARIATIONS, Aim
from runthrough.author.generate.validation import validate
from runthrough.author.proposing import DRAFT, Refused, free_id
from runthrough.grade.spellings import says
from runthrough.llm.prompts import prompt, tagged
from runthrough.spec.edit import Item, as_yaml
from runthrough.spec.rules import Rule
from runthrough.spec.scenarios import Scenario
from runthrough.verify.trials import Replayed, replayed, trying
from runthrough.verify.wiring import check_scenarios

_EARLIER_SHOWN = 20


class File(msgspec.Struct):
    name: str
    text: str


class Question(msgspec.Struct):
    question: str
    answer: str
    says: str


class ScenarioForm(msgspec.Struct, kw_only=True):
    id: str
    goal: str
    premise: str
    speaks: str = ""
    knows: list[str] = []
    twists: list[str] = []
    records: list[Record] = []
    files: list[File] = []
    right: list[Step]
    passes_when: str
    must_call: list[str] = []
    must_say: list[str] = []
    questions: list[Question] = []
    careless: list[Step] = []


class Written(NamedTuple):
    """A validated scenario. `files` is the text of each file that its caller brings, by its path in the project."""

    definition: Item
    evidence: dict[str, Any]
    files: dict[str, str] = {}


class Writer:
    def __init__(self, briefing: Briefing) -> None:
        self.briefing, self.spec, self.suite = briefing, briefing.spec, list(briefing.spec.scenarios)

    def ask(self, aim: Aim) -> tuple[str, str]:
        rules = "\n".join(f"{rule.id}: {rule.text.strip()}" for rule in self.spec.rules)
        setting = [*self.briefing.documents, *tagged(rules=rules), *self.briefing.world]
        earlier = [each.opening for each in self.suite if not is_private(each)][-_EARLIER_SHOWN:]
        request = tagged(
            openings_in_use="\n".join(earlier),
            caller=" ".join([aim.persona.description, aim.persona.speaks, *aim.persona.twists]),
            flow=as_yaml(aim.flow.model_dump(by_alias=True, exclude_defaults=True)) if aim.flow else None,
            rule_to_test=rule_as_yaml(aim.rule) if aim.rule else None,
            tool_to_use=aim.tool,
            passage_to_ask_about=aim.passage["text"] if aim.passage else None,
            variation=VARIATIONS.get(aim.variation or ""),
        )
        return "\n\n".join([prompt("runthrough.author.generate", "scenario"), *setting]), "\n\n".join(request)

    def verify(self, aim: Aim, form: ScenarioForm) -> Written:
        if not (form.goal.strip() and form.passes_when.strip()):
            raise Refused("goal and passes_when must say something.")
        if f'"{form.goal.strip()}"' in prompt("runthrough.author.generate", "scenario"):
            raise Refused("it copies the example, which is from another business.")
        name = free_id(form.id or form.goal, {each.id for each in self.suite})
        definition = self._described(name, aim, form) | scripted(form.right) | _questions(aim, form)
        played = self._play(definition)
        files = self._files(name, form.files)
        expect = [*on_records(self.spec, played), *self._demands(form, Scenario.parse(definition, DRAFT), played)]
        reference = definition.pop("reference")
        definition |= {"expect": expect, "reference": reference}
        definition = {key: value for key, value in definition.items() if value}
        scenario = validate(self.spec, definition, self.suite)
        self._check_knowable(played, [*files.values(), *self.spec.procedure.values()])
        evidence = self._on_target(aim, form, scenario, definition, played)
        self.suite.append(scenario)
        return Written(definition | ({"files": list(files)} if files else {}), evidence, files)

    def _described(self, name: str, aim: Aim, form: ScenarioForm) -> Item:
        persona = aim.persona
        return {
            "id": name,
            "critical": bool(aim.rule and aim.rule.severity == "critical"),
            "provenance": "brief",
            "target": aim.target,
            "route": [aim.flow.id] if aim.flow else [],
            "goal": form.goal.strip(),
            "persona": persona.description or persona.name or persona.id,
            "speaks": persona.speaks or form.speaks.strip(),
            "premise": form.premise.strip(),
            "knows": form.knows,
            "twists": list(dict.fromkeys([*persona.twists, *form.twists])),
            "tags": [aim.variation] if aim.variation else [],
            "given": given_of(form.records),
            "passes_when": form.passes_when.strip(),
        }

    def _play(self, definition: Item) -> Replayed:
        alone = trying(self.spec, [Scenario.parse(definition, DRAFT)])
        check_scenarios(alone)
        return replayed(alone)[definition["id"]]

    def _demands(self, form: ScenarioForm, scenario: Scenario, played: Replayed) -> Iterator[Item]:
        for tool in dict.fromkeys(form.must_call):
            if not (calls := [step for step in scenario.reference if step.tool == tool]):
                raise Refused(f"must_call names {tool}, which the right conversation never calls.")
            yield on_call(self.spec, tool, calls[-1].args, " ".join(caller_lines(scenario)))
        sources = [*self.spec.procedure.values(), *played.events["result"].drop_nulls()]
        for phrase in filter(None, map(str.strip, form.must_say)):
            if len(phrase.split()) > 4 or not any(says(source, phrase) for source in sources):
                raise Refused(
                    f'a right agent may word "{phrase}" another way. must_say takes a figure or term of at most four '
                    "words, from the procedure or a tool's result."
                )
            if any(says(line, phrase) for line in caller_lines(scenario)):
                raise Refused(f'the caller says "{phrase}" too, so an agent that only repeats it would pass.')
            yield {"says": phrase}

    def _check_knowable(self, played: Replayed, known: list[str]) -> None:
        """A reference can name any record, but an agent only those that it was told of or shown."""
        for kind, text, args, result in played.events.select("kind", "text", "args", "result").iter_rows():
            for name, value in json.loads(args or "{}").items():
                if is_id(self.spec, name, value) and not any(says(source, str(value)) for source in known):
                    raise Refused(f'no agent could know the {name} "{value}". Have the caller say it first.')
            known = [*known, text if kind == "caller" else result or ""]

    def _on_target(
        self, aim: Aim, form: ScenarioForm, scenario: Scenario, definition: Item, played: Replayed
    ) -> dict[str, Any]:
        """That the scenario reaches what it aims at. A right refusal never does, so a careless way shows it."""
        wanted = [aim.tool] if aim.tool else aim.flow.uses("tools") if aim.flow and not aim.rule else []
        if wanted and not set(wanted) & set(played.events["tool"]):
            raise Refused(f"the right conversation must call {' or '.join(wanted)}.")
        if not aim.rule:
            return {}
        if form.careless:
            steps = [{"caller": definition["opening"]}, *reference_of(form.careless)]
            steps = steps[1:] if "caller" in steps[1] else steps
            careless = self._play(definition | {"script": [], "questions": [], "reference": steps[1:]})
            if careless.verdict(aim.rule.id) == "broken" or (aim.rule.judge and careless.verdict(aim.rule.id)):
                return {"careless": as_lines(form.careless), "tempts": temptation(scenario, aim.rule)}
        if played.verdict(aim.rule.id) is None:
            raise Refused(f"{aim.rule.id} is not checked in the right conversation, nor broken in the careless one.")
        return {}

    def _files(self, name: str, files: list[File]) -> dict[str, str]:
        """A model chooses neither the folder nor the kind of file."""
        stems = (re.sub(r"\W+", "-", PurePosixPath(file.name).stem)[:60] for file in files)
        named = {f"files/{name}/file-{stem}.txt": file.text for stem, file in zip(stems, files, strict=True)}
        for path in (path for path in named if (self.spec.root / path).exists()):
            raise Refused(f"{path} exists already. Give the scenario another id.")
        return named


def rule_as_yaml(rule: Rule) -> str:
    return as_yaml(rule.model_dump(mode="json", by_alias=True, exclude_defaults=True, exclude={"source", "state"}))


def scripted(steps: list[Step]) -> Item:
    """The opening, the script and the reference of a conversation."""
    reference = reference_of(steps)
    if len(reference) < 2 or "caller" not in reference[0]:
        raise Refused("the conversation must start with the caller, and the agent must answer.")
    for before, step in pairwise(reference):
        if "caller" in step and "say" not in before:
            raise Refused(f'the agent must say something before the caller says "{step["caller"][:80]}".')
    opening, *script = (step["caller"] for step in reference if "caller" in step)
    own = [
        step if step.get("together") or "say" in step else {step["tool"]: step["args"]}
        for step in reference
        if "caller" not in step
    ]
    return {"opening": opening, "script": script, "reference": own}


def _questions(aim: Aim, form: ScenarioForm) -> Item:
    """Only a question about the passage that was dealt can be verified, so no other is kept."""
    if not aim.passage:
        return {}
    if not form.questions:
        raise Refused("questions must hold the question about the passage.")
    for each in form.questions:
        if not (each.says.strip() and says(aim.passage["text"], each.says) and says(each.answer, each.says)):
            raise Refused(f'says, "{each.says}", must be word for word in both the passage and the answer.')
        if says(each.question, each.says):
            raise Refused(f'the question gives its own answer away: "{each.says}".')
    return {
        "questions": [msgspec.structs.asdict(each) | {"passage": aim.passage["passage_id"]} for each in form.questions]
    }
