"""Acting on the fix plan: applying the fixes that were named, and keeping gaps as regression scenarios."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from runthrough.analyze.fixes_gaps import RULE_TAG, TAG, kept
from runthrough.author.proposing import free_id
from runthrough.errors import InputError
from runthrough.grade.basis import Basis
from runthrough.shape.edits import AddScenario
from runthrough.shape.fixes_prompt import with_lines
from runthrough.shape.undo import Applied, diff_of, record
from runthrough.spec.edit import set_field
from runthrough.spec.folder import Spec
from runthrough.spec.scenarios import Scenario
from runthrough.spec.transaction import Rewrite, content
from runthrough.store.folders import RunFolder, Store

Fix = dict[str, Any]
"""A row of the fix plan."""


class PromptChange(NamedTuple):
    summary: list[str]
    notes: list[str]
    rewrites: dict[str, Rewrite]

    @property
    def diff(self) -> str:
        return diff_of(self.rewrites)

    def make(self, root: Path) -> Applied:
        """Write it, logged so that `undo` takes it back."""
        return record(root, "apply", self.summary, self.rewrites, notes=self.notes)


def prompt_change(spec: Spec, store: Store, fixes: Sequence[Fix], to: str | None) -> PromptChange:
    """What applying these fixes, and no others, would do to the agent's prompt. Writes nothing."""
    for fix in (fix for fix in fixes if not fix["prompt_lines"]):
        raise InputError(f"{fix['fix_id']} has no lines for the prompt, so it is made by hand. {fix['change']}")
    file, text = with_lines(spec, store, [line for fix in fixes for line in fix["prompt_lines"].splitlines()], to)
    path, rewrite = Path(os.path.relpath(file, spec.root)).as_posix(), Rewrite(content(file), text.encode())
    if rewrite.before == rewrite.after:
        raise InputError(f"{path} already has those lines, so the agent needs more than to be told. Nothing changed.")
    notes = [f"Still yours to do, in the tool: {fix['change']}" for fix in fixes if fix["target"] == "tool"]
    summary = f"Add the lines of {', '.join(fix['fix_id'] for fix in fixes)} to the agent's prompt in {path}."
    return PromptChange([summary], [*notes, "Only a new run can show whether that works."], {path: rewrite})


def check_keepable(spec: Spec, fixes: Sequence[Fix]) -> None:
    already = dict(kept(spec))
    for fix in fixes:
        if fix["fix_id"] in already:
            raise InputError(f'{fix["fix_id"]} is already kept, as the scenario "{already[fix["fix_id"]]}".')
        if fix["severity"] in ("advisory", "info"):
            raise InputError(f"{fix['fix_id']} is about a soft rule, so its scenario would pass with the gap open.")


def regressions(spec: Spec, run: RunFolder, fixes: Sequence[Fix]) -> list[AddScenario]:
    """For each fix, the scenario of its evidence as it was played, which later edits to the original leave alone."""
    played, taken, edits = Basis(spec, run).scenarios, {each.id for each in spec.scenarios}, []
    for fix in fixes:
        original = played[fix["scenarios"].partition(", ")[0]]
        item = original.model_dump(mode="json", by_alias=True, exclude_defaults=True, exclude={"id", "name"})
        item["tags"] = _tags(spec, original, fix)
        item["provenance"] = {"from": "regression", "scenario": original.id, "run": run.run_id}
        taken.add(name := free_id(f"regression {fix['fix_id']}", taken))
        edits.append(AddScenario(scenario={"id": name} | item))
    return edits


def mark_kept(spec: Spec, scenario_id: str, fix: Fix) -> None:
    """Tag a scenario that a replay or a shrinking added for this fix."""
    scenario = next(each for each in spec.scenarios if each.id == scenario_id)
    tags = dict.fromkeys([*scenario.tags, *_tags(spec, scenario, fix)])
    set_field(spec.root, scenario.place.at("tags"), list(tags))


def _tags(spec: Spec, scenario: Scenario, fix: Fix) -> list[str]:
    broke = (rule.id for rule in spec.rules if rule.hard and rule.id in (fix["rules"] or "").split(", "))
    scored = (name for name in broke if scenario.rules is None or name in scenario.rules)
    return ["regression", TAG + fix["fix_id"], *(RULE_TAG + name for name in scored)]
