"""Tools that answer as they did in a trace, for a scenario that replays one."""

import inspect
import keyword
import re
from typing import Annotated, Any

from pydantic import WithJsonSchema

from runthrough.rehearse.failures import CutOff, ToolError
from runthrough.rehearse.tools import Tool, Toolbox
from runthrough.spec.keys import key_text
from runthrough.spec.recorded import RecordedCall, RecordedTool
from runthrough.spec.scenarios import Scenario

_NAMES_A_RECORD = re.compile(r"(^|_)(id|number|reference)$|[a-z]Id$")


def with_recorded(toolbox: Toolbox, scenario: Scenario) -> Toolbox:
    """The tools of one conversation: the project's mocks, and the recorded answers where it has none."""
    tools = dict(toolbox)
    for name, recorded in scenario.recorded.items():
        if name not in tools or tools[name].live:
            declared = tools.get(name)
            signature = declared.signature if declared else _signature(recorded.takes)
            description = declared.description if declared else name.replace("_", " ").capitalize()
            tools[name] = Tool(name, description, signature, _Answers(name, recorded, scenario))
    return Toolbox(list(tools.values()), toolbox.hash)


class _Answers:
    """The same arguments get the answers that they got, in order. Nothing is ever made up."""

    def __init__(self, name: str, recorded: RecordedTool, scenario: Scenario) -> None:
        self.name, self.otherwise, self.left = name, recorded.otherwise, list(recorded.calls)
        self.given = [
            RecordedCall(args=step.args, result=step.result, error=step.error)
            for step in scenario.history
            if step.tool == name
        ]

    def __call__(self, /, **arguments: Any) -> Any:
        args = _comparable(arguments)
        known = [*self.left, *reversed(self.given)]
        same = [call for call in known if _comparable(call.args) == args]
        same_record = [c for c in known if not c.error and _ids(args) and _ids(_comparable(c.args)) == _ids(args)]
        if not same and self.otherwise is not None:
            return self.otherwise
        if not (same or same_record):
            raise CutOff(
                "blocked", f"The trace has no answer to this call of {self.name}. Give the project a mock of it."
            )
        call = (same or same_record)[0]
        if call in self.left:
            self.left.remove(call)
            self.given.append(call)
        if call.error:
            raise ToolError(re.sub(r"^Error: ", "", call.error))
        return call.result


def _comparable(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _comparable(each) for key, each in value.items() if each is not None}
    return [_comparable(each) for each in value] if isinstance(value, list) else key_text(value)


def _ids(args: dict[str, Any]) -> dict[str, Any]:
    """The arguments that name records."""
    return {key: value for key, value in args.items() if _NAMES_A_RECORD.search(key)}


def _signature(takes: dict[str, Any]) -> inspect.Signature:
    """Every argument is optional and unchecked, since a trace does not say what the real tool demands."""
    parameter = inspect.Parameter
    named = [
        parameter(
            name,
            parameter.POSITIONAL_OR_KEYWORD,
            default=None,
            annotation=Annotated[Any, WithJsonSchema(_schema(shape))],
        )
        for name, shape in takes.items()
        if name.isidentifier() and not keyword.iskeyword(name)
    ]
    return inspect.Signature([*named, parameter("other_arguments", parameter.VAR_KEYWORD)])


def _schema(shape: Any) -> dict[str, Any]:
    if isinstance(shape, dict):
        return {"type": "object", "properties": {name: _schema(each) for name, each in shape.items()}}
    if isinstance(shape, list):
        return {"type": "array", "items": _schema(shape[0] if shape else "string")}
    return {"type": shape if shape in ("number", "boolean") else "string"}
