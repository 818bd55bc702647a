"""From the user's words to an edit of a scenario's ground truth, which needs a source that code can verify."""

from typing import Any, Literal

import msgspec

from runthrough.author.briefing import Briefing, is_private
from runthrough.author.proposing import Refused, json_object
from runthrough.errors import InputError
from runthrough.llm.prompts import tagged
from runthrough.shape.chat import words
from runthrough.shape.chat.asking import Asking, Proposed, choosing
from runthrough.shape.edits import Quote, RecordSource, RetireScenario, SetTruth
from runthrough.spec.edit import as_yaml
from runthrough.spec.passages import passages
from runthrough.spec.procedure import Document
from runthrough.spec.scenarios import Scenario

_SHOWN = {"id", "goal", "passes_when", "target", "expect", "questions"}
_NOT_TRUTH = ("persona", "opening", "world")
_NEEDS_A_SOURCE = "Tell me which document or record says so. Nothing was changed."


class Chosen(msgspec.Struct):
    scenario: str


class Truth(Chosen):
    field: Literal["check", "answer", "evidence", "target", "passes_when", "persona", "opening", "world"]
    number: str
    value: str
    file: str
    quote: str
    records: str
    key: str


def ground_truth(asking: Asking) -> Proposed:
    if words.CITES_THE_AGENT.search(asking.text) and not words.CITES_A_SOURCE.search(asking.text):
        raise InputError(f"that the agent answered differently is not a source. {_NEEDS_A_SOURCE}")
    scenarios, fits = _candidates(asking, 3)
    if is_private(best := scenarios[next(iter(fits))]):
        raise InputError(f'"{best.id}" may hold production text, which no model is sent. Edit it at {best.place}.')
    fits = {name: fit for name, fit in fits.items() if not is_private(scenarios[name])}
    shown = [scenarios[name].model_dump(include=_SHOWN, exclude_defaults=True) for name in fits]

    def verify(form: Truth) -> Proposed | str:
        if form.field in _NOT_TRUTH:
            return "a scenario's persona, opening line and seeded world are not ground truth, and are not changed so."
        if not (form.quote.strip() or form.key.strip()):
            return f"ground truth changes only on a source that I can verify, and I found none. {_NEEDS_A_SOURCE}"
        source = (
            Quote(file=form.file, quote=form.quote)
            if form.quote.strip()
            else RecordSource(records=form.records, key=[part.strip() for part in form.key.split(",")])
        )
        verified = source.verify(asking.spec, scenarios[form.scenario]).text
        value: Any = json_object(form.value, "a check") if form.field == "check" else form.value.strip()
        if not value:
            raise Refused("value is empty.")
        number = int(form.number) if form.number.strip().isdecimal() and int(form.number) else None
        edit = SetTruth.model_validate(
            {"scenario": form.scenario, "field": form.field, "value": value, "number": number, "source": source}
        )
        doubts = asking.unnamed(form.scenario, fits) + _unsupported(asking, edit, verified)
        return Proposed([edit], form.scenario, doubts)

    context = [*tagged(scenarios=as_yaml(shown), documents=_sentences(asking, best)), *Briefing(asking.spec).world[1:2]]
    found = asking.fill("ground_truth", choosing(Truth, scenario=fits), verify, *context)
    if isinstance(found, str):
        raise InputError(found)
    return found


def _unsupported(asking: Asking, edit: SetTruth, source: str) -> list[str]:
    """A real quote is no source for what it does not say."""
    check = edit.value if isinstance(edit.value, dict) else {}
    stated = str(edit.value if edit.field == "answer" else check.get("says", ""))
    if lacking := words.telling(stated) - words.telling(source):
        if len(lacking) * 2 >= len(words.telling(stated)):
            raise Refused(f'the source does not say "{stated}". It says: {source}')
        return ["The source does not have all of those words."]
    return asking.unsaid(stated) if stated else ["The source is real. Read whether it bears this out."]


def _sentences(asking: Asking, scenario: Scenario) -> str:
    """The few parts of the documents that could be the source."""
    spec = asking.spec
    texts = [(name, each.text) for name, text in spec.procedure.items() for each in Document(text).sentences]
    texts += passages(spec).select("file", "text").rows() if spec.config.knowledge else []
    about = " ".join([asking.text, *(each.question for each in scenario.questions)])
    return words.best_lines(about, texts)


def retire_scenario(asking: Asking) -> Proposed:
    """The words alone choose it, so no model is shown the scenarios."""
    _, fits = _candidates(asking, 2)
    name = next(iter(fits))
    if not fits[name]:
        raise InputError("no scenario fits those words. Name it by its id: runthrough scenarios list")
    doubts = [] if words.names(asking.text, name) else [f'I took you to mean "{name}".']
    return Proposed([RetireScenario(id=name)], name, doubts)


def _candidates(asking: Asking, most: int) -> tuple[dict[str, Scenario], dict[str, float]]:
    scenarios = {each.id: each for each in asking.spec.scenarios}
    about = {
        name: " ".join([each.goal, each.passes_when, *(planted.question for planted in each.questions)])
        for name, each in scenarios.items()
    }
    return scenarios, asking.candidates(about, "scenarios", most)
