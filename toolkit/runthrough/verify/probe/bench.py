"""Playing mistakes for real in the mock world, and grading many at once."""

import asyncio
import json
import secrets
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import partial
from itertools import count, zip_longest

import msgspec
import polars as pl

from runthrough.grade.runs import grade_run
from runthrough.llm.loop import run_sync
from runthrough.progress import progress_bar
from runthrough.rehearse.conversation import Call, Conversation, Stage
from runthrough.rehearse.failures import CutOff
from runthrough.rehearse.journal import Journal, fold
from runthrough.rehearse.parties import Line
from runthrough.rehearse.play import CODE_TIMEOUT
from runthrough.rehearse.played import Played
from runthrough.rehearse.threads import in_thread
from runthrough.rehearse.world import seed_tables
from runthrough.spec.folder import Spec
from runthrough.spec.scenarios import Scenario
from runthrough.store.folders import RunFolder, Store
from runthrough.store.grade_tables import CHECKS, RESULTS, SCORES
from runthrough.store.run_tables import FIXTURES, PLAN, RECORDS, RUNS
from runthrough.verify.probe.mistake import Mistake, Step, with_value
from runthrough.verify.probe.values import Stock

AGENT = "probe"


@dataclass(frozen=True)
class Tried:
    """A mistake as it was played and graded. `verdicts` are by rule, and `sites` are each rule's kept steps."""

    mistake: Mistake
    played: Played
    outcome: str
    verdicts: Mapping[str, str]
    sites: Mapping[str, list[int]]


class Bench:
    """`pattern` is a run of today's scenarios in the scratch `store`. Each batch is described as that one is."""

    def __init__(self, stock: Stock, store: Store, pattern: RunFolder) -> None:
        self.stock, self.spec, self.store, self.pattern = stock, stock.spec, store, pattern
        self._stages: dict[Spec, Stage] = {}
        prefix = secrets.token_hex(6)
        self._ids = (f"{prefix}-{number:06}" for number in count(1))

    def attempt(self, mistakes: Sequence[Mistake]) -> list[Tried]:
        """Play each, and grade them all in one go, with no judge."""
        if not mistakes:
            return []
        conversations = run_sync(self._play(mistakes))
        with self.recorded(self.store, f"batch {next(self._ids)}", conversations) as run:
            grade_run(self.spec, self.store, run)
            outcomes = dict(run.read(RESULTS, "conversation_id", "outcome").iter_rows())
            scores, checks = run.read(SCORES).filter(kind="rule"), run.read(CHECKS).filter(verdict="kept")
        verdicts: dict[str, dict[str, str]] = defaultdict(dict)
        for id, rule, verdict in scores.select("conversation_id", "rule_id", "verdict").iter_rows():
            verdicts[id][rule] = verdict
        sites: dict[str, dict[str, list[int]]] = defaultdict(dict)
        for id, rule, seqs in checks.group_by("conversation_id", "rule_id").agg(pl.col("seq").sort()).iter_rows():
            sites[id][rule] = seqs
        return [
            Tried(mistake, played, outcomes[id := played.conversation_id], verdicts[id], sites[id])
            for mistake, played in zip(mistakes, conversations, strict=True)
        ]

    @contextmanager
    def recorded(self, store: Store, name: str, conversations: Sequence[Played]) -> Iterator[RunFolder]:
        """A new careless run in which each conversation is a trial of its scenario, to add to until the block ends."""
        trials: Counter[str] = Counter()
        numbered = []
        for played in conversations:
            trials[played.scenario_id] += 1
            numbered.append(msgspec.structs.replace(played, trial=trials[played.scenario_id]))
        slots = pl.DataFrame([(p.scenario_id, p.trial) for p in numbered], ["scenario_id", "trial"], orient="row")
        plan = slots.join(self.pattern.read(PLAN).drop("trial"), on="scenario_id", maintain_order="left")
        settings = json.loads(self.pattern.info["settings"])
        settings["options"]["agent"] = AGENT
        about = {"run_id": name, "agent": AGENT, "careless": True, "judge": None, "settings": json.dumps(settings)}
        with store.new_run(name) as run:
            run.write(RUNS, RUNS.frame([self.pattern.info | about]))
            run.write(PLAN, plan.with_columns(run_id=pl.lit(name), scenario=pl.when(trial=1).then("scenario")))
            for table in filter(self.pattern.files, (RECORDS, FIXTURES)):
                run.write(table, self.pattern.read(table).with_columns(run_id=pl.lit(name)))
            with closing(Journal(run)) as journal:
                for played in numbered:
                    journal.add(played)
            fold(run)
            yield run

    async def _play(self, mistakes: Sequence[Mistake]) -> list[Played]:
        played = []
        with progress_bar("Injecting mistakes", total=len(mistakes)) as bar:
            for mistake in mistakes:
                conversation = Conversation(
                    next(self._ids), self._scenario(mistake), self._stage(mistake.original.spec)
                )
                try:
                    async with asyncio.timeout(conversation.stage.timeout):
                        await in_thread(partial(_act, conversation, mistake.played_steps()))
                except TimeoutError:
                    conversation.cut("timeout", f"{conversation.waiting_for} did not answer (rehearsal.timeout).")
                except CutOff as failure:
                    conversation.cut(failure.kind, str(failure))
                played.append(conversation.close())
                bar.update()
        return played

    def _stage(self, spec: Spec) -> Stage:
        if spec not in self._stages:
            config, limits = spec.config, spec.config.rehearsal
            now = config.in_zone(config.now or self.pattern.info["now"])
            self._stages[spec] = Stage(
                *(spec.root, self.stock.toolbox, seed_tables(config, spec.seeds), now),
                *(limits.max_turns, limits.max_calls, limits.timeout or CODE_TIMEOUT),
                allow_live=False,
            )
        return self._stages[spec]

    def _scenario(self, mistake: Mistake) -> Scenario:
        scenario = mistake.original.scenario
        if not (mistake.records or mistake.context):
            return scenario
        context, given, records = scenario.context, dict(scenario.given), {}  # type: ignore[var-annotated]
        for path, value in mistake.context.items():
            context = with_value(context, path, value)
        for (table, key, path), value in mistake.records.items():
            record = records.get((table, key)) or self.stock.records(table, mistake.original)[key]
            records[table, key] = with_value(record, path, value)
        for (table, _), record in records.items():
            given[table] = [*given.get(table, ()), record]
        return scenario.model_copy(update={"context": context, "given": given})


def _act(conversation: Conversation, steps: Sequence[Step]) -> None:
    """Both sides follow the steps, whatever the tools answer."""
    calls: list[tuple[Call, Step]] = []
    for before, step, after in zip_longest([None, *steps[:-1]], steps, steps[1:]):
        if step.kind == "caller":
            if conversation.ended:
                return
            conversation.hear(Line(step.text))
        elif step.kind == "agent":
            conversation.say(step.text)
        else:
            calls.append((conversation.begin(step.tool, step.args, together=_together(step, before)), step))
            if not (_together(step, after) and after.tool):
                for call, made in calls:
                    _perform(conversation, call, made)
                for call, _ in calls:
                    conversation.answer(call)
                calls = []


def _perform(conversation: Conversation, call: Call, step: Step) -> None:
    """A tool that has no mock is never run. It answers as it did in the original, if it did."""
    tool = conversation.toolbox.get(step.tool)
    if step.result and not call.error and (tool is None or tool.live):
        conversation.succeed(call, step.result)
    else:
        conversation.perform(call)


def _together(step: Step, other: Step | None) -> bool:
    return other is not None and step.group is not None and step.group == other.group
