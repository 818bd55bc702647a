"""What every typed edit is."""

from collections.abc import Iterable, Mapping
from typing import Any

from pydantic import BaseModel, ConfigDict

from runthrough.errors import InputError, did_you_mean
lazy from runthrough.shape.edits.draft import Draft


class Typed(BaseModel):
    model_config = ConfigDict(
        frozen=True, extra="forbid", coerce_numbers_to_str=True, validate_by_name=True, allow_inf_nan=False
    )

    def given(self, *but: str) -> dict[str, Any]:
        """The fields that have a value, spelt as YAML has them."""
        fields = self.model_dump(mode="json", by_alias=True, exclude={"kind", *but})
        return {name: value for name, value in fields.items() if value is not None}


class BaseEdit(Typed):
    def make(self, draft: Draft) -> str:
        """Change the draft, and say in a sentence what was done."""
        raise NotImplementedError


def named[T](name: str, things: Mapping[str, T], what: str) -> T:
    if name not in things:
        raise InputError(f'no {what} "{name}".{did_you_mean(name, things)}')
    return things[name]


def refuse_taken(name: str, names: Iterable[str], what: str) -> None:
    if name in names:
        raise InputError(f'there is already a {what} "{name}". Change that one, or choose another id.')


def some_change(fields: Mapping[str, object], what: str) -> str:
    """The names of the fields that an edit sets, of which there must be one."""
    if not fields:
        raise InputError(f"the edit names {what} and nothing to change in it.")
    return ", ".join(fields)
