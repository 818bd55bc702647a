"""Declared tools and their records, drafted from an OpenAPI description."""

import json
import re
import textwrap
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from runthrough.author.openapi_reading import Api, ApiOperation, path_arguments, read_api
from runthrough.author.openapi_schemas import Json, as_dict, brief_argument, identifier, summary
from runthrough.errors import InputError
from runthrough.spec.edit import as_yaml

_SEED_RECORDS = 3
_NAMES_SHOWN = 12
_HEADER = "# Drafted from an OpenAPI description. Each tool is a mock; the records in records/ are made up.\ntools:\n"
_BESIDE_THE_RECORD = ("meta", "links", "success", "status", "message", "errors", "included")
_OPERATIONS = {"get": "get", "delete": "delete", "put": "update", "patch": "update", "post": "update"}


@dataclass(frozen=True)
class OpenApiDraft:
    """`files` is the text of each file to create, by its path in the project: `tools.yaml` and the seed files.

    `records` goes under that key of `runthrough.yaml`. `notes` are lines for the user, on what was left to them.
    """

    files: dict[str, str]
    records: dict[str, dict[str, Any]]
    tools: list[str]
    notes: list[str]


def draft_from_openapi(file: Path) -> OpenApiDraft:
    """One tool for each operation, named by its `operationId`. Writes nothing."""
    api = read_api(file, label=str(file))
    if not api.operations:
        raise InputError(f'{file}: it has no operations under "paths", so there are no tools to draft.')
    tables = _Tables(api)
    tools = [_declared(each) | (tables.operation(each) or {"reply": reply_of(api, each)}) for each in api.operations]
    files = {"tools.yaml": _HEADER + textwrap.indent(as_yaml(tools), "  ")}
    records: dict[str, Json] = {}
    for table in tables.by_path.values():
        path = f"records/{table.name}.json"
        files[path] = json.dumps(tables.seeds(table), indent=2, ensure_ascii=False) + "\n"
        shown_by = [tool["name"] for tool in tools if table.name in (tool.get("get"), tool.get("search"))]
        records[table.name] = {"file": path, "key": table.key[0] if len(table.key) == 1 else table.key}
        records[table.name] |= {"shown_by": shown_by} if shown_by else {}
    renamed = [
        f"{each.name} ({each.method.upper()} {each.path})" for each in api.operations if each.name != each.operation_id
    ]
    listed = {
        "These have no operationId that can name a tool, so they were named": renamed,
        "These fit no table of records, so they give a fixed reply": [
            each["name"] for each in tools if "reply" in each
        ],
        "These $refs are broken or lead out of the file, and were not followed": [
            summary(ref) for ref in sorted(api.schemas.unfollowed)
        ],
    }
    return OpenApiDraft(files, records, [each.name for each in api.operations], as_notes(listed))


def as_notes(listed: dict[str, list[str]]) -> list[str]:
    """A line for each heading that has any names, with the first of them."""
    notes = []
    for what, repeated in listed.items():
        if names := list(dict.fromkeys(repeated)):
            more = f" and {len(names) - _NAMES_SHOWN:,} more" if len(names) > _NAMES_SHOWN else ""
            notes.append(f"{what}: {', '.join(names[:_NAMES_SHOWN])}{more}")
    return notes


def reply_of(api: Api, operation: ApiOperation) -> Any:
    """A made-up reply in the shape of the operation's response."""
    return (api.schemas.example(operation.response) if operation.response else None) or "ok"


def _declared(operation: ApiOperation) -> Json:
    args = {name: brief_argument(argument) for name, argument in operation.args.items()}
    # A response with no content could not carry the record.
    status = operation.status not in (200, 204, 205) and operation.status
    parts = {"name": operation.name, "description": operation.description, "args": args, "status": status}
    return {key: value for key, value in parts.items() if value}


@dataclass(frozen=True)
class _Table:
    name: str
    key: list[str]
    schema: Json


class _Tables:
    """A table for each collection in the paths: `/orders` and `/orders/{id}` are the records `orders`."""

    def __init__(self, api: Api) -> None:
        self._schemas = api.schemas
        self.by_path: dict[str, _Table] = {}
        ordered = sorted(api.operations, key=lambda each: (not _split(each.path)[1], each.method != "get"))
        schemas = [(_split(each.path)[0], self._record_schema(each)) for each in ordered]
        fullest = {collection: schema for collection, schema in reversed(schemas) if schema}
        for operation, (collection, schema) in zip(ordered, schemas, strict=True):
            key_args = _split(operation.path)[1]
            listed = collection.endswith("s") and schema and (operation.method == "post" or self._lists(operation))
            if collection not in self.by_path and (key_args or (listed and not self._sibling(operation))):
                owners = [name for name in path_arguments(operation.path) if name not in key_args]
                self._add(collection, key_args, fullest.get(collection, {}), owners)
        # In `/orders/{id}/refund`, the orders are records even if no path ends at one.
        for operation in api.operations:
            parent, key_args = _split(_last_step(operation.path)[0])
            if key_args and parent not in self.by_path and _split(operation.path)[0] not in self.by_path:
                self._add(parent, key_args, {}, [])

    def operation(self, operation: ApiOperation) -> Json | None:
        """What the operation does to records, as the keys of its declared tool."""
        collection, key_args = _split(operation.path)
        table, method = self.by_path.get(collection), operation.method
        if table and key_args:
            return self._on_one(_OPERATIONS.get(method), table, key_args)
        if method == "get" and self._lists(operation) and (listed := table or self._sibling(operation)):
            return {"search": listed.name, "where": self._filter(operation, listed)}
        if table:
            has_key = set(table.key) <= operation.args.keys()
            if method == "post" and (has_key or len(table.key) == 1):
                return {"create": table.name}
            return self._on_one(_OPERATIONS.get(method), table, table.key) if has_key else None
        path, action = _last_step(operation.path)
        parent, key_args = _split(path)
        if key_args and parent in self.by_path and _OPERATIONS.get(method) == "update":
            change = self._on_one("update", self.by_path[parent], key_args)
            done = {"set": {"last_action": f"'{identifier(action)}'"}} if operation.args.keys() <= set(key_args) else {}
            return change and change | done
        return None

    def seeds(self, table: _Table) -> list[Json]:
        records: list[Json] = []
        for number in range(1, _SEED_RECORDS + 1):
            record = as_dict(self._schemas.example(table.schema, number))
            key = {field: record.get(field) if number == 1 else None for field in table.key}
            key = {field: value if value and type(value) in (str, int) else str(number) for field, value in key.items()}
            if all(str(other[table.key[0]]) != str(key[table.key[0]]) for other in records):
                records.append(key | record | key)
        return records

    def _add(self, collection: str, key_args: list[str], schema: Json, owners: list[str]) -> None:
        """`owners` are the path's other arguments: each of `/pets/{petId}/visits` has a `petId`."""
        words = [identifier(part).lower() for part in collection.split("/") if part and "{" not in part] or ["records"]
        taken = {table.name for table in self.by_path.values()}
        names = ["_".join(words[-length:])[:80] for length in range(1, len(words) + 1)]
        name = next((name for name in names if name not in taken), f"{names[0]}_{len(taken)}")
        fields = as_dict(schema.get("properties"))
        if len(key_args) > 1:
            key = key_args
        else:
            wanted = key_args or [f"{words[-1].removesuffix('s')}_id"]
            spelled = {_bare(field): field for field in fields}
            likely = (_bare(wanted[0]), "id") if _bare(wanted[0]).endswith("id") else (_bare(wanted[0]),)
            key = [next((spelled[each] for each in likely if each in spelled), [*key_args, "id"][0])]
        owned = {owner: {"type": "string"} for owner in owners if owner not in fields}
        self.by_path[collection] = _Table(name, key, schema | {"type": "object", "properties": fields | owned})

    @staticmethod
    def _on_one(kind: str | None, table: _Table, key_args: list[str]) -> Json | None:
        if kind is None or len(key_args) != len(table.key):
            return None
        return {kind: table.name} | ({} if key_args == table.key else {"key": key_args})

    def _filter(self, operation: ApiOperation, table: _Table) -> str | bool:
        """Arguments that are no field of the record, such as a page size, filter nothing."""
        fields, tests = as_dict(table.schema.get("properties")), []
        for name, argument in operation.args.items():
            if name in fields and self._schemas.merged(fields[name]).get("type") not in ("array", "object"):
                given, field = f'args."{name}"', f'record."{name}"'
                test = f"list_contains({given}, {field})" if argument["type"] == "array" else f"{field} = {given}"
                tests.append(f"({given} is null or {test})" if "required" in argument else test)
        return " and ".join(tests) or True

    def _items(self, response: Json) -> Json:
        """The schema of what a response lists, bare or in an envelope."""
        inside = as_dict(response.get("properties"))
        lists = [response] if "id" in inside else [response, *map(self._schemas.merged, inside.values())]
        items = (self._schemas.merged(each.get("items")) for each in lists if each.get("type") == "array")
        return next((each for each in items if each.get("properties")), {})

    def _lists(self, operation: ApiOperation) -> bool:
        return operation.method == "get" and (not operation.response or bool(self._items(operation.response)))

    def _record_schema(self, operation: ApiOperation) -> Json:
        """Its fields are named as the arguments that write them are."""
        if operation.method == "get" and not _split(operation.path)[1]:
            schema = self._items(operation.response)
        else:
            shapes = map(self._unwrapped, (operation.response, operation.body))
            schema = next((each for each in shapes if each.get("properties")), {})
        return schema and schema | {"properties": {identifier(key): each for key, each in schema["properties"].items()}}

    def _unwrapped(self, schema: Json) -> Json:
        """The record in an envelope such as `{data: …, meta: …}`."""
        fields = as_dict(schema.get("properties"))
        inner = [self._schemas.merged(each) for name, each in fields.items() if name not in _BESIDE_THE_RECORD]
        return inner[0] if len(inner) == 1 and inner[0].get("properties") else schema

    def _sibling(self, operation: ApiOperation) -> _Table | None:
        """The table that a path such as `/pets/findByStatus` lists."""
        table = self.by_path.get(_split(operation.path)[0].rpartition("/")[0])
        fields = set(map(identifier, self._items(operation.response).get("properties", ())))
        return table if table and fields and fields <= table.schema["properties"].keys() else None


def _steps(path: str) -> list[str]:
    """`/pets/{id}:archive` is `/pets/{id}/archive`."""
    return re.split(r"/|(?<=\}):(?=\w)", path.rstrip("/"))


def _last_step(path: str) -> tuple[str, str]:
    *before, last = _steps(path)
    return "/".join(before), last


def _split(path: str) -> tuple[str, list[str]]:
    """The collection, with its arguments unnamed, and the arguments at the path's end that pick one record."""
    parts = _steps(path)
    length = max((index + 1 for index, part in enumerate(parts) if not part.startswith("{")), default=0)
    collection = re.sub(r"\{[^{}]*\}", "{}", "/".join(parts[:length])).removesuffix(".json")
    return collection, path_arguments("/".join(parts[length:]))


def _bare(name: str) -> str:
    return name.replace("_", "").lower()
