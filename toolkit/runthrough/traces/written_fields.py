"""The fields of text that is not JSON: `key: value` lines, query strings, XML, Python's repr and JSON cut short."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from runthrough.traces.personal_fields import snake

_KEY = r"[^\W\d][\w-]{0,40}"
_TOKEN = re.compile(
    rf"""<(?:\w+:)?(?P<tag>{_KEY})(?:(?=[^<>]{{0,200}}>\s*(?P<inner>[^<\s][^<]{{0,300}})(?:</|$))|(?=[\s>]))
    |(?P<close></|/>|[}}\])])|(?P<open>[{{\[(])|(?P<gap>\n[ \t]*(?=\n))
    |(?<![\w-])(?P<key>{_KEY}(?:\ {_KEY}){{0,3}})["'*]{{0,2}}\ ?[:=\uff1a]\*{{0,2}}[ \t]*
    (?:(?P<nest>\w{{0,40}}[{{(](?=\s*["']?\w+["']?\ ?[:=])|\[)|(?=(?P<block>\r?\n))
    |(?="(?P<double>[^"]{{1,300}})|'(?P<single>(?:[^']|'(?=\w)){{1,300}})|(?P<bare>[^\n"'][^\n]{{0,200}})))""",
    re.VERBOSE,
)
_VALUE_END = re.compile(rf"[;|<>{{}}\"*]| \(|[,&\s]\s*['\"]?{_KEY}['\"]?[:=]|, (?:\w+ ){{1,3}}\w+:|(?<=\w{{4}})[.!?] ")
_NOTHING = frozenset(("", "none", "null", "true", "false", "n/a"))


@dataclass
class _Group:
    """An object, an element, or the lines indented under a key. Only the last has an `indent`."""

    path: tuple[str, ...]
    indent: int = -1
    keys: set[str] = field(default_factory=set)


@dataclass(frozen=True)
class WrittenField:
    """Where a value is `bare`, nothing marks its end, and more words may have been taken than belong to it."""

    path: tuple[str, ...]
    value: str
    beside: set[str]
    bare: bool


def written_fields(text: str) -> list[WrittenField]:
    return list(_fields(text)) if re.search("[:=\uff1a<]", text) else []


def _fields(text: str) -> Iterator[WrittenField]:
    groups = [_Group(())]
    for token in _TOKEN.finditer(text):
        name, line = token["key"] or token["tag"], text[max(token.start() - 40, 0) : token.start()].rpartition("\n")[2]
        indent = len(line) - len(line.lstrip())
        while name and groups[-1].indent >= indent:
            groups.pop()
        group = groups[-1]
        path = (*group.path[-8:], snake(name)) if name else group.path
        if name:
            group.keys.add(name)
        if token["tag"] or token["nest"] or token["open"] or token["block"]:
            groups.append(_Group(path, indent if token["block"] else -1))
        elif token["close"] and len(groups) > 1:
            groups.pop()
        elif token["gap"] and len(groups) == 1:
            groups = [_Group(())]
        bare = token["bare"] and _VALUE_END.split(token["bare"], maxsplit=1)[0].rstrip(",.)] \r")
        value = (token["inner"] or token["double"] or token["single"] or bare or "").strip()
        if value.lower() not in _NOTHING:
            yield WrittenField(path, value, group.keys, bool(bare))
