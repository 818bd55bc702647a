"""Which recorded conversations today's world would answer differently.

An agent meets the world only through its calls. So each conversation's calls are made again, without the agent, on
today's mocks, records and corpus. If every result and every change is the same, nothing that it could have read
has changed: not through a search, a key that was missing, or a helper of a tool. A live tool is never run.
"""

import asyncio
from collections import defaultdict
from collections.abc import Collection, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, NamedTuple

import polars as pl

from runthrough.analyze.stale import Differences
from runthrough.llm.loop import run_sync
from runthrough.progress import progress_bar
from runthrough.rehearse.conversation import NO_SUCH_TOOL, Conversation, Stage
from runthrough.rehearse.details import tool_details
from runthrough.rehearse.failures import CutOff
from runthrough.rehearse.play import CODE_TIMEOUT
from runthrough.rehearse.threads import in_thread
from runthrough.rehearse.tools import load_tools
from runthrough.rehearse.values import from_json
from runthrough.rehearse.world import seed_tables
from runthrough.spec.fixtures import with_fixture
from runthrough.spec.keys import key_label
from runthrough.store.run_tables import CHANGES, EVENTS

_NO_LIMIT = 2**62


class _Call(NamedTuple):
    tool: str
    args: str | None
    result: str | None
    error: str | None


class _Recorded(NamedTuple):
    """All that one conversation had to do with its world. Trials often share it."""

    scenario_id: str
    calls: tuple[_Call, ...]
    changes: tuple[tuple[Any, ...], ...]


def answered_otherwise(differences: Differences, conversations: dict[str, str]) -> dict[str, str]:
    """For each of these conversations that is affected, why. They are given with their scenarios."""
    alike = defaultdict(list)
    for name, recorded in _recorded(differences, conversations).items():
        alike[recorded].append(name)
    reasons = run_sync(_World(differences).compare_all(alike))
    return {name: why for recorded, why in reasons.items() for name in alike[recorded]}


def _recorded(differences: Differences, conversations: dict[str, str]) -> dict[str, _Recorded]:
    calls, changes = defaultdict(list), defaultdict(list)
    for part in differences.run.parts():
        events = part.read(EVENTS, "conversation_id", "seq", "kind", "history", *_Call._fields)
        own = events.filter(~pl.col("history").fill_null(False), kind="tool_call").sort("seq")
        for name, *call in own.select("conversation_id", *_Call._fields).iter_rows():
            calls[name].append(_Call(*call))
        for name, *change in part.read(CHANGES, "conversation_id", "records", "key", "before", "after").iter_rows():
            changes[name].append(tuple(change))
    return {name: _Recorded(of, tuple(calls[name]), tuple(changes[name])) for name, of in conversations.items()}


class _World:
    def __init__(self, differences: Differences) -> None:
        self._differences, self._toolbox = differences, load_tools(differences.spec)
        self._then, self._today = differences.details.get("tools", {}), tool_details(self._toolbox)
        self._timeout = differences.spec.config.rehearsal.timeout or CODE_TIMEOUT
        self._stages: dict[str | None, Stage] = {}

    async def compare_all(self, every: Collection[_Recorded]) -> dict[_Recorded, str]:
        found: dict[_Recorded, str] = {}
        with progress_bar("Comparing", total=len(every)) as bar:
            for recorded in every:
                try:
                    async with asyncio.timeout(self._timeout):
                        why = await in_thread(partial(self._compare, recorded))
                except TimeoutError:
                    why = "a tool that it called no longer answers"
                found |= {recorded: why} if why else {}
                bar.update()
        return found

    def _compare(self, recorded: _Recorded) -> str | None:
        scenario = self._differences.today[recorded.scenario_id].as_played
        conversation = Conversation("again", scenario, self._stage(recorded.scenario_id))
        for call in recorded.calls:
            if why := self._compare_call(conversation, call):
                return why
        changes = [(each.records, each.key, each.before, each.after) for each in conversation.close().changes]
        for records, key, *_ in sorted(set(changes) ^ set(recorded.changes), key=str):
            return f'{records} "{key_label(key)}", which it changed, would be different'
        return None

    def _compare_call(self, conversation: Conversation, call: _Call) -> str | None:
        then, today = self._then.get(call.tool), self._today.get(call.tool)
        if then and today and then["live"] != today["live"]:
            return f"{call.tool} is now {'live' if today['live'] else 'a mock'}"
        if then != today:
            return f"{call.tool} has changed"
        tool = conversation.toolbox.get(call.tool)
        if tool and tool.live:
            # One that the agent wraps runs the agent's own code. One in tools.py cannot be tried, so it is in doubt.
            return f"{call.tool} is live, and what it would answer cannot be told" if tool.function else None
        if tool is None and not (call.error or "").startswith(NO_SUCH_TOOL):
            return None
        arguments = from_json(call.args or "{}")
        again = conversation.begin(call.tool, arguments)
        with suppress(CutOff):
            conversation.perform(again)
        conversation.answer(again)
        if (again.event.result, again.event.error) == (call.result, call.error):
            return None
        return f"{call.tool}({_briefly(arguments)}) would answer differently"

    def _stage(self, scenario_id: str) -> Stage:
        differences = self._differences
        fixture = differences.lineup.versions.fixture(differences.today[scenario_id])
        if (name := fixture.id if fixture else None) not in self._stages:
            spec = with_fixture(differences.spec, fixture)
            seeds = seed_tables(spec.config, spec.seeds)
            now = spec.config.in_zone(fixture.now if fixture else differences.now)
            self._stages[name] = Stage(
                spec.root, self._toolbox, seeds, now, _NO_LIMIT, _NO_LIMIT, self._timeout, allow_live=False
            )
        return self._stages[name]


def _briefly(arguments: object) -> str:
    values: Sequence[object] = list(arguments.values()) if isinstance(arguments, dict) else [arguments]
    text = ", ".join(map(str, values))
    return text if len(text) <= 40 else f"{text[:39]}…"
