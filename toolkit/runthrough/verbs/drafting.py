"""Drafting, reviewing and auditing a suite."""

from collections.abc import Callable, Sequence
from functools import partial

import polars as pl

from runthrough.errors import InputError
from runthrough.store.draft_tables import AUDITS, DRAFTS, GENERATIONS
from runthrough.store.judge_tables import read
from runthrough.verbs.base import AnyPath, Verbs
lazy from runthrough.author.audit import audit
lazy from runthrough.author.audit.rehearsed import Rehearsed
lazy from runthrough.author.draft import draft_rules
lazy from runthrough.author.generate import generate
lazy from runthrough.author.proposing import Proposer
lazy from runthrough.author.review import decide
lazy from runthrough.author.start import add_procedure
lazy from runthrough.present.review import Review
lazy from runthrough.present.review_results import Audited, Drafted, Generated


class Drafting(Verbs):
    def draft(
        self,
        sop: AnyPath | None = None,
        *,
        model: str | None = None,
        limit: int | None = None,
        budget: float | None = None,
    ) -> Drafted:
        """Draft a rule for each sentence that has none, or for the first `limit`. With no model, only list them.

        `sop` is a document to add to the procedure first.
        """
        project = self._project
        proposer = Proposer.named(project.spec, model, budget)
        if sop:
            add_procedure(project.spec, sop)
        return Drafted(draft_rules(project.spec, project.store, proposer, limit=limit))

    def review(
        self, *, approve: str | Sequence[str] = (), reject: str | Sequence[str] = (), reason: str | None = None
    ) -> Review:
        """Approve and reject these drafts, and return those that still await review. A notebook shows buttons."""
        project = self._project
        if approve or reject:
            approved, rejected = ([ids] if isinstance(ids, str) else ids for ids in (approve, reject))
            decide(project.spec, project.store, approve=approved, reject=rejected, reason=reason)
        return Review(project.root, project.store)

    def generate(self, n: int = 10, *, model: str | None = None, budget: float | None = None) -> Generated:
        """Add up to `n` validated scenarios, aimed at the gaps. With no model, they are variants at rules' limits."""
        spec, rehearsed = self._project.spec, self._rehearsed()
        proposer, caught = Proposer.named(spec, model, budget), rehearsed.caught if rehearsed else set()
        return Generated(generate(spec, self._project.store, proposer, n=n, caught=caught))

    def audit(
        self, *, model: str | None = None, mend: bool = True, passes: int = 3, budget: float | None = None
    ) -> Audited:
        """Judge the suite, not the agent, and mend its own faults in at most `passes` passes. No Python is edited."""
        project = self._project
        proposer = Proposer.named(project.spec, model, budget)
        return Audited(audit(project.root, project.store, proposer, self._rehearsed, mend=mend, passes=passes))

    def _rehearsed(self) -> Rehearsed | None:
        """The latest rehearsal of the real agent, graded by today's rules. None where the project does not load."""
        project = self._project
        runs = project.store.real_rehearsals()
        if not (runs := [run for run in runs if run.info["agent"] not in ("noop", "reference")]):
            return None
        try:
            run = project.run(runs[-1].run_id)
            return Rehearsed.of(project.spec, project.store, run.folder, run.coverage().frame)
        except InputError:
            return None

    def _tables(self) -> dict[str, Callable[[], pl.DataFrame]]:
        own = {table.name: partial(read, self._project.store, table) for table in (DRAFTS, GENERATIONS, AUDITS)}
        return super()._tables() | own
