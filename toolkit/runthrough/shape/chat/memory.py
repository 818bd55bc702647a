"""What the chat keeps between turns, and between commands: `data/chat/memory.json`."""

from pathlib import Path
from typing import Any, Literal

import msgspec

from runthrough.errors import InputError
from runthrough.spec.files import write_text

_FILE = Path("data", "chat", "memory.json")
_TURNS_KEPT = 4


class Step(msgspec.Struct):
    """Something that the chat can do, by its name in `steps.STEPS`."""

    name: str
    args: dict[str, Any] = {}


class Question(msgspec.Struct):
    """A yes to `consent` or `doubt` takes `step` again with `granted`. A `number` or `plan` is asked for the suite."""

    kind: Literal["consent", "doubt", "plan", "number"]
    text: str
    step: Step
    granted: list[str] = []


class Decision(msgspec.Struct):
    what: str
    to_reverse: str
    edit_id: int | None = None


class Mix(msgspec.Struct):
    """A plan for the scenario mix that has not been applied. `new` has the tools of each new flow."""

    weights: dict[str, float] = {}
    new: dict[str, list[str]] = {}


class Memory(msgspec.Struct):
    """`said` is the user's latest words, and `focus` what they were about. Neither ever holds production text.

    `paused` is a run that was stopped part-way, and `stages` what is left of the whole path.
    """

    said: list[str] = []
    focus: list[str] = []
    question: Question | None = None
    mix: Mix | None = None
    paused: str | None = None
    stages: list[Step] = []
    skip_traces: bool = False
    patched_world: bool = False
    decisions: list[Decision] = []

    @classmethod
    def load(cls, root: Path) -> Memory:
        try:
            return msgspec.json.decode((root / _FILE).read_bytes(), type=cls) if (root / _FILE).exists() else cls()
        except msgspec.DecodeError:
            raise InputError(f"{_FILE.as_posix()} is damaged. Remove it: it holds only the chat's context.") from None

    def save(self, root: Path) -> None:
        self.said = self.said[-_TURNS_KEPT:]
        write_text((root / _FILE).with_name(".gitignore"), "*\n")
        write_text(root / _FILE, msgspec.json.encode(self))
