"""What a scenario must show before it is kept: its reference passes, `noop` fails, and it is something new."""

from collections.abc import Iterable

from runthrough.author.generate.duplicates import near_duplicate
from runthrough.author.proposing import DRAFT, Refused
from runthrough.spec.edit import Item
from runthrough.spec.folder import Spec
from runthrough.spec.scenarios import Scenario
from runthrough.verify.replays import replay_references
from runthrough.verify.trials import noop_outcomes, trying
from runthrough.verify.wiring import check_scenarios


def validate(spec: Spec, definition: Item, others: Iterable[Scenario] = ()) -> Scenario:
    """The scenario, or `Refused` with its first fault. What only a judge can settle is left open."""
    scenario = Scenario.parse(definition, DRAFT)
    if twin := near_duplicate(scenario, others):
        raise Refused(f'it is a near-duplicate of "{twin.id}". Change what the caller wants, or the facts.')
    alone = trying(spec, [scenario])
    check_scenarios(alone)
    for finding in replay_references(alone):
        if finding.level == "error" or finding.check in ("no_reference", "ungraded"):
            raise Refused(finding.message)
    if (outcome := noop_outcomes(alone)[scenario.id]) != "failed":
        did = "passes it" if outcome == "passed" else f"is {outcome}, not failed"
        raise Refused(f"an agent that does nothing {did}. Require a call that it must make, or words that it must say.")
    return scenario
