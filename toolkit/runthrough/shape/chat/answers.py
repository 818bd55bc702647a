"""Side questions. The model only picks a topic: the answer comes from the tables, and it never sees that."""

from collections.abc import Callable

import msgspec
import polars as pl

from runthrough.analyze.stale import out_of_date
from runthrough.grade.basis import Basis
from runthrough.llm.prompts import tagged
from runthrough.shape.chat import closing, fixing, words
from runthrough.shape.chat.asking import Asking, choosing
from runthrough.shape.chat.turn import Status, Turn
from runthrough.spec.edit import as_yaml
from runthrough.spec.flows import read_flows, read_personas
from runthrough.spec.keys import key_label

_MOST_ROWS = 25
_SPENT = """
select run_id, role, model, sum(calls) as calls, case when count(cost) = count(*) then sum(cost) end as usd
from usage join conversations using (conversation_id) group by all
union all
select 'any', 'judge', model, sum(calls), case when count(cost) = count(*) then sum(cost) end from judgements
where calls > 0 group by model order by all
"""


class Topic(msgspec.Struct):
    topic: str


def answer(turn: Turn, asking: Asking) -> None:
    listed = "\n".join(f"{name}: {about}" for name, (about, _) in _TOPICS.items())
    topic = asking.fill("topic", choosing(Topic, topic=_TOPICS), lambda form: form.topic, *tagged(topics=listed))
    about_one = topic not in ("fixes", "cost", "stale", "changes") and _about_one(turn, asking.text)
    if not about_one:
        _TOPICS[topic][1](turn, asking.text)
    if (about_one or topic in ("results", "coverage")) and turn.project.store.real_runs():
        _say_if_stale(turn)


def _say_if_stale(turn: Turn) -> None:
    spec, run = turn.project.spec, turn.project.run().folder
    if warning := out_of_date(spec, run):
        turn.tell(f'{warning} Say "redo".')
    elif not Basis(spec, run).is_current:
        turn.tell(f'The run "{run.run_id}" is out of date. Changed since: the rules or ground truth. Say "redo".')


def _about_one(turn: Turn, text: str) -> bool:
    """Answer about each rule, scenario or record that the question names by its id."""
    project, spec, about = turn.project, turn.project.spec, []
    ran = bool(project.store.real_runs())
    for rule in (rule for rule in spec.rules if _has_id(text, rule.id)):
        about.append(rule.id)
        turn.tell(as_yaml([rule.model_dump(by_alias=True, exclude_defaults=True)]).rstrip())
        turn.tell(project.run().coverage().frame.filter(rule_id=rule.id) if ran else "It has not been checked yet.")
    for scenario in (each for each in spec.scenarios if _has_id(text, each.id)):
        about.append(scenario.id)
        shown = scenario.model_dump(include={"id", "goal", "passes_when", "expect", "questions"}, exclude_defaults=True)
        results = project.run().scenarios.filter(scenario_id=scenario.id) if ran else pl.DataFrame()
        turn.tell(
            as_yaml([shown]).rstrip(), _outcomes(results) if results.height else "The latest run did not play it."
        )
    said = set(text.replace("?", " ").replace(",", " ").replace("'s", "").rstrip(".").split())
    for name, table in spec.seeds.items():
        for key in sorted(said & table.keys()):
            about.append(key_label(key))
            turn.tell(as_yaml([{name: table[key]}]).rstrip())
    turn.memory.focus = about or turn.memory.focus
    return bool(about)


def _has_id(text: str, name: str) -> bool:
    """A one-word id, such as "refund", is as likely to be just a word."""
    return words.names(text, name) and (len(words.telling(name)) > 1 or not name.isalpha() or f'"{name}"' in text)


def _outcomes(scenarios: pl.DataFrame) -> pl.DataFrame:
    return scenarios.select("scenario_id", "outcome", pl.format("{} of {}", "passed", "conversations"), "why")


def _results(turn: Turn, _: str) -> None:
    turn.tell(run := turn.project.run())
    if (troubled := run.scenarios.filter(pl.col("outcome") != "passed")).height:
        _table(turn, _outcomes(troubled), "scenarios that did not pass")


def _rules(turn: Turn, text: str) -> None:
    rules = {rule.id: rule for rule in turn.project.spec.rules}
    fits = words.nearest(text, {name: rule.text for name, rule in rules.items()})
    fitting = [name for name, fit in fits.items() if fit]
    turn.memory.focus = fitting[:1] or turn.memory.focus
    rows = [{"rule": name, "severity": rules[name].severity, "text": rules[name].text} for name in fitting or rules]
    _table(turn, pl.DataFrame(rows), f"of {len(rules):,} rules")


def _scenarios(turn: Turn, _: str) -> None:
    rows = [{"scenario": each.id, "critical": each.critical, "goal": each.goal} for each in turn.project.spec.scenarios]
    _table(turn, pl.DataFrame(rows), "scenarios")


def _mix(turn: Turn, _: str) -> None:
    for what, items in ("flows", read_flows(turn.project.spec)), ("personas", read_personas(turn.project.spec)):
        _table(turn, pl.DataFrame([{"id": each.id, "name": each.name, "weight": each.weight} for each in items]), what)


def _records(turn: Turn, _: str) -> None:
    rows = [{"table": name, "records": len(table)} for name, table in turn.project.spec.seeds.items()]
    _table(turn, pl.DataFrame(rows), "tables of records")


def _cost(turn: Turn, _: str) -> None:
    spent = turn.project.sql(_SPENT)
    turn.tell(
        spent.with_columns(pl.col("usd").round(4).cast(pl.String).fill_null("unknown"))
        if spent.height
        else "No run has called a model that runthrough can see."
    )


def _table(turn: Turn, frame: pl.DataFrame, what: str) -> None:
    first = f" The first {_MOST_ROWS}:" * (frame.height > _MOST_ROWS)
    turn.tell(f"{frame.height:,} {what}.{first}", *[frame.head(_MOST_ROWS)] * bool(frame.height))


_TOPICS: dict[str, tuple[str, Callable[[Turn, str], None]]] = {
    "results": ("how the run went, what passed or failed, and why", _results),
    "coverage": ("what was not checked or not covered", lambda turn, _: turn.tell(turn.project.run().coverage())),
    "rules": ("what the rules and their limits are", _rules),
    "scenarios": ("which scenarios there are", _scenarios),
    "tools": (
        "what tools do, and which are live or mocked",
        lambda t, _: _table(t, closing.tools_table(t.project.spec), "tools"),
    ),
    "records": ("the mock data", _records),
    "mix": ("the flows, personas and their weights", _mix),
    "fixes": ("what to fix, and in which order", fixing.fix_plan),
    "production": ("failures in production traces", lambda turn, _: turn.tell(turn.project.failures())),
    "stale": ("what is stale or out of date", lambda turn, _: turn.tell(Status(turn.project.status()))),
    "changes": ("what has been changed or decided so far", lambda turn, _: closing.decisions(turn)),
    "cost": ("money spent", _cost),
    "other": (
        "anything else",
        lambda turn, _: turn.tell('The tables do not answer that. Say "help" for what I can do.'),
    ),
}
