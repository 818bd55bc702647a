"""Many airline conversations, as JSON lines, from the 100 real ones.

Each copy has its own id, and its own reservation and user ids, so that neither de-duplication nor a cache does
the work. The verdicts of each hundred are those of the originals.
"""

import json
import re
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import RUNTHROUGH, timed

AIRLINE = Path(__file__).resolve().parents[2] / "shared" / "projects" / "airline"

_ID_FIELD = re.compile(r'(?:reservation_id|user_id)\\*": ?\\*"(\w{6,})')


@contextmanager
def airline_project(n: int) -> Iterator[tuple[Path, Path]]:
    """A temporary project with the airline's rules, and a file of `n` conversations that it has not imported."""
    with TemporaryDirectory() as folder:
        project, traces = Path(folder), Path(folder, "conversations.jsonl")
        for name in "runthrough.yaml", "rules.yaml", "policy.md":
            shutil.copyfile(AIRLINE / name, project / name)
        write_copies(traces, n)
        yield project, traces


def checks_in(project: Path) -> dict[tuple[str, str], int]:
    """The number of checks by rule and verdict."""
    counts = "select rule_id, verdict, count(*) as n from checks group by all"
    rows = json.loads(timed([*RUNTHROUGH, "sql", counts, "--format", "json"], project).output)
    return {(row["rule_id"], row["verdict"]): row["n"] for row in rows}


def write_copies(path: Path, n: int) -> None:
    originals = json.loads((AIRLINE / "conversations.json").read_text(encoding="utf-8"))
    templates = [_cut_after_ids(json.dumps(original)) for original in originals]
    with Path(path).open("w", encoding="utf-8") as file:
        for number in range(n):
            copy, original = divmod(number, len(templates))
            body = f"X{copy}".join(templates[original])
            file.write(f'{{"id": "airline-{number}", {body[1:]}\n')


def _cut_after_ids(text: str) -> list[str]:
    ids = sorted(set(_ID_FIELD.findall(text)), key=len, reverse=True)
    return re.sub("|".join(ids), "\\g<0>\0", text).split("\0") if ids else [text]


if __name__ == "__main__":
    write_copies(Path(sys.argv[1]), int(sys.argv[2]))
