"""The conversations that mistakes are injected into."""

from collections.abc import Iterator, Mapping

from runthrough.spec.folder import Spec
from runthrough.spec.scenarios import Scenario
from runthrough.store.folders import RunFolder, Store
from runthrough.store.transcript import Event
from runthrough.store.views import query
from runthrough.verify.probe.mistake import Original

# For each scenario its first conversations, and for each rule the first that kept it, however rare that was.
_CHOSEN = f"""
with chosen as (
    (select conversation_id from conversations left join results using (conversation_id, scenario_id, trial)
     qualify row_number() over (partition by scenario_id order by outcome != 'passed', trial) <= 2)
    union
    (select conversation_id from scores join results using (conversation_id) where kind = 'rule' and verdict = 'kept'
     qualify row_number() over (partition by rule_id order by outcome != 'passed', scenario_id, trial) = 1)
)
select scenario_id, trial, events.{", events.".join(Event.__struct_fields__)}
from events semi join chosen using (conversation_id) join conversations using (conversation_id)
order by scenario_id, trial, seq
"""


def originals_of(scenarios: Mapping[str, tuple[Scenario, Spec]], store: Store, run: RunFolder) -> Iterator[Original]:
    """The run's conversations in these scenarios, each given with the project as it is played in."""
    for (name, _), rows in query(store, _CHOSEN, runs=[run]).group_by("scenario_id", "trial", maintain_order=True):
        if name in scenarios:
            original = Original.of(*scenarios[name], (Event(*row[2:]) for row in rows.iter_rows()))
            yield from [original] if original.steps else []
