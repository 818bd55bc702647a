"""Making edits in a draft, checking the result, and only then writing it to the project."""

import re
from collections.abc import Callable, Sequence

from runthrough.errors import InputError
from runthrough.shape.edits.base import BaseEdit
from runthrough.shape.edits.draft import Draft, draft_of
from runthrough.shape.undo import Applied, record
from runthrough.spec.flows import read_flows, read_personas
from runthrough.spec.folder import Spec
from runthrough.spec.transaction import edit_lock
from runthrough.verify.wiring import check_rules, check_scenarios

_CHECKS: tuple[Callable[[Spec], object], ...] = (
    lambda spec: check_rules(spec, production=False),
    check_scenarios,
    lambda spec: spec.suites,
    read_flows,
    read_personas,
)


def apply(spec: Spec, edits: Sequence[BaseEdit]) -> Applied:
    with edit_lock(spec.root), draft_of(spec) as draft:
        summary = make_all(spec, draft, edits)
        return record(spec.root, "apply", summary, draft.rewrites, edits=edits, notes=draft.notes)


def make_all(spec: Spec, draft: Draft, edits: Sequence[BaseEdit]) -> list[str]:
    """Make them in order, and say what each did. Refuses those that leave a fault which the project did not have."""
    try:
        summary = [edit.make(draft) for edit in edits]
    except UnicodeDecodeError:
        raise InputError("a file to be edited is not UTF-8 text, so nothing was changed. Save it as UTF-8.") from None
    if not draft.rewrites:
        raise InputError("the project is already so, and nothing would change.")
    for check in _CHECKS:
        if (fault := _fault(check, draft.spec)) and _unplaced(fault) != _unplaced(_fault(check, spec)):
            raise InputError(f"with the edit, {fault}")
        if fault:
            raise InputError(f"the project has a fault that keeps the edit from being checked. {fault}")
    return summary


def _fault(check: Callable[[Spec], object], spec: Spec) -> str:
    try:
        check(spec)
    except InputError as error:
        return str(error)
    return ""


def _unplaced(message: str) -> str:
    return re.sub(r":\d+", "", message)
