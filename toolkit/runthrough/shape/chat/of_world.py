"""From the user's words to an edit of the mock world: a record, a mock, a tool's mode or a fact."""

import re
from typing import Any, Literal

import msgspec

from runthrough.author.briefing import Briefing
from runthrough.author.proposing import Refused
from runthrough.errors import InputError
from runthrough.llm.prompts import tagged
from runthrough.rehearse.tools import load_tools
from runthrough.shape.chat import words
from runthrough.shape.chat.asking import Asking, Proposed, choosing, json_or_text
from runthrough.shape.edits import AddRecord, ChangeFact, ChangeMock, ChangeRecord, RemoveRecord, SetMode
from runthrough.spec.edit import as_yaml
from runthrough.spec.keys import key_text
from runthrough.spec.passages import passages
from runthrough.spec.tools import declared_tools


class Value(msgspec.Struct):
    field: str
    value: str


class Record(msgspec.Struct):
    records: str
    key: str
    action: Literal["change", "add", "remove"]
    values: list[Value]


class Mock(msgspec.Struct):
    tool: str
    status: str
    error: str
    when: str
    returns: str


class Mode(msgspec.Struct):
    tool: str
    mode: Literal["live", "mock"]
    reply: str


class Fact(msgspec.Struct):
    file: str
    old: str
    new: str


def record(asking: Asking) -> Proposed:
    spec = asking.spec
    if not spec.config.records:
        raise InputError("the project has no records. Name a table under records in runthrough.yaml.")

    def verify(form: Record) -> Proposed:
        table, key_fields = spec.seeds[form.records], spec.config.records[form.records].key
        key = [part.strip() for part in form.key.split(",", len(key_fields) - 1)]
        if not all(words.names(asking.lately, part) or part in asking.memory.focus for part in key):
            raise Refused(f'the key "{form.key}" is not in the request.')
        old = table.get(key_text(key), {})
        like = old or next(iter(table.values()), {})
        values = {each.field: _typed(each.value, like.get(each.field)) for each in form.values}
        values = {name: value for name, value in values.items() if name not in key_fields and value != old.get(name)}
        doubts = asking.unsaid(*values.values())
        named = set(re.findall(r"[\w-]+", asking.text)) & table.keys()
        if not all(words.names(asking.text, part) for part in key) and (named or key[0] not in asking.memory.focus):
            doubts.append(f'I took you to mean "{form.key}".')
        if form.action == "remove":
            sure = re.search(r"(?i)remov|delet|drop|rid of|not exist|n.t exist", asking.text)
            return Proposed([RemoveRecord(records=form.records, key=key)], key[0], [] if sure else ["That removes it."])
        if not values:
            raise Refused("values changes no field.")
        if form.action == "add" and not old:
            return Proposed([AddRecord(records=form.records, key=key, values=values)], key[0], doubts)
        unnamed = [name for name in values if not words.telling(name) & words.telling(asking.lately)]
        doubts += [f"I took you to mean the field {name}." for name in unnamed]
        return Proposed([ChangeRecord(records=form.records, key=key, values=values)], key[0], doubts)

    return asking.fill("record", choosing(Record, records=spec.config.records), verify, Briefing(spec).world[1])


def _typed(text: str, like: Any) -> Any:
    return text if isinstance(like, str) else json_or_text(text)


def mock(asking: Asking) -> Proposed:
    fits, shown = _tools(asking)

    def verify(form: Mock) -> Proposed:
        if form.status.strip() and not re.fullmatch(r"[2-5]\d\d", form.status.strip()):
            raise Refused('status is three digits, or "".')
        status, returns = int(form.status.strip() or 0), json_or_text(form.returns) if form.returns.strip() else None
        fails = status >= 400
        status = status if fails or returns is None or words.names(asking.text, str(status)) else 0
        if not (status or returns is not None):
            raise Refused("the reply changes nothing.")
        edit = ChangeMock(
            tool=form.tool,
            status=status or None,
            returns=None if fails else returns if isinstance(returns, list | dict | None) else str(returns),
            error=form.error.strip() or None if fails else None,
            when=form.when.strip() or None if fails else None,
        )
        doubts = asking.unnamed(form.tool, fits) + asking.unsaid(*filter(None, [status, edit.returns]))
        return Proposed([edit], form.tool, doubts + ["The model wrote the condition, so read it."] * bool(edit.when))

    return asking.fill("mock", choosing(Mock, tool=fits), verify, *shown)


def mode(asking: Asking) -> Proposed:
    fits, shown = _tools(asking)

    def verify(form: Mode) -> Proposed:
        reply = json_or_text(form.reply) if form.mode == "mock" and form.reply.strip() else None
        reply = reply if isinstance(reply, list | dict | None) else str(reply)
        doubts = asking.unnamed(form.tool, fits) + asking.unsaid(*filter(None, [reply]))
        # `--yes` must not make a tool live for someone who asked for the opposite.
        plainly_live = re.search(r"(?i)\b(live|real)\b", asking.text) and not re.search(
            r"(?i)\b(mock\w*|not|never|stop|no)\b|n.t\b", asking.text
        )
        doubts += [f"I took it that {form.tool} should be live."] * (form.mode == "live" and not plainly_live)
        return Proposed([SetMode(tool=form.tool, mode=form.mode, reply=reply)], form.tool, doubts)

    return asking.fill("mode", choosing(Mode, tool=fits), verify, *shown)


def _tools(asking: Asking) -> tuple[dict[str, float], list[str]]:
    toolbox, declared = load_tools(asking.spec), {tool.name: tool for tool in declared_tools(asking.spec)}
    fits = asking.candidates({name: tool.description for name, tool in toolbox.items()}, "tools", 4)
    shown = [
        declared[name].model_dump(exclude_defaults=True)
        if name in declared
        else {"name": name, "description": toolbox[name].description[:300], "live": toolbox[name].live}
        for name in fits
    ]
    return fits, tagged(tools=as_yaml(shown))


def fact(asking: Asking) -> Proposed:
    if not asking.spec.config.knowledge:
        raise InputError("the project names no knowledge in runthrough.yaml. The procedure is edited by hand.")

    def verify(form: Fact) -> Proposed:
        if not form.new.strip():
            raise Refused("new is empty.")
        asking.refuse_other_figures([form.new], [form.old])
        added = words.telling(form.new) - words.telling(form.old) - words.telling(asking.lately)
        doubts = ["The model chose some of these words, so read them."] * bool(added)
        if form.old.strip() and not words.telling(form.old) & words.telling(asking.lately):
            doubts.append("You did not mention the words that it replaces.")
        return Proposed([ChangeFact(old=form.old, new=form.new, file=form.file or None)], form.file, doubts)

    shown = words.best_lines(asking.text, passages(asking.spec).select("file", "text").rows(), 5)
    return asking.fill("fact", Fact, verify, *tagged(documents=shown))
