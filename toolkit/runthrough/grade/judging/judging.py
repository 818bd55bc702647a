"""Answering grading's questions, and paying only for votes that are not stored."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from runthrough.grade.judging.ballot import Ballot
from runthrough.grade.judging.ledger import Ledger
from runthrough.grade.judging.private import Privacy
from runthrough.grade.judging.tally import tally
from runthrough.grade.judging.votes import SCHEMAS
from runthrough.grade.questions import Answer, Question
from runthrough.llm.door import Door
from runthrough.llm.errors import CallFailed
from runthrough.llm.loop import run_sync
from runthrough.llm.names import model_name
from runthrough.llm.reply import Message, Unreadable, Usage
from runthrough.progress import progress_bar
from runthrough.spec.folder import Spec
from runthrough.spec.hashes import digest
from runthrough.store.folders import Store

_NO_JUDGE = "no judge was named: give --judge MODEL"
_NOT_ASKED = "the judge has not been asked yet: regrade the run"


class Judging:
    """With `pay` false only stored votes are used, and nothing is sent or written."""

    def __init__(self, spec: Spec, store: Store, model: str | None, door: Door | None = None, pay: bool = True) -> None:
        self._spec, self._store, self._pay = spec, store, pay
        self._model = model_name(model or "")
        self._door = door or Door(spec.config.models)

    def decide(self, questions: Sequence[Question]) -> list[Answer]:
        """An answer for each question. Raises InputError for a missing or wrong key, or a wrong model name."""
        if not (self._model and questions):
            return [Answer(None, _NO_JUDGE)] * len(questions)
        ballots = [Ballot(question) for question in questions]
        params = self._door.settings(self._model).params
        hashes = [digest(self._model, params, ballot.messages()) for ballot in ballots]
        alike: dict[str, list[Ballot]] = defaultdict(list)
        for ballot, prompt_hash in zip(ballots, hashes, strict=True):
            alike[prompt_hash].append(ballot)
        problems: dict[str, str] = {}
        try:
            if self._pay and (short := {key: same for key, same in alike.items() if self._lacking(key, same)}):
                self._door.preflight(self._model)
                run_sync(self._collect(short, problems))
            return [self._answer(*each, problems) for each in zip(ballots, hashes, strict=True)]
        finally:
            self._ledger.write()

    @cached_property
    def _ledger(self) -> Ledger:
        return Ledger(self._store, self._model)

    def _lacking(self, prompt_hash: str, ballots: list[Ballot]) -> int:
        wanted = max(ballot.judge.votes for ballot in ballots)
        return max(0, wanted - len(self._ledger.votes(prompt_hash, ballots[0])))

    def _answer(self, ballot: Ballot, prompt_hash: str, problems: dict[str, str]) -> Answer:
        votes = self._ledger.votes(prompt_hash, ballot)
        counted = tally(ballot, votes, problems.get(prompt_hash, _NOT_ASKED))
        if self._pay:
            self._ledger.note(prompt_hash, ballot, votes, counted, Usage())
        return counted.answer

    async def _collect(self, short: dict[str, list[Ballot]], problems: dict[str, str]) -> None:
        waiting = iter(short.items())
        questions = (ballots[0].question for ballots in short.values())
        privacy = Privacy(self._spec, self._store, {each.conversation_id for each in questions if each.production})

        async def work() -> None:
            for prompt_hash, ballots in waiting:
                messages = Ballot(privacy.masked(ballots[0].question)).messages()
                if problem := await self._vote(prompt_hash, ballots, messages):
                    problems[prompt_hash] = problem
                bar.update()

        with progress_bar("Judging", total=len(short), unit=" questions") as bar:
            try:
                async with self._door, asyncio.TaskGroup() as workers:
                    for _ in range(self._spec.config.rehearsal.concurrency):
                        workers.create_task(work())
            except ExceptionGroup as errors:
                raise errors.exceptions[0] from None

    async def _vote(self, prompt_hash: str, ballots: list[Ballot], messages: list[Message]) -> str | None:
        """Ask for the lacking votes, in turn so that the provider can cache the prompt. Returns why one was lost."""
        ballot, usage, problem = ballots[0], Usage(), None
        votes = self._ledger.votes(prompt_hash, ballot)
        try:
            for _ in range(self._lacking(prompt_hash, ballots)):
                reply = await self._door.chat(self._model, messages, schema=SCHEMAS[ballot.form])
                usage.add(reply.usage)
                try:
                    votes.append(ballot.read(reply))
                except Unreadable as error:
                    problem = f"the judge's reply {error}"
        except CallFailed as error:
            problem = f"the judge gave no reply: {error}"
        finally:  # on Ctrl-C too, so that no vote is paid for twice
            self._ledger.note(prompt_hash, ballot, votes, tally(ballot, votes, problem or _NOT_ASKED), usage)
        return problem
