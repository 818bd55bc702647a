"""One judge's stored votes, and the new ones on their way to disk."""

import time
from collections.abc import Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

import msgspec

from runthrough.grade.judging.ballot import Ballot
from runthrough.grade.judging.tally import Tally
from runthrough.grade.judging.votes import Vote
from runthrough.llm.reply import Usage
from runthrough.store import judge_tables
from runthrough.store.folders import Store
from runthrough.store.judge_tables import JUDGEMENTS

_SECONDS_BETWEEN_WRITES = 5


class Ledger:
    def __init__(self, store: Store, model: str) -> None:
        self._store, self._model = store, model
        stored = judge_tables.read(store, JUDGEMENTS).filter(model=model)
        self._votes: dict[str, str] = dict(stored.select("prompt_hash", "votes").iter_rows())
        latest = stored.select("question_id", "rule_id", "prompt_hash", "why").iter_rows()
        self._latest = {(question, rule): (prompt_hash, why) for question, rule, prompt_hash, why in latest}
        self._unwritten: list[dict[str, Any]] = []
        self._written_at = time.monotonic()

    def votes(self, prompt_hash: str, ballot: Ballot) -> list[Vote]:
        stored = msgspec.json.decode(self._votes.get(prompt_hash, "[]"))
        return [msgspec.convert(vote, ballot.form) for vote in stored]

    def note(self, prompt_hash: str, ballot: Ballot, votes: Sequence[Vote], counted: Tally, usage: Usage) -> None:
        """Add a row, unless nothing was spent and the latest row says the same."""
        question, answer = ballot.question, counted.answer
        key, state = (ballot.id, question.rule_id), (prompt_hash, answer.why)
        if not usage.calls and (self._latest.get(key) == state or not votes):
            return
        self._latest[key] = state
        self._votes[prompt_hash] = msgspec.json.encode(votes).decode()
        self._unwritten.append(
            {
                **{name: getattr(question, name) for name in ("conversation_id", "rule_id", "seq", "kind")},
                **{name: getattr(counted, name) for name in ("yes", "no", "unclear", "failed", "confidence")},
                **asdict(usage),
                "question_id": ballot.id,
                "question": ballot.wording,
                "model": self._model,
                "prompt_hash": prompt_hash,
                "value": answer.value,
                "why": answer.why,
                "cited": str(counted.cited),
                "votes": self._votes[prompt_hash],
                "judged_at": datetime.now(UTC),
            }
        )
        if time.monotonic() - self._written_at > _SECONDS_BETWEEN_WRITES:
            self.write()

    def write(self) -> None:
        if self._unwritten:
            judge_tables.append(self._store, JUDGEMENTS, JUDGEMENTS.frame(self._unwritten))
        self._unwritten, self._written_at = [], time.monotonic()
