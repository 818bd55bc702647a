"""That a scenario's route and planted questions name things which are there."""

from collections.abc import Iterator

from runthrough.analyze.knowledge import knowledge_coverage
from runthrough.errors import did_you_mean
from runthrough.spec.flows import read_flows
from runthrough.spec.folder import Spec
from runthrough.verify.finding import Finding


def dangling_names(spec: Spec) -> Iterator[Finding]:
    """Neither stops a run, but each makes a flow or a passage look untested."""
    flows = read_flows(spec)
    known = {flow.id for flow in flows}
    known |= {name for flow in flows for step in flow.steps for name in (step.id, f"{flow.id}/{step.id}")}
    for scenario in spec.scenarios if known else ():
        for name in (name for name in scenario.route if name not in known):
            message = f'its route names "{name}", which is no flow or step.{did_you_mean(name, known)}'
            yield Finding("warning", "route", str(scenario.place.at("route")), scenario.id, message)
    if asking := {scenario.id: scenario for scenario in spec.scenarios if scenario.questions}:
        for name, number, _, passage in knowledge_coverage(spec).unplaced.iter_rows():
            message = f"question {number} names " + (f'"{passage}", which is no passage.' if passage else "no passage.")
            yield Finding("warning", "passage", str(asking[name].place.at("questions", number - 1)), name, message)
