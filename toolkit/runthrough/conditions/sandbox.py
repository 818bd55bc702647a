"""The DuckDB connection that conditions run in."""

import os
from functools import cache
from importlib.resources import files

import duckdb

_SETTINGS: dict[str, str | bool] = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "temp_directory": "",
}


def connect(timezone: str) -> duckdb.DuckDBPyConnection:
    """A connection that reaches no file or network, in the project's time zone and not the machine's.

    It shares only the macros with the others, since opening a database takes longer than most queries.
    """
    connection = _database(os.getpid()).cursor()
    connection.execute("set session TimeZone = ?", [timezone])
    connection.execute("set Calendar = 'gregorian'; set asof_loop_join_threshold = 0; set enable_progress_bar = false")
    return connection


@cache
def _database(process: int) -> duckdb.DuckDBPyConnection:
    database = duckdb.connect(config=dict(_SETTINGS))
    database.execute(files(__package__).joinpath("macros.sql").read_text(encoding="utf-8"))
    return database
