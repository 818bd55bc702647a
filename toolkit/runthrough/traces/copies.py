"""Which conversations are copies of others, in one import or across imports.

Only conversations that share a fingerprint are compared. One is a copy of another if all that happened in it
is how the other starts, and their metadata does not tell them apart.
"""

import re
from functools import lru_cache
from pathlib import Path

import duckdb
import msgspec
import polars as pl

from runthrough.store.folders import RunFolder
from runthrough.store.run_tables import CONVERSATIONS, EVENTS, REPLACED
from runthrough.store.table import Table
from runthrough.store.views import in_place

_fields = msgspec.json.Decoder(dict[str, msgspec.Raw]).decode

# Metadata that differs between two records of the very same words.
_BOOKKEEPING = re.compile(
    r"(^|_)(steps?|turns?|seq|sequence|round|iteration|snapshot|updated|duration|latency|elapsed|usage|tokens|done"
    r"|terminated|export|exported|(request|response|span|trace)_id)(_|$)"
)
# Metadata that changes as a conversation goes on.
_PROGRESS = re.compile(
    r"(^|_)(time|timestamp|ts|date|at|created|ms|seconds|cost|count|length|num|n|total|status|state|finished|ended"
    r"|resolved|closed|reason|outcome|reward|score|rating|feedback|model|tools|request|response)(_|$)"
)
# Metadata that says whose conversation it is.
_OWNER = re.compile(r"(user|customer|caller|account|tenant|session|thread|task|env)(_?(id|index|name))?|trial|email")

# `family` is the fingerprint, whose first letter says what the conversation is known by: see `parts._fingerprint`.
_SUSPECTS = """
create table suspects as
with everything as (
    select conversation_id, fingerprint as family, fingerprint[1] as known_by, external_id, started_at, run_id,
        run_id = $run as new, lost_start, lost_start::int + lost_end::int as losses
    from conversations anti join replaced using (conversation_id)
)
select *, row_number() over (order by new, conversation_id) as place from everything
where family in (select family from everything group by all having count(*) > 1 and bool_or(new))
    or external_id in (
        select external_id from everything where known_by = 't' group by all having count(*) > 1 and bool_or(new)
    )
"""

# A running sum of hashes stands for "everything up to here". A result counts from when it arrived, so that a
# copy which ends on an unanswered call is still the start of the longer one.
_PREFIXES = """
insert into prefixes
with own as (
    select place, kind, seq, answered_at,
        hash(json(result), error) as got,
        hash(kind, tool, json(args), case
            when kind <> 'system' and (text < '!' or right(text, 1) < '!') then trim(text, e' \\n\\r\\t') else text
        end) as said
    from read_parquet($file) join suspects using (conversation_id)
), atoms as (
    select place, said as atom, 2 * seq + 1 as moment, seq from own where kind not in ('system', 'note', 'tool_result')
    union all
    select place, got, 2 * answered_at, seq from own where answered_at is not null
), numbered as (
    select *, row_number() over (partition by place order by moment, seq) as length from atoms
), prompts as (
    select place, arg_min(said, seq) as prompt from own where kind = 'system' group by all
)
select place, length, atom, sum(hash(atom::text || ':' || length)) over (partition by place order by length),
    count(*) over (partition by place), coalesce(prompt, 0)
from numbered left join prompts using (place)
"""

# An opening exchange says little, so there the metadata and the system prompt have to agree as well.
_POINTS = """
create view points as
select *, case when known_by = 'n' or (known_by = 'i' and length <= 3) then settled else 0 end as facts,
    case when known_by in ('n', 't') and length <= 3 then prompt else 0 end as setting
from prefixes join suspects using (place) join marks using (conversation_id)
"""

_ENDS = "create table ends as select * from points where length = whole"

_STARTS_ANOTHER = """
create table starts_another as
select family, owner, facts, setting, prefix, arg_max(place, (whole, -losses, -place)) as longer
from points semi join ends using (family, prefix) where length < whole group by all
"""

# A copy that lost its start, or is a stretch of a session, is not how the whole one starts. It is inside it.
_INSIDE_ANOTHER = """
create table inside_another as
with pairs as (
    select part.place, other.place as fuller, other.whole
    from ends part join ends other using (external_id, owner)
    where (part.lost_start or part.known_by = 's') and other.whole > part.whole
), contents as (
    select place, list(atom) as atoms from prefixes
    where place in (select place from pairs union select fuller from pairs) group by all
)
select pairs.place, arg_max(fuller, (whole, -fuller)) as fuller
from pairs join contents part on part.place = pairs.place join contents other on other.place = fuller
where list_has_all(other.atoms, part.atoms) group by all
"""

_COPIES = """
create table copies as
with judged as (
    select place, conversation_id, new, coalesce(longer, fuller, first_value(place) over (
        partition by family, external_id, owner, settled, setting, prefix,
            case when external_id is null then (started_at, changing) end
        order by losses, place
    )) as keeper
    from ends left join starts_another using (family, owner, facts, setting, prefix)
        left join inside_another using (place)
)
select judged.conversation_id, judged.new, kept.conversation_id as keeper, kept.new as keeper_is_new,
    kept.run_id as keeper_run
from judged join suspects kept on kept.place = judged.keeper
where kept.place <> judged.place and (judged.new or kept.new)
"""

_SEQUELS = """
with kept as (select * from suspects anti join copies using (conversation_id) where known_by = 's')
select conversation_id from kept later
where new and exists (from kept where family = later.family and not new and started_at < later.started_at)
"""


def find_copies(run: RunFolder, run_id: str, earlier: list[RunFolder], scratch: Path) -> tuple[pl.DataFrame, pl.Series]:
    """A row for each conversation, `new` or not, that its `keeper` makes needless.

    Also the ids of new conversations that go on with a session whose start an earlier import holds.
    """
    runs = [*earlier, run]
    with duckdb.connect(config={"memory_limit": "700MB", "temp_directory": str(scratch / "spill")}) as db:
        db.execute("set enable_progress_bar = false")
        db.execute("set preserve_insertion_order = false")
        for table in (CONVERSATIONS, REPLACED):
            _view(db, table, [file for folder in runs for file in folder.files(table)])
        db.execute(_SUSPECTS, {"run": run_id})
        db.execute("create table marks (conversation_id text, owner bigint, settled bigint, changing bigint)")
        db.execute(
            "create table prefixes (place bigint, length int, atom ubigint, prefix hugeint, whole int, prompt ubigint)"
        )
        if db.sql("from suspects limit 1").fetchall():
            for part in (part for folder in runs for part in folder.parts()):
                _view(db, CONVERSATIONS, part.files(CONVERSATIONS))
                if _add_marks(db):
                    db.execute(_PREFIXES, {"file": _paths(part.files(EVENTS))})
        for statement in (_POINTS, _ENDS, _STARTS_ANOTHER, _INSIDE_ANOTHER, _COPIES):
            db.execute(statement)
        return pl.DataFrame(db.sql("from copies")), pl.DataFrame(db.sql(_SEQUELS)).to_series()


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
    rows = [(conversation_id, *_marks(metadata)) for conversation_id, metadata in db.sql(query).fetchall()]
    if rows:
        marks = pl.DataFrame(rows, schema=["id", "owner", "settled", "changing"], orient="row")
        db.register("more_marks", in_place(marks))
        db.execute("insert into marks from more_marks")
    return bool(rows)


def _marks(metadata: str) -> tuple[int, ...]:
    """Hashes of who the conversation belongs to, of what else stays the same as it goes on, and of what changes."""
    marks: dict[str | None, set[tuple[str, bytes]]] = {"owner": set(), "settled": set(), "changing": set(), None: set()}
    for key, value in _fields(metadata).items():
        if (spelled := bytes(value)) != b"null":
            marks[_sort_of(key)].add((key, spelled))
    return tuple(hash(frozenset(fields)) for sort, fields in marks.items() if sort)


@lru_cache(maxsize=4096)
def _sort_of(key: str) -> str | None:
    name = re.sub(r"(?<=[a-z])(?=[A-Z])|\W", "_", key).lower()
    # The fields of a source's own `metadata` object stand beside it as well.
    if name == "metadata" or _BOOKKEEPING.search(name):
        return None
    return "owner" if _OWNER.fullmatch(name) else "changing" if _PROGRESS.search(name) else "settled"
