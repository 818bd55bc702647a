"""Typed edits: the one way that the product changes a project. Give them to `project.preview` and `project.apply`.

Each has a `kind`, so `Edit` also serves as the type of a model's reply, and plain dicts can stand for them.
"""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any

from pydantic import Field, TypeAdapter, ValidationError

from runthrough.errors import InputError
from runthrough.shape.edits.base import BaseEdit
from runthrough.shape.edits.rules import AddRule, ChangeRule, RemoveRule
from runthrough.shape.edits.suite import (
    AddFlow,
    AddPersona,
    AddScenario,
    ChangeFlow,
    ChangePersona,
    RemoveFlow,
    RemovePersona,
    RetireScenario,
)
from runthrough.shape.edits.tools import ChangeMock, SetMode
from runthrough.shape.edits.truth import Quote, RecordSource, SetTruth
from runthrough.shape.edits.world import AddRecord, ChangeFact, ChangeRecord, RemoveRecord

__all__ = [
    "AddFlow", "AddPersona", "AddRecord", "AddRule", "AddScenario", "ChangeFact", "ChangeFlow", "ChangeMock",
    "ChangePersona", "ChangeRecord", "ChangeRule", "Edit", "Edits", "Quote", "RecordSource", "RemoveFlow",
    "RemovePersona", "RemoveRecord", "RemoveRule", "RetireScenario", "SetMode", "SetTruth", "parse",
]  # fmt: skip

Edit = Annotated[
    AddRule
    | ChangeRule
    | RemoveRule
    | SetTruth
    | AddRecord
    | ChangeRecord
    | RemoveRecord
    | ChangeFact
    | ChangeMock
    | SetMode
    | AddFlow
    | ChangeFlow
    | RemoveFlow
    | AddPersona
    | ChangePersona
    | RemovePersona
    | AddScenario
    | RetireScenario,
    Field(discriminator="kind"),
]
Edits = BaseEdit | Mapping[str, Any] | Sequence[BaseEdit | Mapping[str, Any]]


def parse(edits: Edits) -> list[BaseEdit]:
    """One edit or several, each given as itself or as a dict with its `kind`."""
    listed = [edits] if isinstance(edits, BaseEdit | Mapping) else edits
    try:
        parsed: list[BaseEdit] = list(TypeAdapter(list[Edit]).validate_python(listed))
    except ValidationError as error:
        first = error.errors()[0]
        number, *steps = first["loc"] or (0,)
        raise InputError(f"edit {int(number) + 1} is not valid: {'.'.join(map(str, steps))} {first['msg']}.") from None
    if not parsed:
        raise InputError("there are no edits. Give at least one.")
    return parsed
