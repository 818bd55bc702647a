"""Who signed a run, against the hashes of what they signed, and whether that still holds.

Each sign-off is one file under `signoffs/`, for git. Its `seal` is a hash of the rest: it shows an edit, and proves
nobody's identity.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, date, datetime
from typing import Any

import polars as pl

from runthrough.analyze.stale import out_of_date
from runthrough.errors import InputError
from runthrough.grade.basis import rule_hash
from runthrough.rehearse.cast import current_agent_hash, is_model
from runthrough.rehearse.details import ShutDoor
from runthrough.rehearse.lineup import suite_named
from runthrough.rehearse.tools import load_tools
from runthrough.spec.files import read_text, write_text
from runthrough.spec.folder import Spec
from runthrough.spec.hashes import digest
from runthrough.spec.knowledge_documents import knowledge_files
from runthrough.spec.rules import Rule
from runthrough.spec.version_files import bytes_hash, safe_name
from runthrough.spec.versions import Versions
from runthrough.store.folders import RunFolder, Store
from runthrough.store.grade_tables import GRADINGS, RESULTS
from runthrough.store.views import query

FOLDER = "signoffs"
PARTS = ("agent", "procedure", "rules", "scenarios", "tools", "records", "knowledge", "results")

_RESULTS = """
select 'rule', rule_id, concat_ws(' ', checked, broken, unknown) from rule_coverage
union all select 'scenario', scenario_id, concat_ws(' ', version, trial, conversation_id, outcome) from results
order by all
"""


@dataclass(frozen=True, repr=False)
class Signoff:
    """`open_items` are those that were signed with it, as rows of `analyze.open_items`.

    `changed` has each of `PARTS` that differs from then, or can no longer be read. `not_compared` has those that
    cannot be seen from here: a model or remote `agent`, and the `results` of a run that is not in `data/`.
    """

    run_id: str
    name: str
    role: str
    date: date
    open_items: list[dict[str, Any]]
    hashes: dict[str, str | None]
    changed: list[str]
    not_compared: list[str]
    file: str

    @property
    def holds(self) -> bool:
        return not self.changed

    def __repr__(self) -> str:
        kinds = len({item["kind"] for item in self.open_items})  # as the report counts them
        items = f"{kinds} open item{'' if kinds == 1 else 's'}"
        lines = [f'The run "{self.run_id}" was signed by {self.name}, {self.role}, on {self.date}, with {items}.']
        lines += [f"It no longer holds. Changed since: {', '.join(self.changed)}."] * bool(self.changed)
        lines += [f"A change cannot be seen from here in: {', '.join(self.not_compared)}."] * bool(self.not_compared)
        return "\n".join([*lines, f"Recorded in {self.file}"])


def sign(
    spec: Spec, store: Store, run: RunFolder, name: str, role: str, on: date | None, open_items: pl.DataFrame
) -> Signoff:
    """The run must be graded by today's rules. One that is stale is refused: today's hashes are not what it shows."""
    now = spec.config.in_zone(datetime.now(UTC))
    if not (name.strip() and role.strip()):
        raise InputError("a sign-off needs the name and the role of whoever signs.")
    if run.info["careless"]:
        raise InputError(f'"{run.run_id}" is a run of a careless agent, so it cannot be signed. Name the real one\'s.')
    if warning := out_of_date(spec, run):
        raise InputError(f'nothing was signed. {warning} Bring it up to date: runthrough redo --run "{run.run_id}"')
    if on and not (ran := spec.config.in_zone(run.info["started_at"]).date()) <= on <= now.date():
        raise InputError(f"it cannot have been signed on {on}. Give a day from that of the run, {ran}, to today.")
    played = run.read(RESULTS, "scenario_id", "version", "version_hash").unique(maintain_order=True)
    record = {
        "run_id": run.run_id,
        "name": name.strip(),
        "role": role.strip(),
        "date": str(on or now.date()),
        "recorded_at": now.isoformat(),
        "started_at": run.info["started_at"].isoformat(),
        "agent": run.info["agent"],
        "agent_version": json.loads(run.info["settings"] or "{}").get("options", {}).get("agent_version"),
        "agent_params": _params_hash(spec, run.info["agent"]),
        "suite": run.info["suite"],
        "played": json.loads(run.info["hashes"] or "{}") | {"grading": run.read(GRADINGS)["basis"][0]},
        "versions": {f"{scenario}@{version}": hash for scenario, version, hash in played.iter_rows()},
        "open_items": open_items.to_dicts(),
    }
    record["hashes"] = _today(spec, store, record)
    file = f"{FOLDER}/{safe_name(run.run_id)}-{digest(record)[:8]}.json"
    write_text(spec.root / file, json.dumps(record | {"seal": digest(record)}, indent=1) + "\n")
    return _status(spec, store, file, record)


def signoff_status(spec: Spec, store: Store, run: RunFolder | None = None) -> list[Signoff]:
    """The sign-offs of a run, or of all, oldest first. A later run under a signed run's name is not signed."""
    records = [(file, record) for file, record in _records(spec) if run is None or _is_of(record, run)]
    return [_status(spec, store, *each) for each in sorted(records, key=lambda each: each[1]["recorded_at"])]


def signoffs_table(spec: Spec, store: Store) -> pl.DataFrame:
    rows = [
        (
            each.run_id,
            each.name,
            each.role,
            each.date,
            len(each.open_items),
            each.holds,
            each.changed,
            each.not_compared,
        )
        for each in signoff_status(spec, store)
    ]
    columns: dict[str, Any] = {"run_id": str, "name": str, "role": str, "date": date, "open_items": int, "holds": bool}
    return pl.DataFrame(rows, columns | dict.fromkeys(("changed", "not_compared"), pl.List(pl.String)), orient="row")


def _records(spec: Spec) -> list[tuple[str, dict[str, Any]]]:
    records = []
    for path in sorted((spec.root / FOLDER).glob("[!.]*.json")):
        label = f"{FOLDER}/{path.name}"
        try:
            record = json.loads(read_text(path, label=label, max_mb=50))
            sealed = record.pop("seal") == digest(record)
        except ValueError, KeyError, TypeError, AttributeError:
            sealed = False
        if not sealed:
            raise InputError(f"{label} has been changed since it was signed. Restore it, or remove it and sign again.")
        records.append((label, record))
    return records


def _is_of(record: dict[str, Any], run: RunFolder) -> bool:
    return bool((record["run_id"], record["started_at"]) == (run.run_id, run.info["started_at"].isoformat()))


def _status(spec: Spec, store: Store, file: str, record: dict[str, Any]) -> Signoff:
    then, today = record["hashes"], _today(spec, store, record)
    not_compared = [part for part in PARTS if today[part] is None]
    changed = [part for part in PARTS if today[part] not in (None, then[part])]
    retuned = _params_hash(spec, record["agent"]) != record["agent_params"]
    if "agent" in not_compared and (retuned or _rehearsed_as_another(store, record)):
        changed, not_compared = ["agent", *changed], not_compared[1:]
    signed = record["run_id"], record["name"], record["role"], date.fromisoformat(record["date"])
    return Signoff(*signed, record["open_items"], then, changed, not_compared, file)


def _params_hash(spec: Spec, agent: str | None) -> str | None:
    """The one part of a model that the project holds."""
    return digest(ShutDoor(spec.config.models).settings(agent).params) if agent and is_model(agent) else None


def _rehearsed_as_another(store: Store, record: dict[str, Any]) -> bool:
    """An agent whose code cannot be seen shows a change only when it is rehearsed again."""
    same = [run for run in store.runs() if record["agent"] and run.info["agent"] == record["agent"]]
    latest = [run for run in same if not run.info["careless"]][-1:]
    return any(json.loads(run.info["hashes"])["agent"] != record["played"]["agent"] for run in latest)


def _today(spec: Spec, store: Store, record: dict[str, Any]) -> dict[str, str | None]:
    runs = [run for run in store.folders() if run.path.name == record["run_id"] and _is_of(record, run)]
    readers: dict[str, Callable[[], str | None]] = {
        "agent": lambda: record["agent"] and current_agent_hash(spec, record["agent"], record["agent_version"]),
        "procedure": lambda: digest(spec.procedure),
        "rules": lambda: digest(spec.rules, spec.waived, [_checked_by(spec, rule) for rule in spec.rules]),
        "scenarios": lambda: digest(_scenarios_hash(spec), _members(spec, record["suite"])),
        "tools": lambda: load_tools(spec).hash,
        "records": lambda: digest(spec.seeds, spec.config.now, spec.config.timezone),
        "knowledge": lambda: digest(
            {name: bytes_hash(file.read_bytes()) for name, file in knowledge_files(spec).items()}
        ),
        "results": lambda: digest(query(store, _RESULTS, runs=runs).rows()) if runs else None,
    }
    hashes: dict[str, str | None] = {}
    for part, read in readers.items():
        try:
            hashes[part] = read()
        except InputError:
            hashes[part] = "unreadable"
    return hashes


def _checked_by(spec: Spec, rule: Rule) -> object:
    """A secret's hash follows the procedure, which is a part of its own."""
    return None if rule.secret else rule_hash(rule, spec)


def _members(spec: Spec, suite: str | None) -> object:
    return suite and suite_named(spec, suite).scenarios


def _scenarios_hash(spec: Spec) -> str:
    """Of each scenario's text and files, as drafted and as played. Publishing it as it stands changes neither."""
    versions, found = Versions(spec), {}
    for name in versions.ids:
        live = (versions.current(name, drafts=drafts) for drafts in (False, True))
        found[name] = [each and digest(each.scenario, versions.content(each).files) for each in live]
    return digest(found)
