"""The DuckDB connection that conditions run in."""

from importlib.resources import files

import duckdb

_SETTINGS: dict[str, str | bool] = {
    "enable_external_access": False,
    "autoinstall_known_extensions": False,
    "autoload_known_extensions": False,
    "temp_directory": "",
}


def connect(timezone: str) -> duckdb.DuckDBPyConnection:
    """An in-memory database that reaches no file or network, in the project's time zone and not the machine's."""
    connection = duckdb.connect(config=dict(_SETTINGS))
    connection.execute("set TimeZone = ?", [timezone])
    connection.execute("set Calendar = 'gregorian'; set asof_loop_join_threshold = 0; set enable_progress_bar = false")
    connection.execute(files(__package__).joinpath("macros.sql").read_text(encoding="utf-8"))
    return connection
