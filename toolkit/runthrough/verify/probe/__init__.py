"""Mutation testing for a procedure: inject mistakes, play them in the mock world, and see what notices."""

from collections.abc import Sequence
from pathlib import Path
from tempfile import TemporaryDirectory

from runthrough.errors import InputError
from runthrough.grade.basis import rule_hash
from runthrough.grade.runs import grade_run
from runthrough.rehearse.lineup import Lineup, line_up
from runthrough.rehearse.options import RunOptions
from runthrough.rehearse.runner import play_run
from runthrough.rehearse.tools import load_tools
from runthrough.spec.fixtures import with_fixture
from runthrough.spec.folder import Spec
from runthrough.spec.versions import Versions
from runthrough.store.folders import RunFolder, Store
from runthrough.store.probe_tables import ATTEMPTS, MISTAKES
from runthrough.store.run_tables import PLAN
from runthrough.verify.probe.bench import AGENT, Bench, Tried
from runthrough.verify.probe.blind import blind_mistakes, took_effect
from runthrough.verify.probe.mistake import Mistake, Original
from runthrough.verify.probe.originals import originals_of
from runthrough.verify.probe.search import Search
from runthrough.verify.probe.values import Stock

__all__ = ["probe"]


def probe(spec: Spec, store: Store, *, name: str | None, run: RunFolder | None, only_its_scenarios: bool) -> RunFolder:
    """Store a careless run of the originals, the smallest mistake for each rule, and the blind mistakes.

    The originals are the references and the conversations of `run`, which must be graded. No model is called.
    """
    name = store.run_name(name, about=AGENT)
    with TemporaryDirectory() as folder:
        scratch = Store(Path(folder))
        lineup = _of_run(spec, run) if run and only_its_scenarios else line_up(spec)
        # How a rehearsal of these versions is described is learnt from one that does nothing.
        pattern = play_run(spec, scratch, RunOptions(agent="noop", caller="scripted"), lineup=lineup)
        originals = _originals(spec, lineup, scratch, (store, run) if run else None)
        bench = Bench(Stock(spec, load_tools(spec), originals), scratch, pattern)
        controls = bench.attempt([Mistake(original) for original in originals])
        search = Search(bench, controls)
        sound = {each.played.scenario_id: each for each in reversed(controls) if each.outcome in ("passed", "ungraded")}
        writes = [(each.mistake.original, each.played) for each in reversed(sound.values())]
        blind = bench.attempt(list(blind_mistakes(bench.stock, writes)))
        _store(bench, store, name, search, [*search.found.items(), *((None, tried) for tried in blind)])
    return store.run(name)


def _of_run(spec: Spec, run: RunFolder) -> Lineup:
    versions = Versions(spec)
    played = set(run.read(PLAN, "scenario_id", "version", "play_hash").iter_rows())
    every = (version for name in versions.ids for version in versions.of(name))
    if not (same := [each for each in every if (each.id, each.number, each.scenario.play_hash) in played]):
        raise InputError(f'every scenario of "{run.run_id}" has changed since it was played. Rehearse again.')
    return Lineup(versions, same)


def _originals(spec: Spec, lineup: Lineup, scratch: Store, earlier: tuple[Store, RunFolder] | None) -> list[Original]:
    settings = {each.id: (each.as_played, with_fixture(spec, lineup.versions.fixture(each))) for each in lineup.played}
    originals: list[Original] = []
    if any(each.scenario.reference for each in lineup.played):
        replays = play_run(spec, scratch, RunOptions(agent="reference", caller="scripted"), lineup=lineup)
        originals += originals_of(settings, scratch, replays)
    if earlier:
        played = set(earlier[1].read(PLAN, "scenario_id", "play_hash").iter_rows())
        unchanged = (each.id for each in lineup.played if (each.id, each.scenario.play_hash) in played)
        originals += originals_of({name: settings[name] for name in unchanged}, *earlier)
    if not originals:
        raise InputError(
            "there is no conversation to inject mistakes into. "
            "Give a scenario a reference, or rehearse an agent on today's scenarios (runthrough run)."
        )
    return list({(each.scenario.id, repr(each.steps)): each for each in originals}.values())


def _store(bench: Bench, store: Store, name: str, search: Search, kept: Sequence[tuple[str | None, Tried]]) -> None:
    controls = {original: tried.played for original, tried in search.originals.items()}
    mistakes = (
        {
            "run_id": name,
            "conversation_id": tried.played.conversation_id,
            "original": controls[tried.mistake.original].conversation_id,
            "rule_id": rule,
            "kind": tried.mistake.kind,
            "subject": tried.mistake.subject,
            "mistake": tried.mistake.words,
            "took_effect": took_effect(tried.mistake, tried.played, controls[tried.mistake.original]),
        }
        for rule, tried in kept
    )
    attempts = (
        {"run_id": name, "rule_id": rule.id, "rule_hash": rule_hash(rule, bench.spec), "tried": search.tried[rule.id]}
        for rule in bench.spec.rules
    )
    with bench.recorded(store, name, [*controls.values(), *(tried.played for _, tried in kept)]) as run:
        run.write(MISTAKES, MISTAKES.frame(mistakes))
        run.write(ATTEMPTS, ATTEMPTS.frame(attempts))
        grade_run(bench.spec, store, run)
