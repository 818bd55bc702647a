"""Keeping a conversation that is played again, after its worker was lost, from calling a live tool again."""

from datetime import UTC, datetime
from pathlib import Path

from runthrough.rehearse.conversation import Call, Conversation, Stage
from runthrough.rehearse.resume import Slot
from runthrough.spec.hashes import digest
from runthrough.spec.scenarios import Scenario
from runthrough.store.folders import RunFolder

_CALLED_BEFORE = (
    "An earlier attempt called a live tool and was lost with its worker, so it was not played again. "
    "Check what that tool did."
)


def claim_of(run: RunFolder, slot: Slot) -> Path:
    return run.path / "live" / digest(*slot)


class LiveOnce(Conversation):
    """Before its first call of a live tool it creates the file `claim`, which only one attempt can do.

    An agent that `wraps` tools of its own may run any that the project has no mock of.
    """

    def __init__(self, id: str, scenario: Scenario, stage: Stage, trial: int, *, claim: Path, wraps: bool) -> None:
        super().__init__(id, scenario, stage, trial)
        self._claim, self._wraps, self._claimed = claim, wraps, False
        if claim.exists():
            self.cut("blocked", _CALLED_BEFORE)

    def begin(self, name: str, arguments: object, *, together: bool = False) -> Call:
        call = super().begin(name, arguments, together=together)
        tool = self.toolbox.get(name)
        with self.lock:
            if (tool.live if tool else self._wraps) and not self._claimed:
                try:
                    self._make_claim(name)
                except FileExistsError:  # a worker that was given up for dead is still playing it
                    raise self.refuse(call, "blocked", _CALLED_BEFORE) from None
        return call

    def _make_claim(self, tool: str) -> None:
        self._claim.parent.mkdir(exist_ok=True)
        with self._claim.open("x", encoding="utf-8", errors="replace") as file:
            print(self.scenario.id, self.trial, self.id, tool, datetime.now(UTC), sep="\n", file=file)
        self._claimed = True
