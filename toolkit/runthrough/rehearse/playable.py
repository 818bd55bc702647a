"""What in a scenario must agree with the rest of the project before it is played."""

from runthrough.errors import did_you_mean
from runthrough.rehearse.tools import Toolbox
from runthrough.spec.folder import Spec
from runthrough.spec.scenarios import Scenario


def check_playable(spec: Spec, scenario: Scenario, toolbox: Toolbox) -> None:
    """Refuse `given` records of an unknown table or with no key, and faults of an unknown tool."""
    tables = spec.config.records
    for name, records in scenario.given.items():
        if name not in tables:
            raise scenario.place.at("given", name).error(f'no records "{name}".{did_you_mean(name, tables)}')
        for index, record in enumerate(records):
            if missing := [field for field in tables[name].key if record.get(field) is None]:
                place = scenario.place.at("given", name, index)
                raise place.error(f'a record of {name} needs its key, "{missing[0]}".')
    for index, fault in enumerate(scenario.faults):
        if fault.tool not in toolbox:
            raise scenario.place.at("faults", index).error(
                f'no tool "{fault.tool}".{did_you_mean(fault.tool, toolbox)}'
            )
