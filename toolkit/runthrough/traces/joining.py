"""Pieces of conversations wait on disk until every file is read, since exports scatter them."""

import pickle
import sqlite3
from collections.abc import Iterator
from contextlib import closing
from itertools import groupby
from pathlib import Path
from typing import Any

from runthrough.traces.trace import Origin, Row, Span, Trace

_FILE = "pieces.sqlite"
_TABLES = """
pragma journal_mode = off;
pragma synchronous = off;
create table pieces (shape text, owner text, data blob);
create table traces (owner text primary key, session text, after text, at_root int) without rowid;
"""

# The session that the root span names wins: a sub-agent's spans may name one of their own.
_NOTE_TRACE = """
insert into traces values (?, ?, ?, ?) on conflict do update set
    session = case when excluded.at_root > at_root then excluded.session else coalesce(session, excluded.session) end,
    at_root = max(at_root, excluded.at_root), after = coalesce(after, excluded.after)
"""

_GROUPS = """
create index next_trace on traces (after);
create table chains (owner text primary key, session text, head text) without rowid;
insert into chains
with recursive chain as (
    select owner, session, owner as head from traces
    where session is not null or after is null or after not in (select owner from traces)
    union all
    select traces.owner, chain.session, head from chain join traces on traces.after = chain.owner
    where traces.session is null
)
select * from chain;
create table queue as
select shape, session, case when session is null then coalesce(head, pieces.owner) end as head, pieces.rowid as piece
from pieces left join chains on shape = 'Span' and chains.owner = pieces.owner;
"""

_IN_ORDER = """
select min(piece) over (partition by shape, session, head) as place, session, piece from queue order by place, piece
"""


class Waiting:
    """A scratch database that only this import writes and reads."""

    def __init__(self, folder: Path) -> None:
        self.db = sqlite3.connect(folder / _FILE)
        self.db.executescript(_TABLES)

    def add(self, owner: str, origin: Origin, piece: Span | Row | Trace) -> None:
        self.db.execute(
            "insert into pieces values (?, ?, ?)", (type(piece).__name__, owner, pickle.dumps((origin, piece)))
        )
        if isinstance(piece, Span):
            at_root = piece.session is not None and piece.parent_id is None
            self.db.execute(_NOTE_TRACE, (owner, piece.session, piece.after, at_root))

    def take_in(self, folder: Path) -> None:
        """Add the pieces that another process has left waiting there."""
        with closing(sqlite3.connect(folder / _FILE)) as other:
            self.db.executemany("insert into pieces values (?, ?, ?)", other.execute("select * from pieces"))
            self.db.executemany(_NOTE_TRACE, other.execute("select * from traces"))
        (folder / _FILE).unlink()

    def groups(self) -> Iterator[tuple[str | None, list[tuple[Origin, Any]]]]:
        """Each conversation's session, if it has one, and its pieces, all in the order in which they were read."""
        self.db.executescript(_GROUPS)
        for (_, session), rows in groupby(self.db.execute(_IN_ORDER), key=lambda row: row[:2]):
            yield session, [self._piece(row[2]) for row in rows]

    def _piece(self, number: int) -> Any:
        return pickle.loads(self.db.execute("select data from pieces where rowid = ?", (number,)).fetchone()[0])

    def close(self) -> None:
        self.db.close()
