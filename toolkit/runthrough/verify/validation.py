"""Whether a version is fit to be run, and to be published."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from runthrough.errors import did_you_mean
from runthrough.grade.runs import grade_run
from runthrough.llm.door import Door
from runthrough.rehearse.access import access_of, lacking
from runthrough.rehearse.lineup import Lineup
from runthrough.rehearse.options import RunOptions
from runthrough.rehearse.runner import play_run
from runthrough.rehearse.tools import load_tools
from runthrough.spec.fixtures import Fixture, with_fixture, with_scenarios
from runthrough.spec.folder import Spec
from runthrough.spec.scenarios import Scenario
from runthrough.store.folders import Store
from runthrough.store.grade_tables import RESULTS
from runthrough.verify.replays import replay_references
from runthrough.verify.wiring import check_rules, check_scenarios

_ASK_A_JUDGE = " If it needs a judge, name one with --judge."


def check_lineup(spec: Spec, lineup: Lineup) -> None:
    """Refuse the first fault in the versions to be played. One in a draft that is not played stops nothing."""
    worlds: dict[str | None, tuple[Fixture | None, list[Scenario]]] = {}
    for version in lineup.played:
        fixture = lineup.versions.fixture(version)
        worlds.setdefault(fixture.id if fixture else None, (fixture, []))[1].append(version.scenario)
    for fixture, scenarios in worlds.values():
        check_scenarios(with_scenarios(with_fixture(spec, fixture), scenarios))


def validate(spec: Spec, scenarios: Sequence[Scenario], *, judge: str | None, door: Door) -> list[str]:
    """Each reason why these may not go forward. The reference must pass, `noop` must fail, and access must exist."""
    spec = with_scenarios(spec, scenarios)
    check_rules(spec, production=False)
    check_scenarios(spec)
    return list(_unplayable(spec)) or _reference_errors(spec) or list(_wrong_outcomes(spec, judge, door))


def _unplayable(spec: Spec) -> Iterator[str]:
    access = access_of(spec, load_tools(spec), "reference")
    for scenario in spec.scenarios:
        if not scenario.reference:
            yield f"{scenario.place}: {scenario.id}: it has no reference, so nothing shows that it can be passed."
        for name in lacking(scenario, access):
            yield (
                f'{scenario.place.at("requires")}: {scenario.id}: it requires "{name}", which is no tool or records, '
                f"and no agent has it under rehearsal.access.{did_you_mean(name, access)}"
            )


def _reference_errors(spec: Spec) -> list[str]:
    return [
        f"{each.where}: {each.subject}: {each.message}" for each in replay_references(spec) if each.level == "error"
    ]


def _wrong_outcomes(spec: Spec, judge: str | None, door: Door) -> Iterator[str]:
    places = {scenario.id: scenario.place for scenario in spec.scenarios}
    with TemporaryDirectory() as folder:
        store = Store(Path(folder))
        for agent, wanted in ("reference", "passed"), ("noop", "failed"):
            run = play_run(spec, store, RunOptions(agent=agent, caller="scripted"))
            grade_run(spec, store, run, judge=judge, door=door, pay=bool(judge))
            for name, outcome, why in run.read(RESULTS, "scenario_id", "outcome", "why").iter_rows():
                if outcome == wanted:
                    continue
                if outcome == "passed":
                    problem = "noop, an agent that does nothing, passes it. Expect something that the agent must do."
                else:
                    problem = f"it is {outcome} for {agent}, and must be {wanted}: {why.rstrip('.')}."
                yield f"{places[name]}: {name}: {problem}{_ASK_A_JUDGE * (outcome == 'ungraded' and not judge)}"
