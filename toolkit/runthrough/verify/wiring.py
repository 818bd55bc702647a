"""That every tool, table and rule which the spec names is there, and every condition compiles."""

from collections.abc import Collection, Iterable

from runthrough.errors import did_you_mean
from runthrough.grade.expectations import compile_expectations
from runthrough.grade.rules import CompiledRules
from runthrough.rehearse.playable import check_playable
from runthrough.rehearse.tools import load_tools
from runthrough.spec.folder import Spec
from runthrough.spec.rules import SPEAKERS
from runthrough.spec.yaml import Place
from runthrough.verify.fields import record_fields


def check_rules(spec: Spec, *, production: bool) -> None:
    """Refuse the first fault in the rules, by file and line, before anything is played or imported."""
    check_names(spec, production=production)
    CompiledRules(spec, production=production).try_out()


def check_names(spec: Spec, *, production: bool) -> None:
    """Refuse a tool or secret that is not there, which grading would only find to be never checked."""
    if tools := load_tools(spec).names:
        for name, records in spec.config.records.items():
            _known(
                (source.tool for source in records.shown_by), tools, spec.config.place.at("records", name, "shown_by")
            )
        for rule in spec.rules:
            _known(rule.tool, tools, rule.place.at("tool"))
            for name, binding in rule.bindings.items():
                _known(binding.targets, [*tools, *SPEAKERS], rule.place.at("with", name, binding.kind))
    for rule in spec.rules:
        # A misspelt secret would never be shown, and so never be checked.
        table, _, path = (rule.secret or "").partition(".")
        if rule.secret and not production and (fields := record_fields(spec, table)):
            _known([path.partition(".")[0]], fields, rule.place.at("secret"), what=f"field of {table} is named")


def check_scenarios(spec: Spec) -> None:
    """Refuse the first fault in the scenarios, by file and line."""
    toolbox, rules = load_tools(spec), [rule.id for rule in spec.rules]
    for scenario in spec.scenarios:
        check_playable(spec, scenario, toolbox)
        compile_expectations(scenario)
        _known(scenario.rules or (), rules, scenario.place.at("rules"), what="rule")
        for index, item in enumerate(scenario.expect):
            place = scenario.place.at("expect", index)
            _known(filter(None, [item.records]), spec.config.records, place.at("records"), what="records")
            if toolbox:
                _known(item.calls or (), [*toolbox, *scenario.recorded], place.at("calls"))


def _known(names: Iterable[str], known: Collection[str], place: Place, *, what: str = "tool") -> None:
    for index, name in enumerate(names):
        if name not in known:
            raise place.at(index).error(f'no {what} "{name}".{did_you_mean(name, known)}')
