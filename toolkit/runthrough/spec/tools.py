"""`tools.yaml`: tools declared as operations on records."""

import keyword
from typing import Any, Literal, Self

from pydantic import Field, field_validator, model_validator

from runthrough.spec.folder import Spec
from runthrough.spec.model import Model, OneOrMore, Sql, invalid, refuse_repeats

_TYPES = {"str": "string", "text": "string", "float": "number", "int": "integer", "bool": "boolean"}
_TYPES |= {"list": "array", "dict": "object"}
_ON_RECORDS = ("get", "search", "create", "update", "delete")
_GOES_WITH = {
    "key": ("get", "create", "update", "delete"),
    "where": ("search",),
    "limit": ("search", "passages"),
    "other_args": ("reply", "live"),
    "set": ("create", "update"),
    "id_prefix": ("create",),
    "returns": _ON_RECORDS,
}


class Argument(Model):
    """One argument: its type alone, with `?` after it if it is optional, or these keys."""

    type: Literal["string", "number", "integer", "boolean", "date", "array", "object", "any"] = "string"
    description: str | None = None
    required: bool = True
    default: Any = None
    enum: list[str | int] = []

    @classmethod
    def from_shorthand(cls, value: Any) -> Any:
        if isinstance(value, str):
            value = {"type": value.removesuffix("?"), "required": not value.endswith("?")}
        if isinstance(value, dict) and isinstance(value.get("type"), str):
            return value | {"type": _TYPES.get(value["type"].lower(), value["type"].lower())}
        return value


class Guard(Model):
    """A condition without which the call fails."""

    must: Sql
    error: str = "The request was refused."
    status: int = Field(400, ge=400, le=599)


class DeclaredTool(Model):
    """A tool with no code. One that is only `live` stands for a function that the agent wraps with `rt.wrap`."""

    name: str = Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")
    description: str = ""
    args: dict[str, Argument] = {}
    get: str | None = None
    search: str | None = None
    create: str | None = None
    update: str | None = None
    delete: str | None = None
    passages: str | None = None
    reply: Any = None
    other_args: bool = False
    key: OneOrMore[str] = []
    where: Sql | None = None
    limit: int = Field(50, ge=1)
    set: dict[str, Any] = {}
    id_prefix: str = ""
    guards: OneOrMore[Guard] = []
    returns: list[str] | dict[str, Any] | str | None = None
    status: int = Field(200, ge=200, le=299)
    ends: bool = False
    live: bool = False

    @field_validator("args")
    @classmethod
    def _plain_names(cls, args: dict[str, Argument]) -> dict[str, Argument]:
        for name in (name for name in args if not name.isidentifier() or keyword.iskeyword(name)):
            raise invalid(f'"{name}" cannot name an argument of a Python function. Rename it.', key=name)
        return args

    @model_validator(mode="after")
    def _one_operation(self) -> Self:
        if not self.live:
            self.exactly_one(*_ON_RECORDS, "passages", "reply", what="a tool")
        elif self.records or self.passages or self.reply is not None or self.guards:
            raise invalid("a live tool runs the agent's own function, so it has no operation or guards.", key="live")
        for option, operations in _GOES_WITH.items():
            if option in self.model_fields_set and self.operation not in operations:
                raise invalid(f"{option} goes with {', '.join(operations)}, not with {self.operation}.", key=option)
        if self.passages and self.passages not in self.args:
            raise invalid("passages names the argument that holds the query. Add it under args.", key="passages")
        return self

    @property
    def operation(self) -> str:
        kinds = (each for each in (*_ON_RECORDS, "passages") if getattr(self, each))
        return next(kinds, "live" if self.live else "reply")

    @property
    def records(self) -> str | None:
        return self.get or self.search or self.create or self.update or self.delete


def declared_tools(spec: Spec) -> list[DeclaredTool]:
    """The tools of `tools.yaml`, where they are a list, or keyed by name."""
    tools = []
    for value, place in spec.files("tools"):
        match value.get("tools") or []:
            case list(items):
                tools += [DeclaredTool.parse(item, place.at("tools", index)) for index, item in enumerate(items)]
            case dict(items):
                named = {
                    name: {"name": name, **item} if isinstance(item, dict) else item for name, item in items.items()
                }
                tools += [DeclaredTool.parse(item, place.at("tools", name)) for name, item in named.items()]
            case _:
                raise place.at("tools").error('tools should be a list, each item starting with "- ".')
    refuse_repeats(((tool.name, tool.place) for tool in tools), what="tool name")
    return tools
