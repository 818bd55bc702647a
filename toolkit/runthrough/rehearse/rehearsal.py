"""Playing many conversations at once, and keeping each as it ends."""

import asyncio
import secrets
import time
from collections.abc import Callable, Coroutine, Iterable
from contextlib import AbstractAsyncContextManager, AsyncExitStack, closing
from dataclasses import replace
from datetime import datetime
from typing import Any, Protocol

from runthrough.errors import InputError
from runthrough.llm.door import Door
from runthrough.llm.loop import run_sync
from runthrough.progress import notice, progress_bar
from runthrough.rehearse.access import access_of, lacking
from runthrough.rehearse.cast import KINDS, agent_hash, agent_name, is_model, make_agent, make_caller
from runthrough.rehearse.conversation import Conversation, Stage
from runthrough.rehearse.journal import Journal, fold
from runthrough.rehearse.lineup import Lineup
from runthrough.rehearse.options import RunOptions, current_hashes
from runthrough.rehearse.parties import Caller
from runthrough.rehearse.play import CODE_TIMEOUT, MODEL_TIMEOUT, play
from runthrough.rehearse.playable import check_playable
from runthrough.rehearse.played import Played
from runthrough.rehearse.redaction import Secrets
from runthrough.rehearse.reference import Reference
from runthrough.rehearse.resume import Slot
from runthrough.rehearse.tools import load_tools
from runthrough.rehearse.world import seed_tables
from runthrough.rehearse.wrap import open_turns, rehearsing
from runthrough.spec.fixtures import with_fixture
from runthrough.spec.folder import Spec
from runthrough.store.folders import RunFolder


class Players(Protocol):
    """Other processes that play a rehearsal's conversations, and hand each to `keep` once."""

    def check(self, rehearsal: Rehearsal) -> None: ...
    async def play(
        self, rehearsal: Rehearsal, run: RunFolder, queue: Iterable[tuple[str, Slot]], keep: Callable[[Played], None]
    ) -> None: ...


class Rehearsal:
    """All that is needed to play some scenarios. Making one refuses what it can, and writes nothing."""

    def __init__(self, spec: Spec, options: RunOptions, lineup: Lineup, now: datetime, door: Door) -> None:
        if not (typed := (options.agent or "").strip()):
            raise InputError(f"name the agent with --agent, or as agent in runthrough.yaml. {KINDS}")
        assert options.max_turns and options.max_calls and options.concurrency
        self.name, self.door, self.concurrency = agent_name(typed), door, options.concurrency
        scenarios = [version.as_played for version in lineup.played]
        self.fixtures = {version.id: lineup.versions.fixture(version) for version in lineup.played}
        self.scenarios = {scenario.id: scenario for scenario in scenarios}
        self.toolbox = load_tools(spec)
        for scenario in scenarios:
            check_playable(with_fixture(spec, self.fixtures[scenario.id]), scenario, self.toolbox)
        hashes = current_hashes(spec)
        self.agent = make_agent(
            spec, typed, scenarios, door, without_policy=options.without_policy, without_rule=options.without_rule
        )
        self.caller: Caller = (
            self.agent if isinstance(self.agent, Reference) else make_caller(spec, options.caller, scenarios, door)
        )
        self.hashes = {"agent": agent_hash(self.agent, options.agent_version), "caller": self.caller.hash, **hashes}
        self.stage = Stage(
            *(spec.root, self.toolbox, seed_tables(spec.config, spec.seeds), spec.config.in_zone(now)),
            *(options.max_turns, options.max_calls),
            timeout=options.timeout or (MODEL_TIMEOUT if is_model(typed) else CODE_TIMEOUT),
            allow_live=options.live and typed != "reference",
            alone=self.concurrency == 1,
        )
        self._frozen_worlds = {
            fixture.id: (
                seed_tables(with_fixture(spec, fixture).config, fixture.seeds),
                spec.config.in_zone(fixture.now),
            )
            for fixture in self.fixtures.values()
            if fixture
        }
        access = access_of(spec, self.toolbox, self.name)
        self._lacking = {scenario.id: lacking(scenario, access) for scenario in scenarios}
        self._uses_models = is_model(typed) or bool(options.caller)
        self._secrets = Secrets(spec.config, typed)
        self._finished = self._incomplete = 0

    def play(self, run: RunFolder, slots: list[Slot], players: Players | None = None) -> None:
        """Play them into a run that this process holds. On Ctrl-C those under way are kept as `cancelled`."""
        try:
            with (
                rehearsing(),
                closing(Journal(run)) as self._journal,
                progress_bar(self.name, total=len(slots)) as self._bar,
            ):
                self._bar.miniters = 0  # or tqdm learns to skip the updates that count nothing
                self._bar.dynamic_miniters = False
                run_sync(self._play_all(run, slots, players))
        except KeyboardInterrupt:
            notice(
                f"Stopped after {self._finished:,} of {len(slots):,} conversations, which are kept. "
                f'Play the rest with: runthrough run --resume "{run.run_id}"'
            )
        finally:
            fold(run)

    async def _play_all(self, run: RunFolder, slots: list[Slot], players: Players | None) -> None:
        # Random, so that an agent's server never meets an id twice, and cannot tell the scenario from it.
        prefix, digits = secrets.token_hex(6), len(str(len(slots)))
        queue = ((f"{prefix}-{number:0{digits}}", slot) for number, slot in enumerate(slots, 1))

        async def work() -> None:
            for conversation_id, slot in queue:
                await self.play_one(conversation_id, slot, self._keep)
                if not self._finished % 16:
                    await asyncio.sleep(0)  # `noop` never waits, and Ctrl-C must get a word in

        ticking = asyncio.create_task(self._tick())
        try:
            if players:
                await players.play(self, run, queue, self._keep)
            else:
                await self.together(work, min(self.concurrency, len(slots)))
        finally:
            ticking.cancel()

    async def together(self, work: Callable[[], Coroutine[Any, Any, None]], count: int) -> None:
        """Do the work that many times at once, with the door and the agent open."""
        async with AsyncExitStack() as stack:
            for party in self.door, self.agent:
                if isinstance(party, AbstractAsyncContextManager):
                    await stack.enter_async_context(party)
            try:
                async with asyncio.TaskGroup() as group:
                    for _ in range(count):
                        group.create_task(work())
            except ExceptionGroup as errors:
                raise errors.exceptions[0] from None

    async def _tick(self) -> None:
        """Keep the bar's cost and clock moving while no conversation ends. Waking also lets a signal be seen."""
        while True:
            await asyncio.sleep(0.5)
            cost = "cost unknown" if self.door.cost is None else f"${self.door.cost:,.2f}"
            self._bar.set_postfix_str(f"{self._incomplete} incomplete{f', {cost}' * self._uses_models}", refresh=False)
            self._bar.update(0)

    async def play_one(
        self,
        conversation_id: str,
        slot: Slot,
        keep: Callable[[Played], None],
        new: Callable[..., Conversation] = Conversation,
    ) -> None:
        """Play it and hand it to `keep`, even if it is cancelled."""
        began = time.perf_counter()
        conversation = self._set_up(conversation_id, slot, new)
        setup_seconds = time.perf_counter() - began
        try:
            await play(conversation, self.agent, self.caller)
        except BaseException:
            conversation.cut("cancelled", "The run was stopped.")
            raise
        finally:
            keep(self._finish(conversation.close(), slot, setup_seconds))

    def _set_up(self, conversation_id: str, slot: Slot, new: Callable[..., Conversation]) -> Conversation:
        stage = self.stage
        if fixture := self.fixtures[slot.scenario_id]:
            seeds, now = self._frozen_worlds[fixture.id]
            stage = replace(stage, seeds=seeds, now=now)
        conversation = new(conversation_id, self.scenarios[slot.scenario_id], stage, slot.trial)
        if names := self._lacking[slot.scenario_id]:
            conversation.cut(
                "blocked",
                f"It requires {', '.join(names)}, which {self.name} lacks. "
                "Add such a tool, or list it for the agent under rehearsal.access in runthrough.yaml.",
            )
        return conversation

    def _finish(self, played: Played, slot: Slot, setup_seconds: float) -> Played:
        played.replaces, played.setup_seconds = slot.replaces, setup_seconds
        played.set_up = not self._lacking[slot.scenario_id]
        self._secrets.remove_from(played)
        if played.failure and self.stage.alone and open_turns:
            # An agent was left running, and its threads must not pass for another's.
            self.stage = replace(self.stage, alone=False)
        return played

    def _keep(self, played: Played) -> None:
        self._finished += played.failure_kind != "cancelled"
        self._incomplete += bool(played.failure)
        self._journal.add(played)
        self._bar.update()
