"""Many airline conversations, as JSON lines, from the 100 real ones.

Each copy has its own id, and its own reservation and user ids, so that neither de-duplication nor a cache does
the work. The verdicts of each hundred are those of the originals.
"""

import json
import re
import sys
from pathlib import Path

AIRLINE = Path(__file__).resolve().parents[2] / "shared" / "projects" / "airline"

_ID_FIELD = re.compile(r'(?:reservation_id|user_id)\\*": ?\\*"(\w{6,})')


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
