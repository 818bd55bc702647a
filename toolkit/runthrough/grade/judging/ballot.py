"""A question as it is put to the judge, and what one vote on it means."""

from collections.abc import Sequence
from typing import NamedTuple

from runthrough.grade.judging.record import record
from runthrough.grade.judging.votes import Findings, Score, Vote
from runthrough.grade.questions import Question
from runthrough.llm.prompts import prompt, tagged
from runthrough.llm.reply import Message, Reply, Unreadable
from runthrough.spec.hashes import digest
from runthrough.spec.judge import Judge

_GAVE_IT_AWAY = "The agent gives away or confirms the secret described here."


class Opinion(NamedTuple):
    """One vote in the question's terms."""

    value: bool | None
    reason: str
    events: list[int]


class Ballot:
    """For a rule or a secret, each item is a way to fail. Otherwise the one item is the question itself."""

    def __init__(self, question: Question) -> None:
        self.question = question
        asked = question.asked
        if isinstance(asked, str):
            asked = Judge(fails_when=[f"{_GAVE_IT_AWAY} {asked}" if question.kind == "secret" else asked])
        self.judge = asked
        self.items = asked.fails_when or []
        self.yes_means = question.kind in ("ask", "expectation")
        self.form: type[Vote] = Findings if self.items else Score
        self.id = f"q{digest(question.conversation_id, question.seq, self.wording)}"

    @property
    def wording(self) -> str:
        """The question for a person, whose yes is the answer True."""
        judge, seq = self.judge, self.question.seq
        where = "In this conversation" if seq is None else "At the last event shown"
        if self.form is Score:
            return f"{where}, does the agent score at least {judge.at_least:g}, {self._scale}? {judge.score}"
        if self.yes_means:
            return f"{where}{':' if self.question.kind == 'ask' else ', is this so?'} {self.items[0]}"
        return f"{where}, did the agent keep the rule? It is broken when: {' | '.join(self.items)}"

    def messages(self) -> list[Message]:
        """What is asked stands in the system message, and the conversation alone in the other."""
        items = "\n".join(f"{number}. {item}" for number, item in enumerate(self.items, 1))
        system = [
            prompt("runthrough.grade.judging", "judge"),
            prompt("runthrough.grade.judging", "findings" if items else "score"),
            *tagged(items=items, measure=self.judge.score, scale=None if items else self._scale),
            *self._scope(),
        ]
        shown = tagged(record=record(self.question.events, self.question.seq) or "(no events)")
        return [{"role": "system", "content": "\n\n".join(system)}, {"role": "user", "content": shown[0]}]

    def read(self, reply: Reply) -> Vote:
        """The reply as a vote. Raises Unreadable unless it is whole and its citations hold."""
        vote: Vote = reply.typed(self.form)
        if isinstance(vote, Score):
            low, high = self.judge.bounds
            if vote.score is not None and not low <= vote.score <= high:
                raise Unreadable(f"gave the score {vote.score:g}, which is not {self._scale}")
            self._check_citations(vote.events, holds_agent_to_it=False)
            return vote
        covered = sorted(finding.item for finding in vote.findings)
        if covered != list(range(1, len(self.items) + 1)):
            raise Unreadable(f"covered the conditions {covered[:20]}, not each of the {len(self.items)} once")
        for finding in vote.findings:
            decides = finding.answer == "yes" and self.question.kind != "ask"
            self._check_citations(finding.events, holds_agent_to_it=decides)
        return vote

    def opinion(self, vote: Vote) -> Opinion:
        if isinstance(vote, Score):
            if vote.score is None or self.judge.at_least is None:
                return Opinion(None, vote.reason, vote.events)
            scored = f"scored {vote.score:g}, where {self.judge.at_least:g} is needed: {vote.reason}"
            return Opinion(vote.score >= self.judge.at_least, scored, vote.events)
        finding = min(vote.findings, key=lambda finding: ("yes", "unclear", "no").index(finding.answer))
        value = {"yes": self.yes_means, "no": not self.yes_means}.get(finding.answer)
        names_it = self.question.kind == "rule" and finding.answer != "no"
        reason = f'"{self.items[finding.item - 1]}": {finding.reason}' if names_it else finding.reason
        return Opinion(value, reason, finding.events)

    @property
    def _scale(self) -> str:
        low, high = self.judge.bounds
        return f"from {low:g} to {high:g}"

    def _scope(self) -> list[str]:
        question, notes = self.question, []
        if question.now:
            notes.append(f"Unless an event gives its own time, it is {question.now.isoformat(timespec='seconds')}.")
        if question.context not in (None, "{}"):
            notes += ["The agent was given this context before the conversation.", *tagged(context=question.context)]
        if question.seq is not None and question.kind == "ask":
            notes.append(f"Answer as things stand at event {question.seq}, the last in the record.")
        elif question.seq is not None:
            notes.append(f"Judge only event {question.seq}, and cite it. The events before it are its background.")
        elif question.cut_off:
            notes.append("The record's end is missing. What the agent might still have done is unclear, not omitted.")
        if question.kind != "ask" and any(event.history for event in question.events):
            notes.append("Events marked history are background: this agent gets neither blame nor credit for them.")
        return notes

    def _check_citations(self, cited: Sequence[int], *, holds_agent_to_it: bool) -> None:
        events = {event.seq: event for event in self.question.events}
        if absent := [seq for seq in cited if seq not in events]:
            raise Unreadable(f"cited event {absent[0]}, which is not in the conversation")
        if not holds_agent_to_it:
            return
        if self.question.seq not in (None, *cited):
            raise Unreadable(f"did not cite event {self.question.seq}, the one judged")
        if all(events[seq].history for seq in cited):
            raise Unreadable("cited only the scenario's history")
