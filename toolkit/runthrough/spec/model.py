"""The base of everything that people write, and its errors by file and line."""

from collections.abc import Iterable
from typing import Annotated, Any, Self, TypeVar

from pydantic import BaseModel, BeforeValidator, ConfigDict, PrivateAttr, ValidationError, model_validator
from pydantic_core import ErrorDetails, PydanticCustomError

from runthrough.errors import did_you_mean
from runthrough.spec.yaml import Place

T = TypeVar("T")

OneOrMore = Annotated[list[T], BeforeValidator(lambda value: value if isinstance(value, list) else [value])]
Sql = Annotated[str, BeforeValidator(lambda value: str(value).lower() if isinstance(value, bool) else value)]


def invalid(message: str, *, key: str | None = None) -> PydanticCustomError:
    """An error for a validator to raise. `key` points it at that key's line."""
    return PydanticCustomError("spec", "{message}", {"message": message, "key": key})


class Model(BaseModel):
    """Frozen, and strict about its keys. A key left empty counts as not given."""

    model_config = ConfigDict(frozen=True, extra="forbid", coerce_numbers_to_str=True, defer_build=True)
    _place: Place = PrivateAttr(default_factory=lambda: Place("<python>"))

    @property
    def place(self) -> Place:
        """Where this was written. Set on what `parse` returned, not on the models inside it."""
        return self._place

    @classmethod
    def parse(cls, value: object, place: Place) -> Self:
        try:
            model = cls.model_validate(value)
        except ValidationError as error:
            raise _explain(error.errors(), value, place) from None
        model._place = place
        return model

    @classmethod
    def from_shorthand(cls, value: Any) -> Any:
        """The keys and values that a shorter spelling stands for. Models that have one override this."""
        return value

    @model_validator(mode="before")
    @classmethod
    def _known_keys(cls, value: Any) -> Any:
        value = cls.from_shorthand(value)
        if not isinstance(value, dict):
            return value
        keys = [field.alias or name for name, field in cls.model_fields.items()]
        for key, given in value.items():
            if key not in keys:
                cut = " If it is part of a sentence, put quotes around that." if given is None and " " in key else ""
                raise invalid(f'unknown key "{key}".{cut or did_you_mean(key, keys)}', key=key)
        return {key: given for key, given in value.items() if given is not None}

    def exactly_one(self, *keys: str, what: str) -> None:
        """Refuse unless just one of these fields is given."""
        given = [key for key in keys if getattr(self, key) is not None]
        if len(given) != 1:
            found = f"it has {' and '.join(given)}" if given else "it has none"
            raise invalid(f"{what} needs exactly one of {', '.join(keys)}; {found}.")


def refuse_repeats(named: Iterable[tuple[str, Place]], *, what: str) -> None:
    seen: dict[str, Place] = {}
    for name, place in named:
        if name in seen:
            raise place.error(f'the {what} "{name}" is repeated from {seen[name]}. Give each its own.')
        seen[name] = place


def _explain(errors: list[ErrorDetails], value: Any, place: Place) -> Exception:
    # A union reports once for each of its members; our own message, else the deepest, is the useful one.
    error = max(errors, key=lambda error: (error["type"] == "spec", len(error["loc"])))
    context = error.get("ctx", {})
    for step in error["loc"]:
        if (isinstance(value, dict) and step in value) or (isinstance(value, list) and isinstance(step, int)):
            place, value = place.at(step), value[step]  # type: ignore[index]
    name = next((step for step in reversed(place.steps) if isinstance(step, str)), "the file")
    match error["type"]:
        case "spec":
            return (place.at(context["key"]) if context["key"] else place).error(context["message"])
        case "missing":
            return place.error(f'the key "{error["loc"][-1]}" is missing.')
        case "literal_error":
            choices = context["expected"].split("'")[1::2]
            return place.error(f'{name} cannot be "{error["input"]}".{did_you_mean(error["input"], choices)}')
        case "model_type" | "dict_type":
            problem = "should be keys and values"
        case "datetime_from_date_parsing" | "datetime_parsing":
            problem = "should be written year first, as 2027-03-01T09:00:00"
        case "string_type":
            problem = "should be text (put quotes around it)"
        case _:
            problem = error["msg"].removeprefix("Value error, ").removeprefix("Input ")
    return place.error(f"{name} {problem[:1].lower()}{problem[1:]}, but is {repr(error['input'])[:80]}.")
