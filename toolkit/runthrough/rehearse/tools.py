"""The tools that an agent is given: typed functions in `tools.py`, and record operations in `tools.yaml`."""

import inspect
from collections.abc import Callable, Iterator, Mapping
from functools import cached_property, lru_cache
from typing import Any, overload

from pydantic import BaseModel, ConfigDict, Field, PydanticUserError, ValidationError, create_model

from runthrough.errors import InputError
from runthrough.rehearse.failures import ToolError
from runthrough.rehearse.world import World
from runthrough.spec.code import code_hash, load_module
from runthrough.spec.folder import Spec
from runthrough.spec.hashes import digest
from runthrough.spec.passages import passages
from runthrough.spec.tools import DeclaredTool, declared_tools
lazy from runthrough.rehearse.operations import WORLD, Operation

__all__ = ["Tool", "ToolError", "Toolbox", "load_tools", "tool"]

_MARK = "__runthrough_tool__"
_VARIADIC = (inspect.Parameter.VAR_POSITIONAL, inspect.Parameter.VAR_KEYWORD)


@overload
def tool[F: Callable[..., Any]](function: F, /) -> F: ...
@overload
def tool[F: Callable[..., Any]](*, ends: bool = False, live: bool = False) -> Callable[[F], F]: ...
def tool[F: Callable[..., Any]](function: F | None = None, /, *, ends: bool = False, live: bool = False) -> Any:
    """Mark a function in `tools.py` as a tool. Its signature and docstring are its schema.

    A parameter named `world`, or typed `rt.World`, gets the conversation's records and is hidden from the agent.
    `ends` makes a successful call end the conversation. `live` says that the tool has real side effects.
    """

    def mark(function: F) -> F:
        setattr(function, _MARK, {"ends": ends, "live": live})
        return function

    return mark(function) if function else mark


class Tool:
    """One tool. `function` is None for a live tool that only the agent's own wrapped function can run."""

    def __init__(
        self,
        name: str,
        description: str,
        signature: inspect.Signature,
        function: Callable[..., Any] | None,
        *,
        world: str | None = None,
        ends: bool = False,
        live: bool = False,
        status: int = 200,
    ) -> None:
        self.name, self.description, self.signature, self.function = name, description, signature, function
        self.world, self.ends, self.live, self.status = world, ends, live, status
        self.annotations = {n: p.annotation for n, p in signature.parameters.items() if p.annotation is not p.empty}

    @classmethod
    def of(cls, name: str, function: Callable[..., Any]) -> Tool:
        signature = inspect.signature(function, eval_str=True)
        parameters = signature.parameters.values()
        world = next((each.name for each in parameters if each.annotation is World or each.name == "world"), None)
        shown = inspect.Signature([each for each in parameters if each.name != world])
        return cls(name, inspect.getdoc(function) or "", shown, function, world=world, **getattr(function, _MARK))

    @cached_property
    def _arguments(self) -> type[BaseModel]:
        # Aliases let a parameter be named `schema` or `json`, which a model's own attributes are.
        fields: dict[str, Any] = {
            f"field_{name}": (
                Any if each.annotation is each.empty else each.annotation,
                Field(... if each.default is each.empty else each.default, alias=name),
            )
            for name, each in self.signature.parameters.items()
            if each.kind not in _VARIADIC
        }
        takes_more = any(each.kind is each.VAR_KEYWORD for each in self.signature.parameters.values())
        config = ConfigDict(extra="allow" if takes_more else "forbid", coerce_numbers_to_str=True, allow_inf_nan=False)
        return create_model(self.name, __config__=config, **fields)

    @cached_property
    def parameters(self) -> dict[str, Any]:
        """The JSON schema of its arguments."""
        schema = self._arguments.model_json_schema()
        for each in schema, *schema["properties"].values():
            each.pop("title", None)
        return schema

    def checked(self, arguments: object) -> dict[str, Any]:
        """The arguments as the types that the function declares, or a `ToolError` that says what is wrong."""
        if not isinstance(arguments, dict):
            raise ToolError("The arguments are not a JSON object.")
        try:
            model = self._arguments.model_validate(arguments)
        except ValidationError as error:
            problems = (f"{'.'.join(map(str, each['loc']))}: {each['msg']}" for each in error.errors())
            raise ToolError(f"Bad arguments. {'; '.join(problems)}.", status=422) from None
        return {name.removeprefix("field_"): value for name, value in vars(model).items()} | (model.model_extra or {})


class Toolbox(Mapping[str, Tool]):
    """A project's tools by name."""

    def __init__(self, tools: list[Tool], hash: str) -> None:
        self._tools = {each.name: each for each in tools}
        self.names = list(self._tools)
        self.hash = hash

    def __getitem__(self, name: str) -> Tool:
        return self._tools[name]

    def __iter__(self) -> Iterator[str]:
        return iter(self._tools)

    def __len__(self) -> int:
        return len(self._tools)

    @cached_property
    def schemas(self) -> list[dict[str, Any]]:
        """The tools as OpenAI's `tools` parameter takes them."""
        return [
            {"type": "function", "function": {"name": n, "description": t.description, "parameters": t.parameters}}
            for n, t in self._tools.items()
        ]


def load_tools(spec: Spec) -> Toolbox:
    """The project's tools; none if it has neither `tools.py` nor `tools.yaml`."""
    tools, hashes = [], []
    if (spec.root / "tools.py").is_file():
        module = load_module(spec.root, "tools")
        hashes.append(code_hash(spec.root, module))
        marked = {
            name: each for name, each in vars(module).items() if inspect.isfunction(each) and hasattr(each, _MARK)
        }
        tools += [_typed(name, function) for name, function in marked.items()]
    for declared in declared_tools(spec):
        if any(each.name == declared.name for each in tools):
            raise declared.place.error(f'the tool "{declared.name}" is in tools.py too. Keep one.')
        tools.append(_declared(declared, spec))
        hashes.append(digest(declared))
        if declared.passages:
            hashes.append(digest(passages(spec).rows()))
    return Toolbox(tools, digest(hashes))


def _declared(declared: DeclaredTool, spec: Spec) -> Tool:
    operation = Operation(declared, spec)
    return Tool(
        *(declared.name, declared.description, operation.signature, None if declared.live else operation),
        world=WORLD,
        ends=declared.ends,
        live=declared.live,
        status=declared.status,
    )


@lru_cache(maxsize=4096)
def _typed(name: str, function: Callable[..., Any]) -> Tool:
    try:
        typed = Tool.of(name, function)
        typed.parameters  # noqa: B018 (a type that JSON cannot carry should be refused now, not in every conversation)
    except (NameError, AttributeError, TypeError, PydanticUserError) as error:
        raise InputError(
            f"tools.py:{function.__code__.co_firstlineno}: the parameters of {name} need types that JSON can carry, "
            f"such as str, float or list[str]: {str(error).splitlines()[0]}"
        ) from None
    return typed
