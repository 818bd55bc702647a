"""An OpenAPI 2.0 or 3.x description as a list of operations."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from runthrough.author.openapi_schemas import Json, Schemas, as_dict, as_list, identifier, summary, tool_name
from runthrough.errors import InputError
from runthrough.spec.files import read_text
from runthrough.spec.yaml import MAX_MB, read_yaml

_METHODS = ("get", "post", "put", "patch", "delete", "head", "options", "trace", "query")
_SIGNING_IN = re.compile(r"auth|key|token|secret|accept|content-type", re.IGNORECASE)
_ID_OR_PATH = re.compile(r"""operationId["']?\s*:\s*["']?([^"'\n]+)|^\s*["']?(/[^\s"']*?)["']?\s*:\s""", re.MULTILINE)


@dataclass(frozen=True)
class ApiOperation:
    """`args` are as `tools.yaml` declares them. `body` and `response` are schemas."""

    name: str
    operation_id: str | None
    method: str
    path: str
    line: int
    description: str
    args: dict[str, Json]
    body: Json
    response: Json
    status: int


@dataclass(frozen=True)
class Api:
    operations: list[ApiOperation]
    schemas: Schemas


def read_api(file: Path, *, label: str) -> Api:
    text = read_text(file, label=label, max_mb=MAX_MB)
    try:
        document = json.loads(text) if file.suffix.lower() == ".json" else read_yaml(file, label=label)[0]
    except json.JSONDecodeError as error:
        raise InputError(f"{label}:{error.lineno}: this is not valid JSON: {error.msg}.") from None
    except RecursionError:
        raise InputError(f"{label}: the values are nested too deep.") from None
    if not is_api(document):
        raise InputError(f'{label}: this is not an OpenAPI description, which has "openapi" or "swagger" at its top.')
    return api_of(document, text)


def is_api(document: Any) -> bool:
    return any(isinstance(as_dict(document).get(key), str | float | int) for key in ("openapi", "swagger"))


def api_of(document: Json, text: str) -> Api:
    schemas, lines = Schemas(document), _lines(text)
    operations: dict[str, ApiOperation] = {}
    for path, written in as_dict(document.get("paths")).items():
        item = schemas.resolved(written)
        for method in (method for method in item if method in _METHODS and path.startswith("/")):
            operation = as_dict(item[method])
            given = str(operation["operationId"]) if operation.get("operationId") else None
            name = first = tool_name(given or "") or tool_name(f"{method}_{path.lstrip('/')}")
            repeats = 1
            while name in operations:
                repeats += 1
                name = f"{first[:58]}_{repeats}"
            parameters = [
                schemas.resolved(each) for part in (item, operation) for each in as_list(part.get("parameters"))
            ]
            body = next((each for each in parameters if each.get("in") == "body"), None)
            body = body or schemas.resolved(operation.get("requestBody"))
            responses = as_dict(operation.get("responses"))
            status = min((code for code in responses if code.startswith("2")), default="default")
            operations[name] = ApiOperation(
                *(name, given, method, path, lines.get(given or path) or lines.get(path, 1)),
                summary(operation.get("summary") or operation.get("description")),
                dict(_arguments(schemas, path, parameters, body)),
                _content(schemas, body),
                _content(schemas, schemas.resolved(responses.get(status))),
                int(status) if re.fullmatch(r"2[0-9][0-9]", status) else 200,
            )
    return Api(list(operations.values()), schemas)


def path_arguments(path: str) -> list[str]:
    return [identifier(name) for name in re.findall(r"\{([^{}]+)\}", path)]


def _arguments(schemas: Schemas, path: str, parameters: list[Json], body: Json) -> Iterator[tuple[str, Json]]:
    """Of two with one name the later stands, so the path's come last."""
    in_path: dict[str, Json] = {name: {"type": "string"} for name in path_arguments(path)}
    yield from in_path.items()
    schema = _content(schemas, body)
    if fields := schemas.arguments(schema):
        yield from fields.items()
    elif body:
        yield "body", schemas.argument(schema, required=body.get("required") is True)
    for each in parameters:
        name, where, required = str(each.get("name", "")), each.get("in"), each.get("required") is True
        schema = (_content(schemas, each) or each) | {"description": each.get("description")}
        if where == "path":
            in_path[identifier(name)] = schemas.argument(schema, required=True)
        elif where in ("query", "formData") or (where == "header" and required and not _SIGNING_IN.search(name)):
            yield identifier(name), schemas.argument(schema, required=required, name=name)
    yield from in_path.items()


def _content(schemas: Schemas, holder: Json) -> Json:
    """The schema of a body, a response or a parameter: that of its JSON form, if it has several."""
    forms = as_dict(holder.get("content"))
    form = as_dict(forms[min(forms, key=lambda kind: "json" not in kind)]) if forms else holder
    return schemas.merged(form.get("schema")) | ({"example": form["example"]} if "example" in form else {})


def _lines(text: str) -> dict[str, int]:
    lines: dict[str, int] = {}
    for number, line in enumerate(text.split("\n"), 1):
        if found := _ID_OR_PATH.search(f"{line[:500].strip()} "):
            lines.setdefault((found[1] or found[2]).strip(), number)
    return lines
