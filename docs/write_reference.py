"""Writes the parts of `commands.md` and `tables.md` that follow from the code. A test keeps them current."""

from collections.abc import Iterator
from pathlib import Path

import typer

from runthrough.cli import app
from runthrough.store.views import RUN_TABLES

MARK = "<!-- Written by write_reference.py from here on. -->\n"


def commands(command, path: str = "runthrough") -> Iterator[str]:
    inner = getattr(command, "commands", {})
    if not inner or command.invoke_without_command:
        arguments = [each.metavar or each.name.upper() for each in command.params if each.opts[0][0] != "-"]
        yield f"\n### `{' '.join([path, *arguments])}`\n\n{' '.join((command.help or '').split())}"
        options = [each for each in command.params if each.opts[0][0] == "-" and each.name not in ("project", "format")]
        yield from ["\n| Option | |\n|---|---|"] * bool(options)
        for option in options:
            value = "" if option.is_flag else f" {option.metavar or option.name.upper()}"
            yield f"| `{option.opts[0]}{value}` | {_cell(option.help or '')} |"
    for name, each in inner.items():
        yield from commands(each, f"{path} {name}")


def tables() -> Iterator[str]:
    for table in RUN_TABLES:
        yield f"\n### `{table.name}`\n\nA row is {table.row}.\n\n| Column | Type | Is |\n|---|---|---|"
        for name, column in table.columns.items():
            values = f" ({', '.join(f'`{value}`' for value in column.values)})" if column.values else ""
            yield f"| `{name}` | {column.type} | {_cell(column.about)}{values} |"


def _cell(text: str) -> str:
    return " ".join(text.split()).replace("|", "\\|")


def pages() -> dict[Path, str]:
    """Each page as it should be."""
    written = {"commands.md": commands(typer.main.get_command(app)), "tables.md": tables()}
    files = {Path(__file__).with_name(name): lines for name, lines in written.items()}
    return {
        file: file.read_text("utf-8").partition(MARK)[0] + MARK + "\n".join(lines) + "\n"
        for file, lines in files.items()
    }


if __name__ == "__main__":
    for file, text in pages().items():
        file.write_text(text, "utf-8")
