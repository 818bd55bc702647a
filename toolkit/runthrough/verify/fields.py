"""That the arguments and record fields which a rule reads exist. A misspelt one would only ever be `unknown`."""

import re
from collections.abc import Collection, Iterator, Mapping
from typing import NamedTuple

from runthrough.errors import did_you_mean
from runthrough.rehearse.tools import Toolbox
from runthrough.spec.folder import Spec
from runthrough.spec.rules import SPEAKERS, Rule

Arguments = Mapping[str, Collection[str] | None]
"""Each tool's argument names; None where they are not known."""

_PATH = re.compile(r"'[^']*'|(?<![\w.])(\w+)\.(\w+)(?:\.(\w+))?")


class Doubt(NamedTuple):
    """A name that is `wrong`, or else that nothing could confirm."""

    wrong: bool
    message: str


def tool_arguments(toolbox: Toolbox) -> dict[str, Collection[str] | None]:
    return {
        name: None if tool.parameters.get("additionalProperties") else list(tool.parameters["properties"])
        for name, tool in toolbox.items()
    }


def record_fields(spec: Spec, records: str) -> set[str]:
    """The fields of a table's seed and `given` records. None are known of a table that starts empty."""
    given = [record for scenario in spec.scenarios for record in scenario.given.get(records, ())]
    seeded = spec.seeds.get(records, {}).values()
    return {field for record in (*seeded, *given) for field in record} if seeded else set()


def doubtful_fields(spec: Spec, rule: Rule, arguments: Arguments) -> list[Doubt]:
    return list(dict.fromkeys(_doubts(spec, rule, arguments)))


def _doubts(spec: Spec, rule: Rule, arguments: Arguments) -> Iterator[Doubt]:
    def argument(name: str, tools: list[str]) -> Iterator[Doubt]:
        known = [arguments.get(tool) for tool in tools if tool not in SPEAKERS]
        names = {each for own in known for each in own or ()}
        if known and name not in names:
            which = " or ".join(tools)
            if None in known:
                yield Doubt(False, f'Nothing shows that {which} has an argument "{name}".')
            else:
                yield Doubt(True, f'{which} has no argument "{name}".{did_you_mean(name, names)}')

    def field(name: str, records: str) -> Iterator[Doubt]:
        if not (names := record_fields(spec, records)):
            yield Doubt(False, f'{records} has no seed records, so nothing shows that it has a field "{name}".')
        elif name not in names:
            yield Doubt(True, f'{records} has no field "{name}".{did_you_mean(name, names)}')

    bindings = rule.bindings.values()
    own = [rule.when, rule.must, *(text for each in bindings for text in (each.value, *(each.key or ())))]
    scoped = [(text, rule.tool) for text in own] + [
        (t, each.targets) for each in bindings for t in (each.where, each.of)
    ]
    for text, tools in scoped:
        for start, first, second in _PATH.findall(text or ""):
            binding = rule.bindings.get(start)
            if start == "args":
                yield from argument(first, tools)
            elif binding and binding.record:
                yield from field(first, binding.record)
            elif binding and first == "args" and second:
                yield from argument(second, binding.targets)
    for name, targets in ((name, each.targets) for each in bindings for name in each.same):
        yield from (*argument(name, rule.tool), *argument(name, targets))
    if rule.secret:
        records, name, *_ = rule.secret.split(".")
        yield from field(name, records)
