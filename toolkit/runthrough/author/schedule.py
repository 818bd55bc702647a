"""Running what is due. A time is claimed before it is played, under one lock, so nothing overlaps or doubles."""

from collections.abc import Callable
from datetime import UTC, datetime
from itertools import islice, takewhile
from typing import Any
from zoneinfo import ZoneInfo

import polars as pl
from cronsim import CronSim
from filelock import FileLock, Timeout

from runthrough.errors import InputError
from runthrough.progress import notice
from runthrough.rehearse.cast import agent_name, current_agent_hash
from runthrough.rehearse.lineup import line_up, suite_agent, suite_named
from runthrough.spec.edit import add_items
from runthrough.spec.folder import Spec
from runthrough.spec.suites import Schedule
from runthrough.spec.yaml import Place
from runthrough.store import judge_tables
from runthrough.store.folders import Store
from runthrough.store.golden_tables import SCHEDULE_LOG

MOST_MISSED = 10_000
_TIME = SCHEDULE_LOG.dtypes["due_at"]


def add_schedule(spec: Spec, item: dict[str, Any]) -> None:
    """Add it with `since` as now, once it is known to have something to run."""
    since = datetime.now(UTC).isoformat(timespec="seconds")
    item = {key: value for key, value in item.items() if value is not None} | {"since": since}
    try:
        schedule = Schedule.parse(item, Place(""))
    except InputError as error:
        raise InputError(str(error).removeprefix(":1: ")) from None
    if schedule.name.casefold() in {each.name.casefold() for each in spec.schedules}:
        raise InputError(f'there is already a schedule "{schedule.name}". Edit that one, or choose another name.')
    suite = None if schedule.suite is None else suite_named(spec, schedule.suite)
    line_up(spec, suite=suite)
    named = suite_agent(spec, suite, schedule.agent, careless=False) if suite else schedule.agent
    if not (agent := named or spec.config.agent):
        raise InputError("name the agent with --agent, in the suite, or as agent in runthrough.yaml.")
    current_agent_hash(spec, agent)  # refuses code that does not load
    if schedule.agent and "…" in agent_name(schedule.agent):
        raise InputError("schedules.yaml goes into git, so it takes no credentials. Use rehearsal.agent_token_env.")
    add_items(spec.root, {"schedules": [item]}, own_file="added")


def run_due(
    spec: Spec, store: Store, rehearse: Callable[[Schedule, str], int], *, now: datetime | None = None
) -> pl.DataFrame:
    """Play each schedule's latest due time, and note those before it as missed. Gives the rows that this added.

    `rehearse` takes a name for the run, and gives its exit code.
    """
    if not spec.schedules:
        raise InputError("the project has no schedules. Add one: runthrough schedule add NAME --cron EXPRESSION")
    try:
        held = FileLock(store.path / "schedule.lock").acquire(timeout=0)
    except Timeout:
        notice("A scheduled run is still playing, so no other was started.")
        return SCHEDULE_LOG.frame()
    added = []
    with held:
        log = schedule_log(store)
        for schedule in spec.schedules:
            if not (times := _unclaimed(spec, schedule, log, now or datetime.now(UTC))):
                continue
            *earlier, due = times
            name = f"{schedule.name}-{due:%Y%m%d-%H%M}Z"
            missed = [
                {"due_at": at, "status": "missed", "why": "nothing started it before it was due again"}
                for at in earlier
            ]
            added.append(_note(store, schedule, [*missed, {"due_at": due, "status": "started", "run_id": name}])[:-1])
            try:
                ending = {"status": "ran", "run_id": name, "exit_code": rehearse(schedule, name)}
            except InputError as error:
                ending = {"status": "refused", "exit_code": 2, "why": str(error)}
            added.append(_note(store, schedule, [{"due_at": due, **ending}]))
    return pl.concat([SCHEDULE_LOG.frame(), *added])


def schedule_log(store: Store) -> pl.DataFrame:
    return judge_tables.read(store, SCHEDULE_LOG).unique(["schedule", "due_at"], keep="last").sort("due_at", "schedule")


def schedules_table(spec: Spec, store: Store, *, now: datetime | None = None) -> pl.DataFrame:
    """`missed` counts those that no scheduler has been there to note, too."""
    now, log, rows = now or datetime.now(UTC), schedule_log(store), []
    for schedule in spec.schedules:
        zone, own, waiting = (
            _zone(spec, schedule),
            log.filter(schedule=schedule.name),
            _unclaimed(spec, schedule, log, now),
        )
        start = max(now, _since(spec, schedule) or now).astimezone(zone)
        upcoming = next(CronSim(schedule.cron, start)).isoformat(timespec="minutes") if schedule.enabled else None
        last = own.tail(1).select("due_at", "status", "exit_code", "run_id").rows() or [(None,) * 4]
        about = schedule.name, schedule.cron, zone.key, schedule.suite, schedule.enabled, bool(waiting), upcoming
        rows.append((*about, own.filter(status="missed").height + len(waiting[:-1]), *last[0]))
    columns: dict[str, Any] = {"schedule": str, "cron": str, "timezone": str, "suite": str, "enabled": bool}
    columns |= {"due": bool, "next": str, "missed": int}
    columns |= {"last_due": _TIME, "last_status": str, "last_exit_code": int, "last_run": str}
    return pl.DataFrame(rows, columns, orient="row")


def _unclaimed(spec: Spec, schedule: Schedule, log: pl.DataFrame, now: datetime) -> list[datetime]:
    """The times that have come and are not in the log, oldest first. With no log and no `since`, just the latest."""
    if not schedule.enabled:
        return []
    after = max(
        filter(None, [*log.filter(schedule=schedule.name)["due_at"].tail(1), _since(spec, schedule)]), default=None
    )
    # The odd microsecond has a time that is due this very second counted.
    back = CronSim(schedule.cron, now.replace(microsecond=1).astimezone(_zone(spec, schedule)), reverse=True)
    times = (at for at in (at.astimezone(UTC) for at in back) if at <= now)
    return sorted(islice(takewhile(lambda at: not after or at > after, times), MOST_MISSED + 1 if after else 1))


def _zone(spec: Spec, schedule: Schedule) -> ZoneInfo:
    return ZoneInfo(schedule.timezone or spec.config.timezone)


def _since(spec: Spec, schedule: Schedule) -> datetime | None:
    since = schedule.since
    return since and since.replace(tzinfo=since.tzinfo or _zone(spec, schedule)).astimezone(UTC)


def _note(store: Store, schedule: Schedule, rows: list[dict[str, Any]]) -> pl.DataFrame:
    frame = SCHEDULE_LOG.frame(row | {"schedule": schedule.name, "noted_at": datetime.now(UTC)} for row in rows)
    judge_tables.append(store, SCHEDULE_LOG, frame)
    return frame
