"""The chat over typed edits, and the fix plan."""

from collections.abc import Callable, Sequence
from typing import Any, overload

import polars as pl

from runthrough.errors import InputError
from runthrough.verbs.base import Verbs
lazy from runthrough.analyze import fixes, fixes_gaps
lazy from runthrough.analyze.fixes import named
lazy from runthrough.present.changes import AppliedPage
lazy from runthrough.present.chat import Answer
lazy from runthrough.present.chat_widget import ChatWidget
lazy from runthrough.present.fixes import FixPlan, Kept
lazy from runthrough.run import Run
lazy from runthrough.shape.chat import Chat
lazy from runthrough.shape.fixes import check_keepable, mark_kept, prompt_change, regressions

Names = str | int | Sequence[str | int]


class Shaping(Verbs):
    @overload
    def shape(self, request: str, *, model: str | None = None, yes: bool = False) -> Answer: ...
    @overload
    def shape(self, *, model: str | None = None, yes: bool = False) -> ChatWidget: ...
    def shape(self, request: str | None = None, *, model: str | None = None, yes: bool = False) -> Answer | ChatWidget:
        """Change the project, or ask about it, in your own words. With no request, a chat widget for a notebook.

        It asks before it spends money, uses a live tool or edits your agent. Answer with the next request, or
        beforehand with `yes`. `model` is by default that of `runthrough.yaml`.
        """
        chat = Chat(self._project, model=model, yes=yes)
        if request is not None:
            return Answer(chat.say(request))
        return ChatWidget(chat)

    def fixes(self, run: Run | str | None = None, *, only: str | None = None) -> FixPlan:
        """A run's failures by root cause, each with evidence and a proposed change. It calls no model.

        `only` narrows it by words, such as "timeouts", "critical", or the name of a rule, tool or scenario.
        """
        project = self._project
        spec = project.spec
        return FixPlan(spec, project.store, project._run(run).refreshed(spec).folder, only)

    def apply_fixes(self, fixes: Names, *, to: str | None = None, run: Run | str | None = None) -> AppliedPage:
        """Add the lines of these fixes, by id or rank, to the agent's prompt. `undo` takes them out again.

        `to` is a text file, or `FILE.py:NAME` for a string in Python. By default it is the prompt that `scan` found.
        """
        project = self._project
        change = prompt_change(project.spec, project.store, self._named_fixes(fixes, run), to)
        return AppliedPage(**vars(change.make(project.root)))

    def keep_fixes(self, fixes: Names, *, run: Run | str | None = None, shrink: bool = False) -> Kept:
        """Keep each of these gaps as a regression scenario: the one of its evidence, or a replay from production.

        With `shrink`, the agent is played again to cut that scenario down to what breaks the rule.
        """
        project, chosen = self._project, self._named_fixes(fixes, run)
        check_keepable(project.spec, chosen)
        source = project._run(run)
        if source.folder.info["origin"] == "rehearsal" and not shrink:
            project.apply(edits := regressions(project.spec, source.folder, chosen))
            return Kept([(fix["fix_id"], edit.scenario["id"]) for fix, edit in zip(chosen, edits, strict=True)])
        pairs = []
        for fix in chosen:
            name = self._played_again(fix, source, shrink)
            mark_kept(project.spec, name, fix)
            pairs.append((fix["fix_id"], name))
        return Kept(pairs)

    def _played_again(self, fix: dict[str, Any], source: Run, shrink: bool) -> str:
        """The scenario that shrinking, or a replay of production, gives for this fix."""
        project, rules = self._project, (fix["rules"] or "").split(", ")
        if shrink:
            broke = set(source.scores.filter(conversation_id=fix["conversation_id"], verdict="broken")["rule_id"])
            if not (rule := next((name for name in rules if name in broke), None)):
                raise InputError(f"{fix['fix_id']} breaks no rule, so it cannot be shrunk. Keep it without --shrink.")
            return str(project.shrink(fix["conversation_id"], run=source, rule=rule).scenario["id"])
        there = source.failures.occurrences.filter(conversation_id=fix["conversation_id"], seq=fix["seq"]).collect()
        own = there.filter(pl.col("what").is_in(rules) if fix["rules"] else pl.col("kind") != "rule")
        replayed = project.replay(own["failure_id"][0], run=source.run_id).frame.row(0, named=True)
        if not replayed["scenario_id"]:
            raise InputError(f"{fix['fix_id']} cannot be kept: {replayed['reason']}. See runthrough traces replay.")
        return str(replayed["scenario_id"])

    def _named_fixes(self, fixes: Names, run: Run | str | None) -> list[dict[str, Any]]:
        return named(self.fixes(run).frame, [fixes] if isinstance(fixes, str | int) else fixes)

    def _tables(self) -> dict[str, Callable[[], pl.DataFrame]]:
        return super()._tables() | {"fixes": lambda: self._plan_tables()[0], "gaps": lambda: self._plan_tables()[1]}

    def _plan_tables(self) -> tuple[pl.DataFrame, pl.DataFrame]:
        if not self._project.store.real_runs():
            return pl.DataFrame(schema=fixes.COLUMNS), pl.DataFrame(schema=fixes_gaps.COLUMNS)
        plan = self.fixes()
        return plan.frame, plan.gaps
