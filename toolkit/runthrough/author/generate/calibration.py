"""A few scenarios that check the simulator before any of the suite's is trusted to it. They never join the suite."""

from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

from runthrough.author.briefing import Briefing
from runthrough.author.generate.expectations import on_call
from runthrough.author.generate.validation import validate
from runthrough.author.proposing import DRAFT, Proposer, Refused
from runthrough.rehearse.options import RunOptions
from runthrough.rehearse.runner import play_run
from runthrough.spec.edit import Item
from runthrough.spec.folder import Spec
from runthrough.spec.scenarios import Scenario
from runthrough.store.folders import Store
from runthrough.store.views import query
from runthrough.verify.trials import trying

_TABLES = 2
_TURNS = {
    "id": "calibration-turns",
    "calibration": True,
    "goal": "Find out the opening hours, and then say goodbye.",
    "opening": "Hello, can you hear me?",
    "script": ["What are your opening hours?"],
    "expect": [{"says": "nine to five"}],
    "reference": [{"say": "I can."}, {"say": "Nine to five."}],
}


def calibrate(briefing: Briefing, proposer: Proposer | None) -> Iterator[Item]:
    """A row of `drafts` for each: turns are graded, a lookup finds its record, a model caller keeps its role."""
    spec = trying(briefing.spec, [], [])
    for about, definition in [("turns are played and graded", _TURNS), *_lookups(briefing)][: 1 + _TABLES]:
        try:
            validate(spec, definition)
        except Refused as refused:
            yield _row(about, definition, str(refused))
        else:
            yield _row(about, definition, None)
    if proposer and spec.config.caller not in (None, "scripted"):
        definition = _TURNS | {"id": "calibration-caller"}
        yield _row(f"{spec.config.caller} plays a caller", definition, _caller_fault(spec, definition, proposer))


def _lookups(briefing: Briefing) -> Iterator[tuple[str, Item]]:
    for name, table in briefing.spec.config.records.items():
        record = next(iter(briefing.seeds[name].values()), None)
        tools = filter(None, (briefing.toolbox.get(source.tool) for source in table.shown_by))
        tool = next((t for t in tools if not t.live and set(t.parameters["properties"]) == set(table.key)), None)
        if record and tool:
            args = {field: record[field] for field in table.key}
            definition = {
                "id": f"calibration-{name}",
                "calibration": True,
                "opening": f"Please look up {', '.join(map(str, args.values()))}.",
                "expect": [on_call(briefing.spec, tool.name, args)],
                "other_changes": "allowed",
                "reference": [{"tool": tool.name, "args": args}],
            }
            yield f"{tool.name} finds a seed record of {name}", definition


def _caller_fault(spec: Spec, definition: Item, proposer: Proposer) -> str | None:
    with TemporaryDirectory() as folder:
        store, options = Store(Path(folder)), RunOptions(agent="noop", max_turns=2)
        play_run(trying(spec, [Scenario.parse(definition, DRAFT)]), store, options, door=proposer.door)
        kind, failure = query(store, "select failure_kind, failure from conversations").row(0)
    return None if kind in (None, "turn_limit") else str(failure)


def _row(about: str, definition: Item, fault: str | None) -> Item:
    row = {"kind": "calibration", "id": definition["id"], "about": about, "definition": definition}
    return row | {"status": "refused" if fault else "kept", "reason": fault}
