"""Which conversations are copies of others, in one import or across imports.

Only conversations that share a fingerprint are compared. One is a copy of another if all that happened in it
is how the other starts, and their metadata does not tell them apart.
"""

import re
from pathlib import Path
from typing import Any

import duckdb
import polars as pl

from runthrough.store.folders import RunFolder
from runthrough.store.run_tables import CONVERSATIONS, EVENTS, REPLACED
from runthrough.store.table import Table
from runthrough.traces.json_values import loads

# Metadata that changes as a conversation goes on, or with each export of it.
_PROGRESS = re.compile(
    r"(^|_)(steps?|turns?|seq|sequence|round|iteration|snapshot|time|timestamp|ts|date|at|created|updated|duration"
    r"|latency|elapsed|ms|seconds|usage|tokens|cost|count|length|num|n|total|status|state|done|finished|ended|resolved"
    r"|closed|terminated|reason|outcome|reward|score|rating|feedback|model|tools|request|response|span|trace"
    r"|export|exported)(_|$)"
)
# Metadata that says whose conversation it is.
_OWNER = re.compile(r"(user|customer|caller|account|tenant|session|thread|task|env)(_?(id|index|name))?|trial|email")

_SUSPECTS = """
create table suspects as
with everything as (
    select conversation_id, fingerprint, external_id, started_at, run_id, run_id = $run as new,
        lost_start::int + lost_end::int as losses
    from conversations anti join replaced using (conversation_id)
)
select *, row_number() over (order by new, conversation_id) as place
from everything semi join (
    select fingerprint from everything group by all having count(*) > 1 and bool_or(new)
) using (fingerprint)
"""

# A running sum of hashes stands for "everything up to here". A result counts from when it arrived, so that a
# copy which ends on an unanswered call is still the start of the longer one.
_PREFIXES = """
insert into prefixes
with own as (
    select place, kind, seq, answered_at,
        hash(kind, trim(text, e' \\n\\r\\t'), tool, json(args)) as said, hash(json(result), error) as got
    from read_parquet($file) join suspects using (conversation_id)
), atoms as (
    select place, kind, said as atom, 2 * seq + 1 as moment, seq from own where kind not in ('system', 'note')
    union all
    select place, 'result', got, 2 * answered_at, seq from own where answered_at is not null
), numbered as (
    select *, row_number() over (partition by place order by moment, seq) as length from atoms
), prompts as (
    select place, arg_min(said, seq) as prompt from own where kind = 'system' group by all
)
select place, length, sum(hash(atom::text || ':' || length)) over (partition by place order by length),
    count(*) over (partition by place), coalesce(prompt, 0)
from numbered left join prompts using (place)
"""

# Past its opening exchange, a conversation's own words identify it, even if the system prompt moves on.
_COPIES = """
with points as (
    select *, case when fingerprint[1] = 'n' then settled else 0 end as facts,
        case when fingerprint[1] in ('n', 't') and length <= 3 then prompt else 0 end as setting
    from prefixes join suspects using (place) join marks using (conversation_id)
), ends as (
    select * from points where length = whole
), longer as (
    select fingerprint, owner, facts, setting, prefix, arg_max(conversation_id, (whole, -losses, -place)) as keeper
    from points semi join ends using (fingerprint, prefix) where length < whole group by all
), judged as (
    select conversation_id, new, coalesce(keeper, first_value(conversation_id) over (
        partition by fingerprint, external_id, owner, settled, setting, prefix,
            case when external_id is null then started_at end
        order by losses, place
    )) as keeper
    from ends left join longer using (fingerprint, owner, facts, setting, prefix)
)
select judged.conversation_id, judged.new, keeper, kept.new as keeper_is_new, kept.run_id as keeper_run
from judged join suspects kept on kept.conversation_id = keeper
where keeper <> judged.conversation_id and (judged.new or kept.new)
"""


def find_copies(run: RunFolder, run_id: str, earlier: list[RunFolder], scratch: Path) -> pl.DataFrame:
    """A row for each conversation, `new` or not, that its `keeper` makes needless."""
    runs = [*earlier, run]
    settings = {"memory_limit": "700MB", "temp_directory": str(scratch), "preserve_insertion_order": "false"}
    with duckdb.connect(config={**settings}) as db:
        db.execute("set enable_progress_bar = false")
        for table in (CONVERSATIONS, REPLACED):
            _view(db, table, [file for folder in runs for file in folder.files(table)])
        db.execute(_SUSPECTS, {"run": run_id})
        db.execute("create table marks (conversation_id text, owner bigint, settled bigint)")
        db.execute("create table prefixes (place bigint, length int, prefix hugeint, whole int, prompt ubigint)")
        if db.sql("from suspects limit 1").fetchall():
            for part in (part for folder in runs for part in folder.parts()):
                _view(db, CONVERSATIONS, part.files(CONVERSATIONS))
                if _add_marks(db):
                    db.execute(_PREFIXES, {"file": _paths(part.files(EVENTS))})
        return pl.DataFrame(db.sql(_COPIES))


def _paths(files: list[Path]) -> list[str]:
    # DuckDB takes every path as a glob.
    return [re.sub(r"[*?\[]", r"[\g<0>]", str(file)) for file in files]


def _view(db: duckdb.DuckDBPyConnection, table: Table, files: list[Path]) -> None:
    if files:
        db.read_parquet(_paths(files), union_by_name=True).create_view(table.name)
    else:
        db.execute(f"create view {table.name} as select null::text as conversation_id where false")


def _add_marks(db: duckdb.DuckDBPyConnection) -> bool:
    query = "select conversation_id, metadata from conversations semi join suspects using (conversation_id)"
    rows = [(conversation_id, *_marks(loads(metadata))) for conversation_id, metadata in db.sql(query).fetchall()]
    if rows:
        db.register("more_marks", pl.DataFrame(rows, schema=["id", "owner", "settled"], orient="row"))
        db.execute("insert into marks from more_marks")
    return bool(rows)


def _marks(metadata: dict[str, Any]) -> tuple[int, int]:
    """Hashes of who the conversation belongs to, and of all else that stays the same as it goes on."""
    owner, settled = [], []
    for key, value in metadata.items():
        name = re.sub(r"(?<=[a-z])(?=[A-Z])|\W", "_", key).lower()
        if value is None or key == "metadata":
            continue
        if _OWNER.fullmatch(name):
            owner.append((name, repr(value)))
        elif not _PROGRESS.search(name):
            settled.append((name, repr(value)))
    return hash(frozenset(owner)), hash(frozenset(settled))
