"""What a scenario `requires`, against what an agent has been given."""

from runthrough.rehearse.cast import agent_name
from runthrough.rehearse.tools import Toolbox
from runthrough.spec.folder import Spec
from runthrough.spec.scenarios import Scenario


def access_of(spec: Spec, toolbox: Toolbox, agent: str) -> set[str]:
    """The project's tools and records, and the agent's own grants. `reference` and `noop` have everyone's."""
    grants = spec.config.rehearsal.access.items()
    own = (names for holder, names in grants if agent in ("reference", "noop", agent_name(holder)))
    return {*toolbox, *spec.config.records}.union(*own)


def lacking(scenario: Scenario, access: set[str]) -> list[str]:
    return [name for name in scenario.requires if name not in access and name not in scenario.recorded]
