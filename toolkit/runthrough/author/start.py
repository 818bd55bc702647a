"""Starting a project: a small one to grow, or a copy of an example."""

import json
import shutil
from os import PathLike
from pathlib import Path

from runthrough.assets import EXAMPLES
from runthrough.errors import InputError, did_you_mean
from runthrough.spec.folder import CONFIG_FILE

_STARTER = "starter"
_PRODUCED = ("data", "reports", "__pycache__")


def start_project(folder: str | PathLike[str], *, example: str | None = None) -> None:
    """Copy the starter, or an example, into the folder. Nothing that is there is overwritten."""
    root = Path(folder).expanduser()
    examples = [path.parent.name for path in EXAMPLES.glob(f"*/{CONFIG_FILE}")]
    if example is not None and example not in examples:
        raise InputError(f'no example "{example}".{did_you_mean(example, examples)}')
    source = EXAMPLES / (example or _STARTER)
    files = [path.relative_to(source) for path in sorted(source.rglob("*")) if path.is_file()]
    files = [file for file in files if not set(file.parts) & set(_PRODUCED)]
    if root.is_file():
        raise InputError(f"{root} is a file. Name a folder.")
    if taken := [file.as_posix() for file in files if (root / file).exists()]:
        raise InputError(f"{root} already has {', '.join(taken[:5])}. Name a new folder; nothing was changed.")
    for file in files:
        (root / file).parent.mkdir(parents=True, exist_ok=True)
        shutil.copyfile(source / file, root / file)
    if example is None:
        config = (root / CONFIG_FILE).read_text(encoding="utf-8")
        name = json.dumps(root.resolve().name, ensure_ascii=False)
        (root / CONFIG_FILE).write_text(config.replace("name: Starter", f"name: {name}", 1), encoding="utf-8")
    ignored = root / ".gitignore"
    with ignored.open("ab") as lines:
        lines.write(b"\n" * bool(ignored.stat().st_size) + b"data/\nreports/\n__pycache__/\n")
