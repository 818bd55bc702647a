"""Conversations as a reader sees them: masked if they are from production, and cut down around one step."""

import json
import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import polars as pl

from runthrough.errors import InputError
from runthrough.present.display import render, without_folders
from runthrough.spec.folder import Spec
from runthrough.store.folders import Lookup, RunFolder, Store
from runthrough.store.run_tables import CONVERSATIONS, EVENTS
from runthrough.store.views import query
from runthrough.traces.privacy import Masker


@dataclass(frozen=True)
class Room:
    """How much is shown: all of a conversation of up to `whole` steps, else those `before` and `after` one."""

    whole: int
    before: int
    after: int
    message: int
    result: int


BRIEF = Room(whole=6, before=2, after=0, message=360, result=260)
# A rule on the whole conversation may turn on any step of it.
WIDE = Room(whole=12, before=7, after=0, message=420, result=140)
FULL = Room(whole=400, before=200, after=200, message=5000, result=1500)


@dataclass(frozen=True)
class Step:
    """`skipped` steps are left out before it. `text` is a message's words or a call's arguments."""

    seq: int
    kind: str
    text: str
    tool: str | None
    result: str | None
    error: str | None
    deciding: bool
    skipped: int


@dataclass(frozen=True)
class Excerpt:
    """`about` is its row of `conversations`. `skipped` steps are left out at the end."""

    about: dict[str, Any]
    steps: list[Step]
    skipped: int
    why: str | None


class Conversations:
    """Some conversations of some runs, read together."""

    def __init__(self, spec: Spec, runs: Sequence[RunFolder], ids: Collection[str], *, mask: bool = True) -> None:
        self._spec, runs = spec, list({run.run_id: run for run in runs}.values())
        self._private = {run.run_id for run in runs if mask and run.info["origin"] == "production"}
        self._learned: dict[str, Masker] = {}
        self.lookup = Lookup(runs, ids)
        self._events = self.lookup.rows(EVENTS).sort("seq").partition_by("conversation_id", as_dict=True)
        self._about = {row["conversation_id"]: row for row in self.lookup.rows(CONVERSATIONS).iter_rows(named=True)}

    @cached_property
    def _masker(self) -> Masker:
        return Masker.of(self._spec)

    def about(self, conversation_id: str) -> dict[str, Any]:
        """Its row of `conversations`, not masked."""
        return self._about[conversation_id]

    def masking(self, conversation_id: str) -> Callable[[str], str]:
        """What any text about the conversation goes through before it is shown."""
        return self._masker_of(conversation_id).text if self.about(conversation_id)["run_id"] in self._private else str

    def _masker_of(self, conversation_id: str) -> Masker:
        if conversation_id not in self._learned:
            events, about = self._events.get((conversation_id,), EVENTS.frame()), self.about(conversation_id)
            self._learned[conversation_id] = self._masker.fresh().learn_events(events, about["metadata"])
        return self._learned[conversation_id]

    def excerpt(
        self, conversation_id: str, seq: int | None, why: str | None, room: Room, sources: Collection[str] = ()
    ) -> Excerpt:
        """The opening, the steps around `seq` (or the last), and the calls of `sources` that bear on that step."""
        about = dict(self._about[conversation_id])
        every = self._events.get((conversation_id,), EVENTS.frame())
        events = every.filter(~pl.col("kind").is_in(["system", "note"]) | pl.col("seq").eq_missing(seq))
        shown = _around(events.with_row_index("place"), seq, room, sources)
        if about["run_id"] in self._private:
            # Masking comes before shortening, which could cut a value so that it is no longer recognised.
            masker = self._masker_of(conversation_id)
            shown, why = masker.events(shown), why and masker.text(why)
            about["external_id"] = about["external_id"] and masker.text(about["external_id"])
        steps, done = [], 0
        for event in shown.iter_rows(named=True):
            steps.append(_step(event, event["seq"] == seq, event["place"] - done, why or "", room))
            done = event["place"] + 1
        about = {name: value for name, value in about.items() if name not in ("metadata", "source")}
        return Excerpt(about, steps, events.height - done, why and shortened(why, 600))


@dataclass(frozen=True)
class ConversationView:
    """One conversation in a notebook. `findings` are the verdicts and texts of what it did not keep."""

    excerpt: Excerpt
    findings: list[tuple[str, str]]

    def _repr_html_(self) -> str:
        return render("conversation", excerpt=self.excerpt, findings=self.findings)._repr_html_()

    def __repr__(self) -> str:
        return "\n".join(
            f"{'>' if step.deciding else ' '} {step.tool or step.kind}: {step.text}"
            + (f" -> {answer}" if (answer := step.error or step.result) else "")
            for step in self.excerpt.steps
        )


_FINDINGS = """
select coalesce(text, 'Expected outcome: ' || why) as text, verdict, seq, why
from scores left join rules using (rule_id) where conversation_id = ? and verdict != 'kept'
order by verdict, hard is false, seq nulls last, position
"""


def view_conversation(spec: Spec, store: Store, run: RunFolder, conversation_id: str) -> ConversationView:
    known = "select conversation_id from conversations where ? in (conversation_id, external_id)"
    if not (ids := query(store, known, [conversation_id], runs=[run])["conversation_id"].to_list()):
        raise InputError(f'the run "{run.run_id}" has no conversation "{conversation_id}". See run.conversations.')
    findings = query(store, _FINDINGS, ids[:1], runs=[run]).to_dicts()
    first = findings[0] if findings else {}
    excerpt = Conversations(spec, [run], ids).excerpt(ids[0], first.get("seq"), first.get("why"), FULL)
    return ConversationView(excerpt, [(each["verdict"], each["text"]) for each in findings])


def shortened(text: str, most: int, *, around: int = 0) -> str:
    if len(text) <= most + 40:
        return text
    start = max(0, min(around - most // 2, len(text) - most))
    return f"{'… ' if start else ''}{text[start : start + most].strip()} … [shortened from {len(text):,} characters]"


def _around(events: pl.DataFrame, seq: int | None, room: Room, sources: Collection[str]) -> pl.DataFrame:
    if events.height <= room.whole:
        return events
    place, caller = pl.col("place").cast(pl.Int64), pl.col("kind") == "caller"
    centre = events.height - 1 if seq is None else events.filter(pl.col("seq") < seq).height
    asked = (place == place.filter(caller).min()) | (place == place.filter(caller & (place < centre)).max())
    near = place.is_between(centre - room.before, centre + room.after)
    near |= (place == centre + 1) & (pl.col("kind") == "agent")  # what the agent then told the caller
    return events.filter(asked | near | place.is_in(_looked_up(events, centre, sources)))


def _looked_up(events: pl.DataFrame, centre: int, sources: Collection[str]) -> list[int]:
    """The places of the two latest calls of `sources`, if the step is a call then of those about the same thing."""
    earlier = events.head(centre).filter(pl.col("tool").is_in(list(sources)))
    for args in events.slice(centre, 1)["args"].drop_nulls():
        earlier = earlier.filter(pl.col("args").str.contains_any(re.findall(r'"[^"]+": ?"[^"]+"', args)))
    return earlier["place"].tail(2).to_list()


def _step(event: dict[str, Any], deciding: bool, skipped: int, why: str, room: Room) -> Step:
    text = event["text"] or in_words(event["args"]) or ""
    most = room.message if event["text"] else room.result
    if deciding:
        clues = [*re.findall(r'"([^"]+)"', why), *why.split()[-1:]]
        spot = next((at for clue in clues if (at := text.find(clue)) >= 0), 0)
        text = shortened(text, max(most, 900), around=spot)
    else:
        text = shortened(text, most)
    result, error = in_words(event["result"]), event["error"] and without_folders(event["error"])
    result, error = (each and shortened(each, room.result) for each in (result, error))
    return Step(event["seq"], event["kind"], text, event["tool"], result, error, deciding, skipped)


def in_words(document: str | None) -> str | None:
    """JSON without its punctuation. Numbers stay as they were written."""
    try:
        return document and _words(json.loads(document, parse_float=str, parse_int=str))
    except ValueError, RecursionError:
        return document


def _words(value: object, *, inner: bool = False) -> str:
    match value:
        case dict() | list() if not value:
            return "none"
        case dict():
            fields = ", ".join(f"{name}: {_words(each, inner=True)}" for name, each in value.items())
            return f"({fields})" if inner else fields
        case list():
            items = ", ".join(_words(each, inner=True) for each in value)
            return f"[{items}]" if inner else items
        case bool():
            return "yes" if value else "no"
    return "none" if value is None else str(value)
