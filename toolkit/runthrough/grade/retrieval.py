"""The `retrieval` checker: the passages fetched, against those that hold the planted questions' answers."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from statistics import fmean
from typing import Any

import polars as pl

from runthrough.grade.batch import Batch
from runthrough.grade.check import Found, by_conversation, found_frame
from runthrough.grade.event_names import LOST_END, LOST_START
from runthrough.grade.fetched import Corpus, Hit
from runthrough.grade.planted import answering, never_asked
from runthrough.grade.questions import Decider
from runthrough.grade.record_expectations import Verdict
from runthrough.spec.folder import Spec
from runthrough.spec.passages import passages
from runthrough.spec.questions import PlantedQuestion
from runthrough.spec.rules import Rule
from runthrough.spec.scenarios import Scenario
from runthrough.spec.tools import declared_tools
from runthrough.store.transcript import Event

Searches = list[list[Hit]]
NO_QUESTION = "no planted question says which passages should have been fetched"
UNSEEN = "no call's result holds a passage that can be recognised, so what the agent fetched cannot be seen"


class RetrievalChecker:
    """On a conversation, the mean over its questions. On a call, that call alone, for the questions then open."""

    def __init__(self, rule: Rule, spec: Spec, scenarios: Mapping[str, Scenario] | None) -> None:
        assert rule.retrieval is not None
        if not spec.config.knowledge:
            raise rule.place.at("retrieval").error("there are no passages to fetch. Add knowledge to runthrough.yaml.")
        self.spec, self.wanted, self.scenarios = spec, rule.retrieval, scenarios
        self.search_tools = {tool.name for tool in declared_tools(spec) if tool.passages}

    @cached_property
    def corpus(self) -> Corpus:
        return Corpus(passages(self.spec))

    def check(self, batch: Batch, sites: pl.DataFrame, judge: Decider) -> pl.DataFrame:
        scenarios = self.spec.scenarios if self.scenarios is None else self.scenarios.values()
        planted = {} if batch.production else {each.id: each.questions for each in scenarios}
        found: list[Found] = []
        for conversation, seqs in by_conversation(batch, sites):
            events, questions = batch.transcript(conversation["c"]), planted.get(conversation["scenario_id"], [])
            for seq in seqs:
                if seq < len(events):
                    found.append((conversation["c"], seq, *self._on_call(events[seq], events, questions)))
                elif questions or self._searches(events):
                    found.append((conversation["c"], seq, *self._on_whole(conversation, events, questions)))
        return found_frame(found)

    def _on_call(self, call: Event, events: Sequence[Event], questions: list[PlantedQuestion]) -> Verdict:
        open_now = [each for each in questions if call.seq in (answering(each, questions, events) or ())]
        searches = self._searches([call])
        if not open_now:
            return None, NO_QUESTION
        if not searches and call.result != "[]":
            return None, UNSEEN
        return self._verdict([(each, searches) for each in open_now])

    def _on_whole(
        self, conversation: dict[str, Any], events: Sequence[Event], questions: list[PlantedQuestion]
    ) -> Verdict:
        if conversation["lost_start"] or conversation["lost_end"] or conversation["failure_kind"]:
            return None, LOST_START if conversation["lost_start"] else LOST_END
        if not questions:
            return None, NO_QUESTION
        if not (self.search_tools or self._searches(events)):
            return None, UNSEEN
        fetched = []
        for each in questions:
            if (span := answering(each, questions, events)) is None:
                return None, never_asked(each)
            # An agent need not fetch again what it already has.
            own = [] if self.wanted.measure == "recall" else self._searches(events[span.start : span.stop])
            fetched.append((each, own or self._searches(events[: span.stop])))
        return self._verdict(fetched)

    def _searches(self, events: Sequence[Event]) -> Searches:
        calls = [event for event in events if event.kind == "tool_call" and event.result and not event.error]
        results = [(call.tool, self.corpus.hits(call.result)) for call in calls]
        searching = self.search_tools | {tool for tool, hits in results if any(hit.names for hit in hits)}
        return [hits[: self.wanted.top] for tool, hits in results if tool in searching]

    def _verdict(self, fetched: list[tuple[PlantedQuestion, Searches]]) -> Verdict:
        for planted, _ in fetched:
            if not planted.passage:
                return None, f'the question "{planted.question}" names no passage'
            for name in (name for name in planted.passage if name not in self.corpus):
                return None, f'the knowledge has no passage or document "{name}"'

        def mean(holds: Callable[[str, Hit], bool]) -> float:
            return fmean(self._measure(planted.passage, searches, holds) for planted, searches in fetched)

        measure, at_least = self.wanted.measure, self.wanted.at_least
        if round(sure := mean(lambda name, hit: name in hit.names), 9) >= at_least:
            return True, None
        why = f"{measure} {sure:.3g} is not >= {at_least:g}"
        if round(mean(lambda name, hit: name in hit.names or self.corpus.partly_in(name, hit)), 9) >= at_least:
            return None, f"{why}, unless parts of passages that were fetched hold the answer"
        missed = [
            name
            for planted, searches in fetched
            for name in planted.passage
            if not any(name in hit.names for hits in searches for hit in hits)
        ]
        return False, why + (f"; never fetched: {', '.join(dict.fromkeys(missed))}" if missed else "")

    def _measure(self, wanted: list[str], searches: Searches, holds: Callable[[str, Hit], bool]) -> float:
        hits = list(dict.fromkeys(hit for each in searches for hit in each))
        if self.wanted.measure == "recall":
            return fmean(any(holds(name, hit) for hit in hits) for name in set(wanted))
        relevant = [any(holds(name, hit) for name in wanted) for hit in hits]
        if not any(relevant):
            return 0
        return fmean(relevant) if self.wanted.measure == "precision" else 1 / (relevant.index(True) + 1)
