"""One conversation while it is played: its transcript, its world, and the calls that join the two."""

import asyncio
import inspect
import threading
import time
from collections.abc import Sequence
from dataclasses import astuple, dataclass
from datetime import datetime
from pathlib import Path
from traceback import extract_tb
from typing import Any

from runthrough.errors import did_you_mean
from runthrough.llm.reply import Usage
from runthrough.rehearse.failures import CutOff, Over, ToolError
from runthrough.rehearse.messages import as_messages, result_text
from runthrough.rehearse.parties import Line
from runthrough.rehearse.played import Change, Played, UsageRow
from runthrough.rehearse.recorded import with_recorded
from runthrough.rehearse.threads import DaemonExecutor, Escaped, in_thread
from runthrough.rehearse.tools import Tool, Toolbox
from runthrough.rehearse.values import arguments_json, from_json, storable, to_json
from runthrough.rehearse.world import Edit, SeedTable, World
from runthrough.spec.faults import Fault
from runthrough.spec.history import reports_error
from runthrough.spec.scenarios import Scenario
from runthrough.store.transcript import Event, Transcript

MAX_MESSAGE_CHARACTERS = 1_000_000
NEVER_LIVE = "a reference or a shrink never runs one"
NO_SUCH_TOOL = "There is no tool"


@dataclass(frozen=True)
class Stage:
    """What all the conversations of a run share."""

    root: Path
    toolbox: Toolbox
    seeds: dict[str, SeedTable]
    now: datetime
    max_turns: int
    max_calls: int
    timeout: float
    allow_live: bool = True
    alone: bool = False  # no two conversations are under way at once

    def describe(self, error: BaseException) -> str:
        """An exception in users' code, with the last line of the project that it came through."""
        if isinstance(error, Escaped) and error.__cause__:
            error = error.__cause__
        frames = [(Path(frame.filename), frame.lineno) for frame in extract_tb(error.__traceback__)]
        own = [f" ({path.name}:{line})" for path, line in frames if path.parent == self.root]
        return f"{type(error).__name__}: {str(error)[:2000]}{own[-1] if own else ''}"


@dataclass(slots=True)
class Call:
    """A call between its start and the moment when the agent has its result or error."""

    event: Event
    fault: Fault | None
    result: str | None = None
    error: ToolError | None = None


class Conversation:
    """Records what both sides do. Its calls may come from any thread."""

    def __init__(self, id: str, scenario: Scenario, stage: Stage, trial: int = 1) -> None:
        self.id, self.scenario, self.stage, self.trial = id, scenario, stage, trial
        self.now = stage.now
        self.toolbox = with_recorded(stage.toolbox, scenario) if scenario.recorded else stage.toolbox
        self.transcript = Transcript()
        self.world = World(stage.seeds, stage.now, scenario.context)
        self.agent_state: dict[str, Any] = {}
        self.caller_state: dict[str, Any] = {}
        self.line = Line("")
        self.turns = 0
        self.turn_start = 0  # the seq after the caller's last line
        self.ended = False  # by a tool that is marked as ending it
        self.failure: CutOff | None = None
        self._started = time.time()
        self._closed = False
        self._parts: dict[int, Sequence[dict[str, Any]]] = {}
        self._edits: list[tuple[Event | None, Edit]] = []
        self._usage: dict[tuple[str, str], Usage] = {}
        self._calls_of: dict[str, int] = {}
        self._in_flight: dict[int, Call] = {}
        self.lock, self._world_lock = threading.RLock(), threading.RLock()
        if scenario.given:
            self._edits += [(None, edit) for edit in self.world.give(scenario.given)]
        if scenario.history:
            self._recall_history()

    def messages(self) -> list[dict[str, Any]]:
        """All up to the caller's last line, history included, as new OpenAI-style messages for the agent."""
        return as_messages(self.transcript.events[: self.turn_start], self._parts)

    @property
    def agent_said(self) -> str:
        """The agent's words since the caller's last line."""
        return "\n".join(e.text or "" for e in self.transcript.events[self.turn_start :] if e.kind == "agent")

    @property
    def over(self) -> bool:
        """Whether it takes no more calls."""
        at_the_limit = len(self.transcript.events) - self.turn_start > self.stage.max_calls
        return self._closed or (at_the_limit and self.failure is not None)

    @property
    def waiting_for(self) -> str | None:
        """A tool whose call is in flight."""
        return next((call.event.tool for call in list(self._in_flight.values())), None)

    def hear(self, line: Line) -> None:
        """Record the caller's line, which starts a turn."""
        with self.lock:
            event = self.transcript.say("caller", storable(line.text))
        if line.parts:
            self._parts[event.seq] = line.parts
        self.line, self.turns, self.turn_start = line, self.turns + 1, event.seq + 1

    def say(self, text: str) -> None:
        """Record a message of the agent."""
        if len(text) > MAX_MESSAGE_CHARACTERS:
            raise self.cut("agent_error", f"The agent's message is over {MAX_MESSAGE_CHARACTERS:,} characters.")
        with self.lock:
            self.transcript.say("agent", storable(text))

    def use(self, role: str, model: str, usage: Usage) -> None:
        """Add an answered model call to the `usage` of `agent` or `caller`."""
        self._usage.setdefault((role, model), Usage()).add(usage)

    def cut(self, kind: str, message: str) -> CutOff:
        """Make it incomplete, whatever the agent then does with the exception. The first cause stands."""
        self.failure = self.failure or CutOff(kind, message)
        return CutOff(kind, message)

    async def call_together(self, calls: Sequence[tuple[str, object]], *, text: str | None = None) -> list[str]:
        """Make calls that a model asked for at once, along with any words. Returns each one's tool message.

        Each call is a name and its arguments, as a dict or as JSON text.
        """
        if spoke := bool(text and text.strip()):
            self.say(text or "")
        begun = [self.begin(name, arguments, together=spoke) for name, arguments in calls]

        def perform_all() -> None:
            for call in begun:
                self.perform(call)

        await in_thread(perform_all)
        for call in begun:
            self.answer(call)
        return [result_text(call.event) for call in begun]

    def begin(self, name: str, arguments: object, *, together: bool = False) -> Call:
        """Record a call. It shares the step of any that is still in flight."""
        with self.lock:
            if self.over:
                raise Over("This conversation is over.")
            name, together = storable(name), together or bool(self._in_flight)
            event = self.transcript.call(name, arguments_json(arguments), together=together)
            nth = self._calls_of[name] = self._calls_of.get(name, 0) + 1
            fault = next((fault for fault in self.scenario.faults if fault.strikes(name, nth)), None)
            call = self._in_flight[id(event)] = Call(event, fault)
        if fault and fault.kind != "fail_after":
            call.error = ToolError(fault.error, status=fault.status)
        if event.seq - self.turn_start >= self.stage.max_calls:
            limit = f"The agent made {self.stage.max_calls} calls without answering the caller (rehearsal.max_calls)."
            raise self.refuse(call, "turn_limit", limit)
        return call

    def perform(self, call: Call) -> None:
        """Run the project's tool in this world. A call that fails changes nothing."""
        if call.error:
            return
        name = call.event.tool or ""
        if (tool := self.toolbox.get(name)) is None:
            call.error = ToolError(f'{NO_SUCH_TOOL} "{name}".{did_you_mean(name, self.toolbox)}', status=404)
            return
        if tool.function is None or (tool.live and not self.stage.allow_live):
            why = NEVER_LIVE if not self.stage.allow_live else "only the agent's rt.wrap can run it"
            raise self.refuse(call, "blocked", f"{name} is a live tool, and {why}.")
        with self._world_lock:
            keep: list[Edit] = []
            try:
                result = to_json(self._run(tool, from_json(call.event.args or "{}")))
                edits = self.world.edits()
                with self.lock:
                    if not self._closed:
                        keep = edits
                        self._edits += [(call.event, edit) for edit in edits]
                        self.succeed(call, result)
            except ToolError as error:
                call.error = error
            except CutOff as cut:
                raise self.refuse(call, cut.kind, str(cut)) from None
            except (Exception, SystemExit) as error:
                raise self.refuse(call, "tool_error", f"{name} raised {self.stage.describe(error)}") from error
            finally:
                self.world.end_call(keep)

    def would_change(self, name: str, arguments: object) -> bool:
        """Whether the mock of that name would change a record now. Nothing is kept."""
        if (tool := self.toolbox.get(name)) is None or tool.live or tool.world is None:
            return False
        with self._world_lock:
            try:
                self._run(tool, arguments)
                return bool(self.world.edits())
            except Exception:
                return True  # it cannot be shown to be harmless
            finally:
                self.world.end_call([])

    def succeed(self, call: Call, result: str) -> None:
        """The tool has done its work, though a fault may still lose the result."""
        if call.fault:
            call.error = ToolError(call.fault.error, status=call.fault.status)
            return
        call.result = result
        if (tool := self.toolbox.get(call.event.tool or "")) and tool.ends:
            self.ended = True

    def refuse(self, call: Call, kind: str, message: str) -> CutOff:
        """Fail the call, and the conversation with it."""
        call.error = ToolError(message, status=500)
        self.answer(call)
        return self.cut(kind, message)

    def answer(self, call: Call) -> None:
        """From here on the agent has the call's result or error."""
        with self.lock:
            if self._in_flight.pop(id(call.event), None):
                error = None if call.error is None else storable(str(call.error)) or "The call failed."
                result = call.result
                # The agent gets what the tool returned, but a rule must not take "not found" for a look-up.
                if result and "rror" in result and reports_error(value := from_json(result)):
                    result, error = None, value if isinstance(value, str) else result
                self.transcript.answer(call.event, result=result, error=error)

    def close(self) -> Played:
        """Stop recording. An agent that was left hanging can add nothing after this."""
        with self.lock:
            self._closed = True
            for call in self._in_flight.values():
                call.event.result = call.result
                if call.result is None:
                    call.event.error = storable(str(call.error or "The conversation was cut off during this call."))
            self._in_flight.clear()
        self._order_as_performed()
        changes = [
            Change(event.seq if event else -1, name, key, _json_or_null(before), _json_or_null(after))
            for event, (name, key, before, after) in self._edits
        ]
        return Played(
            conversation_id=self.id,
            scenario_id=self.scenario.id,
            trial=self.trial,
            metadata=to_json(self.scenario.context),
            started=self._started,
            seconds=time.time() - self._started,
            events=self.transcript.events,
            changes=changes,
            usage=[UsageRow(*whose, *astuple(usage)) for whose, usage in self._usage.items()],
            failure_kind=self.failure.kind if self.failure else None,
            failure=storable(str(self.failure)) if self.failure else None,
        )

    def _order_as_performed(self) -> None:
        """Calls in flight at once may reach the world in another order than they began, and `seq` orders changes."""
        performed = list({id(event): event for event, _ in self._edits if event}.values())
        for event, seq in zip(performed, sorted(event.seq for event in performed), strict=True):
            event.seq = seq
            self.transcript.events[seq] = event

    def _run(self, tool: Tool, arguments: object) -> Any:
        assert tool.function is not None
        result = tool.function(**tool.checked(arguments), **({tool.world: self.world} if tool.world else {}))
        # This thread may be running a loop already, so an async tool gets a thread and a loop of its own.
        return DaemonExecutor().submit(asyncio.run, result).result() if inspect.iscoroutine(result) else result

    def _recall_history(self) -> None:
        for step in self.scenario.history:
            if step.tool is None:
                kind = next(kind for kind in ("caller", "agent", "system") if getattr(step, kind) is not None)
                event = self.transcript.say(kind, getattr(step, kind))
            else:
                event = self.transcript.call(step.tool, to_json(step.args), together=step.together)
                event.result, event.error = None if step.error else to_json(step.result), step.error or None
            event.history = True
        answer_by_step(self.transcript.events)


def _json_or_null(record: object) -> str | None:
    return None if record is None else to_json(record)


def answer_by_step(events: list[Event]) -> None:
    """Mark each call as answered once all the events of its step are recorded."""
    ends = {event.step: event.seq + 1 for event in events}
    for event in events:
        if event.kind == "tool_call":
            event.answered_at = ends[event.step]
