"""That a scenario's route and planted questions name things which are there."""

from collections.abc import Iterator

from runthrough.analyze.knowledge import knowledge_coverage
from runthrough.errors import did_you_mean
from runthrough.spec.flows import read_flows
from runthrough.spec.folder import Spec
from runthrough.verify.finding import Finding


def dangling_names(spec: Spec) -> Iterator[Finding]:
    """Neither stops a run, but each makes a flow or a passage look untested."""
    known = {part.id for flow in read_flows(spec) for part in (flow, *flow.steps)}
    for scenario in spec.scenarios if known else ():
        for name in (name for name in scenario.route if name not in known):
            message = f'its route names "{name}", which is no flow or step.{did_you_mean(name, known)}'
            yield Finding("warning", "route", str(scenario.place.at("route")), scenario.id, message)
    if asking := {scenario.id: scenario for scenario in spec.scenarios if scenario.questions}:
        for name, number, _, passage in knowledge_coverage(spec).unplaced.iter_rows():
            message = f"question {number} names " + (f'"{passage}", which is no passage.' if passage else "no passage.")
            yield Finding("warning", "passage", str(asking[name].place.at("questions", number - 1)), name, message)
