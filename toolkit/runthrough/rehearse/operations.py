"""The tools of `tools.yaml`, as functions over the world."""

import re
from collections.abc import Iterator
from datetime import date
from inspect import Parameter, Signature
from itertools import count, islice
from typing import Annotated, Any, Literal

from pydantic import Field

from runthrough.errors import did_you_mean
from runthrough.rehearse.expressions import NAMES, Expression
from runthrough.rehearse.failures import ToolError
from runthrough.rehearse.loans import Record
from runthrough.rehearse.passage_search import PassageSearch
from runthrough.rehearse.values import plain
from runthrough.rehearse.world import Records, World
from runthrough.spec.folder import Spec
from runthrough.spec.keys import key_label, key_text
from runthrough.spec.tools import Argument, DeclaredTool
from runthrough.spec.yaml import Place

WORLD = "the world"  # which no argument can be named
_TYPES: dict[str, Any] = {
    "string": str,
    "number": float,
    "integer": int,
    "boolean": bool,
    "date": date,
    "array": list,
    "object": dict,
}
_TYPES |= {"any": Any}
_ARGUMENT = re.compile(r"\bargs\.(\w+)")


class Operation:
    """A declared tool. Whatever is wrong with the declaration is refused here, by file and line."""

    def __init__(self, tool: DeclaredTool, spec: Spec) -> None:
        config = spec.config
        self._tool, self._timezone, place = tool, config.timezone, tool.place
        self.signature = _signature(tool)
        if tool.records and tool.records not in config.records:
            raise place.at(tool.operation).error(
                f'no records "{tool.records}" in runthrough.yaml.{did_you_mean(tool.records, config.records)}'
            )
        self._key_fields = config.records[tool.records].key if tool.records else []
        self._key_args = [name.removeprefix("args.") for name in tool.key] or self._key_fields
        self._check_key()
        self._search = PassageSearch(tool, spec) if tool.passages else None
        self._guards = [
            (self._sql(guard.must, place.at("guards", index), condition=True), guard)
            for index, guard in enumerate(tool.guards)
        ]
        self._where = tool.where and self._sql(tool.where, place.at("where"), condition=True)
        self._set = self._compiled(tool.set, place.at("set"))
        self._returns = None if isinstance(tool.returns, list) else self._compiled(tool.returns, place.at("returns"))

    def __call__(self, /, **arguments: Any) -> Any:
        world, tool = arguments.pop(WORLD), self._tool
        args = {name: _tidy(value) for name, value in plain(arguments).items() if value is not None}
        key = [args.get(name) for name in self._key_args]
        record = world[tool.records][key] if tool.operation in ("get", "update", "delete") else None
        for condition, guard in self._guards:
            if not condition.holds_for([record], args, world)[0]:
                raise ToolError(guard.error, status=guard.status)
        if self._search:
            return self._search(str(args.get(tool.passages or "", "")))
        if tool.records is None:
            return tool.reply
        table = world[tool.records]
        if tool.search:
            return [self._shaped(each, args, world) for each in islice(self._found(table, args, world), tool.limit)]
        if tool.create:
            record = self._create(table, args, world)
        elif tool.update and record is not None:
            given = {name: value for name, value in args.items() if name not in self._key_args}
            record.update(_filled(self._set, record, args, world) if tool.set else given)
        elif tool.delete:
            del table[key]
        return self._shaped(record or {}, args, world)

    def _found(self, table: Records, args: dict[str, Any], world: World) -> Iterator[Record]:
        records = list(table.values())
        if self._where:
            holds = self._where.holds_for(records, args, world)
            return (record for record, held in zip(records, holds, strict=True) if held)
        wanted = [(name, key_text(value).casefold()) for name, value in args.items()]
        return (r for r in records if all(name in r and key_text(r[name]).casefold() == text for name, text in wanted))

    def _create(self, table: Records, args: dict[str, Any], world: World) -> Record:
        own = {field: args[name] for field, name in zip(self._key_fields, self._key_args, strict=True) if name in args}
        record: Record = own | {name: value for name, value in args.items() if name not in self._key_args}
        record.update(_filled(self._set, None, args, world))
        if record.get(first := self._key_fields[0]) is None:
            prefix = self._tool.id_prefix
            free = (f"{prefix}{number}" if prefix else number for number in count(len(table) + 1))
            record = {first: None} | record | {first: next(each for each in free if each not in table)}
        if (key := [record[field] for field in self._key_fields]) in table:
            raise ToolError(f'{self._tool.records} already has "{key_label(key_text(key))}".', status=409)
        table[key] = record
        return record

    def _shaped(self, record: Record, args: dict[str, Any], world: World) -> Any:
        if isinstance(self._tool.returns, list):
            return {field: record[field] for field in self._tool.returns if field in record}
        return record if self._returns is None else _filled(self._returns, record, args, world)

    def _check_key(self) -> None:
        tool, fields = self._tool, self._key_fields
        if len(self._key_args) != len(fields):
            raise tool.place.at("key").error(f"key should name an argument for each of: {', '.join(fields)}.")
        if tool.search or (tool.create and len(fields) == 1 and not tool.key):
            return
        for name in (name for name in self._key_args if name not in tool.args and name not in tool.set):
            raise tool.place.at("key").error(
                f'{tool.name} has no argument "{name}" to find its record by. Add it, or name the right one with key.'
            )

    def _compiled(self, value: Any, place: Place) -> Any:
        """Text is SQL, except that a lone word is the argument of that name, or else itself."""
        if isinstance(value, dict):
            return {key: self._compiled(each, place.at(key)) for key, each in value.items()}
        if isinstance(value, list):
            return [self._compiled(each, place.at(index)) for index, each in enumerate(value)]
        if not isinstance(value, str):
            return value
        if value in self._tool.args:
            return self._sql(f"args.{value}", place)
        return value if re.fullmatch(r"[\w-]*", value) and value not in NAMES else self._sql(value, place)

    def _sql(self, text: str, place: Place, *, condition: bool = False) -> Expression:
        for name in (name for name in _ARGUMENT.findall(text) if name not in self._tool.args):
            raise place.error(f'{self._tool.name} has no argument "{name}".{did_you_mean(name, self._tool.args)}')
        return Expression(text, place, self._timezone, condition=condition)


def _signature(tool: DeclaredTool) -> Signature:
    parameters = [_parameter(name, argument) for name, argument in tool.args.items()]
    parameters.sort(key=lambda parameter: parameter.default is not Parameter.empty)
    return Signature(parameters + [Parameter("other_args", Parameter.VAR_KEYWORD)] * tool.other_args)


def _parameter(name: str, argument: Argument) -> Parameter:
    kind: Any = Literal[tuple(argument.enum)] if argument.enum else _TYPES[argument.type]
    if not argument.required and argument.default is None:
        kind = kind | None
    if argument.description:
        kind = Annotated[kind, Field(description=argument.description)]
    default = Parameter.empty if argument.required and argument.default is None else argument.default
    return Parameter(name, Parameter.POSITIONAL_OR_KEYWORD, default=default, annotation=kind)


def _tidy(value: Any) -> Any:
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _filled(template: Any, record: Record | None, args: dict[str, Any], world: World) -> Any:
    if isinstance(template, dict):
        return {key: _filled(each, record, args, world) for key, each in template.items()}
    if isinstance(template, list):
        return [_filled(each, record, args, world) for each in template]
    return template.value(record, args, world) if isinstance(template, Expression) else template
