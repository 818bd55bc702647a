"""A tool's arguments, from a function, a class of fields or a JSON schema."""

import ast
import re
from typing import Any

from runthrough.author.openapi_schemas import SECRET_NAME, Json, Schemas, summary, without_keys
from runthrough.author.scan.code import Function, Node

_TYPES = {"str": "string", "int": "integer", "float": "number", "Decimal": "number", "bool": "boolean", "date": "date"}
_TYPES |= dict.fromkeys(("list", "List", "Sequence", "set", "Set", "tuple", "Tuple"), "array")
_TYPES |= dict.fromkeys(("dict", "Dict", "Mapping"), "object") | {"datetime": "string", "UUID": "string"}
# What a framework passes in itself, and the model never sees.
_INJECTED = re.compile(
    r"\b(RunContext(Wrapper)?|ToolContext|Context|Injected\w+|RunnableConfig|ToolRuntime|\w*CallbackManager\w+|World)\b"
)
_INJECTED_NAMES = ("self", "cls", "tool_context", "run_manager", "world")


def arguments_of(source: Node | None, *, lone_model: bool = False) -> dict[str, Json] | None:
    """None where they cannot be read. With `lone_model`, a function's only argument stands for its fields."""
    if source is None:
        return None
    node = source.origin
    match node.tree:
        case ast.FunctionDef() | ast.AsyncFunctionDef() | ast.Lambda():
            return _of_function(node, node.tree.args, lone_model)
        case ast.ClassDef():
            return _of_class(node)
        case ast.Call() if node.name in ("model_json_schema", "schema"):
            return arguments_of(node.receiver)
        case ast.Dict() | ast.Call() if fields := node.given("properties"):
            if isinstance(fields.origin.tree, ast.Dict):
                return of_schema(_schema(node))
        case ast.Dict():
            return {}
    return None


def of_schema(schema: Any) -> dict[str, Json]:
    return Schemas(schema).arguments(schema) if isinstance(schema, dict) else {}


def _schema(node: Node) -> Json:
    """A schema written as a dict, or as a call such as `types.Schema(...)`."""
    if isinstance(value := node.value(), dict):
        return value
    fields, required = node.given("properties"), node.given("required")
    return {"properties": fields and fields.value(), "required": required and required.value()}


def _of_function(function: Node, given: ast.arguments, lone_model: bool) -> dict[str, Json] | None:
    positional = [*given.posonlyargs, *given.args]
    defaults = [*[None] * (len(positional) - len(given.defaults)), *given.defaults, *given.kw_defaults]
    shown = [
        (each, default)
        for each, default in zip([*positional, *given.kwonlyargs], defaults, strict=True)
        if each.arg not in _INJECTED_NAMES and not (each.annotation and _INJECTED.search(ast.unparse(each.annotation)))
    ]
    if given.kwarg and not shown:
        return None
    if lone_model and len(shown) == 1 and (annotation := shown[0][0].annotation):
        model = function.at(annotation).origin
        if isinstance(model.tree, ast.ClassDef) and (fields := _of_class(model)):
            return fields
    args = {}
    for each, default in shown:
        told = re.search(rf"^\s*(?::param |- )?{each.arg}(?: \(.*?\))?: +(.+)", function.doc, re.MULTILINE)
        args[each.arg] = _argument(function, each.arg, each.annotation, default, told[1] if told else "")
    return args


def _of_class(model: Node, depth: int = 0) -> dict[str, Json]:
    args: dict[str, Json] = {}
    if isinstance(model.tree, ast.ClassDef) and depth < 5:
        for base in model.tree.bases:
            args |= _of_class(model.at(base).origin, depth + 1)
        for field in model.tree.body:
            if isinstance(field, ast.AnnAssign) and isinstance(field.target, ast.Name):
                args[field.target.id] = _argument(model, field.target.id, field.annotation, field.value, "")
    return args


def _argument(node: Node, name: str, annotation: ast.expr | None, default: ast.expr | None, told: str) -> Json:
    kinds, choices, notes = _read(node.at(annotation)) if annotation else (set(), [], [])
    optional, value = default is not None, default and node.at(default)
    if value and value.name == "Field":
        notes.append(value)
        given = value.given("default", "default_factory", 0)
        optional, value = bool(given) and getattr(given and given.tree, "value", None) is not ..., given
    argument: Json = {"type": kinds.pop() if len(kinds) == 1 else "any"}
    described = (each.text("description") or each.value() for each in notes)
    if description := summary(next((text for text in described if isinstance(text, str)), told)):
        argument["description"] = description
    if choices and None not in choices:
        argument["enum"] = choices
    if optional:
        argument["required"] = False
        if value and isinstance(value.tree, ast.Constant) and not SECRET_NAME.search(name):
            written = value.value()
            if written is not None and without_keys(str(written)) == str(written):
                argument["default"] = written
    return argument


def _read(annotation: Node, depth: int = 0) -> tuple[set[str], list[Any], list[Node]]:
    """Its JSON types, its choices (None stands for any other value), and what `Annotated` says of it."""
    node = annotation.origin
    inner = node.tree.slice if isinstance(node.tree, ast.Subscript) else None
    parts = [node.at(each) for each in getattr(inner, "elts", [inner]) if each]
    notes: list[Node] = []
    if isinstance(node.tree, ast.Constant) and node.tree.value is None:
        return set(), [], []
    if isinstance(node.tree, ast.ClassDef):
        if not any("Enum" in ast.unparse(base) for base in node.tree.bases):
            return {"object"}, [None], []
        return _choices([node.at(each.value) for each in node.tree.body if isinstance(each, ast.Assign)])
    if node.name == "Literal":
        return _choices(parts)
    if isinstance(node.tree, ast.BinOp):
        parts = [node.at(node.tree.left), node.at(node.tree.right)]
    elif node.name == "Annotated":
        parts, notes = parts[:1], [each for each in parts[1:] if not isinstance(each.origin.tree, Function)]
    elif node.name not in ("Optional", "Union") or depth > 5:
        return {_TYPES.get(node.name, "any")}, [None], []
    read = [_read(each, depth + 1) for each in parts] if depth < 8 else []
    kinds = {kind for each in read for kind in each[0]}
    return kinds, [choice for each in read for choice in each[1]], notes + [note for each in read for note in each[2]]


def _choices(written: list[Node]) -> tuple[set[str], list[Any], list[Node]]:
    values = [value if type(value := each.value()) in (str, int) else None for each in written]
    return {_TYPES.get(type(value).__name__, "any") for value in values}, values, []
