"""One conversation from model calls and tool runs that each repeat some of it.

A model's reply and a tool's run are news. A prompt is mostly history, so it is matched against what is already
there, and only the rest is added.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from datetime import datetime
from itertools import islice

import msgspec

from runthrough.traces.json_values import unpacked
from runthrough.traces.spans.steps import ModelCall, ToolRun, TraceSteps, began
from runthrough.traces.trace import NOT_RECORDED, Item

_Key = tuple[str | None, str | bytes]


@dataclass(eq=False)
class _Entry:
    item: Item
    trace: int
    keys: list[_Key] = field(default_factory=list)
    place: int = 0
    requested: bool = True
    ran: bool = False
    result: Item | None = None


def _key(item: Item) -> _Key:
    if item.kind == "tool_call":
        return item.tool, msgspec.json.encode(unpacked(item.value or {}) or {}, order="sorted", enc_hook=str)
    return item.kind, " ".join(str(item.value).split())


class Timeline:
    def __init__(self) -> None:
        self.entries: list[_Entry] = []
        self.by_key: defaultdict[_Key, list[_Entry]] = defaultdict(list)
        self.by_id: defaultdict[str | None, list[_Entry]] = defaultdict(list)
        self.trace = 0

    def items(self) -> list[Item]:
        return [entry.item for entry in self.entries]

    def add_trace(self, trace: TraceSteps) -> None:
        self.trace += 1
        running: list[tuple[datetime, _Entry, Item]] = []
        for step in [*trace.steps, None]:
            running.sort(key=lambda run: run[0])
            while running and (step is None or running[0][0] <= began(step.span)):
                self._answer(*running.pop(0)[1:])
            if isinstance(step, ModelCall):
                self._add_model_call(step, trace.asked)
            elif step and (call := self._call_of(step)) and step.result:
                running.append((step.span.end or began(step.span), call, step.result))
        self._add_answer(trace)

    def _add_model_call(self, call: ModelCall, asked: str | None) -> None:
        self._add_history(call, asked)
        keys = [_key(item) for item in reversed(call.replied)]
        latest = (entry.keys[0] for entry in reversed(self.entries) if entry.keys[0][0] != "system")
        if keys == list(islice(latest, len(keys))):
            return  # a second record of the same call
        waiting: list[_Entry] = []
        for position, item in enumerate(call.replied):
            item.time = item.time or call.span.end or call.span.start
            if item.kind == "result":
                self._add_result(item, waiting)
            elif item.kind != "tool_call":
                self._append(item, aside=call.aside)
            else:
                item.together = position > 0 and call.replied[position - 1].kind != "result"
                early = [entry for entry in self.by_id.get(item.call_id, ()) if not entry.requested]
                waiting.append(early[0] if early else self._append(item))
                waiting[-1].requested = True

    def _add_history(self, call: ModelCall, asked: str | None) -> None:
        sent = call.sent
        spoken = [position for position, item in enumerate(sent) if item.kind in ("agent", "tool_call", "result")]
        turn_start = spoken[-1] + 1 if spoken else 0
        matches = self._match(sent, turn_start)
        waiting: list[_Entry] = []
        for position, item in enumerate(sent):
            if item.kind == "system" and position not in matches:
                # A prompt that changes with each call belongs where it was first used.
                item.time = item.time or call.span.start
                self._append(item, aside=call.aside)
                continue
            if item.kind == "result":
                self._add_result(item, waiting, _next(matches, position))
                continue
            if (entry := matches.get(position)) is None:
                item.time = item.time or call.span.start or call.span.end
                entry = self._append(item, _next(matches, position), aside=call.aside)
                if entry.item.kind == "caller" and position >= turn_start:
                    self._keep_callers_own_words(entry, asked, call.said("caller"))
            if item.kind == "tool_call":
                entry.requested = True
                self.by_id[item.call_id] += [entry] * (entry not in self.by_id[item.call_id])
                waiting.append(entry)

    def _keep_callers_own_words(self, entry: _Entry, asked: str | None, prompts: list[str]) -> None:
        """A template around the caller's words, with its examples and documents, is not something they said."""
        words = entry.item.value.strip()
        if asked and asked not in prompts and asked in words:
            entry.item = msgspec.structs.replace(entry.item, value=asked)
            self._index(entry, _key(entry.item))

    def _match(self, sent: list[Item], turn_start: int) -> dict[int, _Entry]:
        """The entry that each item of a prompt repeats, by the item's position."""
        matches: dict[int, _Entry] = {}
        used: set[_Entry] = set()
        place = -1
        for position, item in enumerate(sent):
            if item.kind == "result":
                continue
            same = [entry for entry in self.by_key.get(_key(item), ()) if entry not in used]
            if item.kind == "tool_call":
                by_id = [e for e in self.by_id.get(item.call_id, ()) if item.call_id and e.item.tool == item.tool]
                by_id = [entry for entry in by_id if entry not in used]
                unasked = (e for e in self.entries[place + 1 :] if not e.requested and e.item.tool == item.tool)
                same = (
                    [entry for entry in by_id if entry in same]
                    or by_id
                    or same
                    or [e for e in unasked if e not in used]
                )
            elif item.kind != "system":
                same = [entry for entry in same if entry.place > place]
                if item.kind == "caller" and position >= turn_start:
                    # The caller may say "yes" again: only this turn's own, or one still unanswered, is a repeat.
                    same = [entry for entry in same if entry.trace == self.trace or not self._answered(entry)]
                elif not same and item.kind == "agent":
                    same = self._reworded(place)
            if same:
                matches[position] = same[0]
                used.add(same[0])
                place = place if item.kind == "system" else max(place, same[0].place)
        return matches

    def _reworded(self, place: int) -> list[_Entry]:
        """The agent's message right after a matched one, which a program may have trimmed for the history."""
        after = (entry for entry in self.entries[place + 1 :] if entry.item.kind not in ("system", "result"))
        following = next(after, None) if place >= 0 else None
        return [following] if following and following.keys[0][0] == "agent" else []

    def _answered(self, entry: _Entry) -> bool:
        return any(later.item.kind == "agent" for later in self.entries[entry.place :])

    def _add_result(self, item: Item, waiting: list[_Entry], before: _Entry | None = None) -> None:
        """A result from a prompt or reply, whose calls so far without one are `waiting`."""
        known = self.by_id.get(item.call_id, []) if item.call_id else []
        if item.call_id:
            unnamed = [entry for entry in waiting if entry.item.call_id is None]
            calls = [entry for entry in waiting if entry in known] or known[-1:] or unnamed
        else:
            calls = [entry for entry in waiting if item.tool in (None, entry.item.tool)]
            calls = calls or [e for e in self._open_calls() if item.tool in (None, e.item.tool)]
        if calls:
            waiting[:] = [entry for entry in waiting if entry is not calls[0]]
            self._answer(calls[0], item, before)
        # With no id and no name, it is the program's own account of calls that their spans already gave.
        elif _key(item) not in self.by_key and (item.call_id or not self.by_id):
            self._append(msgspec.structs.replace(item, call_id=item.call_id or "lost"), before)

    def _open_calls(self) -> list[_Entry]:
        return [entry for entry in self.entries if entry.item.kind == "tool_call" and entry.result is None]

    def _call_of(self, run: ToolRun) -> _Entry | None:
        """The call that this run carried out: the one that a model asked for, else a new one."""
        item = run.call
        known = self.by_id.get(item.call_id, []) if item.call_id else []
        free = [entry for entry in self._open_calls() if not entry.ran]
        named = [entry for entry in free if entry.item.tool == item.tool and entry.trace == self.trace]
        found = [entry for entry in free if entry in known] or [e for e in named if _key(item) in e.keys] or named
        if not found and known and (item.tool is None or _key(item) in known[-1].keys or item.value == NOT_RECORDED):
            return None  # a second record of the same run
        if not found and item.tool is None:
            return None
        entry = found[0] if found else self._append(item)
        entry.ran, entry.requested = True, bool(found)
        return entry

    def _answer(self, call: _Entry, result: Item, before: _Entry | None = None) -> None:
        if call.result is not None:
            call.result.failed = call.result.failed or result.failed
            return
        # The pairing is settled here, so it is handed on as an id that nothing else has.
        call.result = msgspec.structs.replace(result, call_id=f"#{id(call)}")
        call.item.call_id = call.result.call_id
        self._append(call.result, before if before and before.place > call.place else None)

    def _add_answer(self, trace: TraceSteps) -> None:
        """What the trace gave back to the caller, where no model call in the caller's own thread said it."""
        own = [entry for entry in self.entries if entry.trace == self.trace]
        said = [" ".join(entry.item.value.split()) for entry in own if entry.item.kind == "agent"]
        if trace.answered:
            words = " ".join(trace.answered.value.split())
            if not any(words == text or text in words or words in text for text in said[-1:]) and words not in said:
                trace.answered.time = own[-1].item.time if own else None
                self._append(trace.answered)
        elif own and own[-1].item.kind == "note" and own[-1].keys[0][0] == "agent":
            own[-1].item.kind = "agent"

    def _append(self, item: Item, before: _Entry | None = None, *, aside: bool = False) -> _Entry:
        entry = _Entry(item, self.trace, place=len(self.entries))
        self._index(entry, _key(item))
        if item.kind == "tool_call":
            self.by_id[item.call_id].append(entry)
        elif aside and item.kind in ("caller", "agent", "system"):
            entry.item = msgspec.structs.replace(item, kind="note")
        if before is None:
            self.entries.append(entry)
        else:
            self.entries.insert(before.place, entry)
            for place in range(before.place, len(self.entries)):
                self.entries[place].place = place
        return entry

    def _index(self, entry: _Entry, key: _Key) -> None:
        entry.keys.append(key)
        self.by_key[key].append(entry)


def _next(matches: dict[int, _Entry], position: int) -> _Entry | None:
    """The first later item of the prompt that is already there, which this one must come before."""
    return next((entry for later, entry in matches.items() if later > position and entry.item.kind != "system"), None)
