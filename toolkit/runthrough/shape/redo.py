"""Playing again what went stale. Grading comes afterwards."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl

from runthrough.errors import InputError
from runthrough.llm.door import Door
from runthrough.rehearse.cast import agent_name
from runthrough.rehearse.journal import playing
from runthrough.rehearse.rehearsal import Rehearsal
from runthrough.rehearse.resume import Slot
from runthrough.rehearse.runner import describe
from runthrough.shape.redo_carrying import carry
from runthrough.shape.status import Stale, current_runs
from runthrough.store.folders import Store
from runthrough.store.generations import new_generation, take_places
from runthrough.store.run_tables import CONVERSATIONS
lazy from runthrough.verify.probe import probe


def needs_leave(rows: pl.DataFrame) -> str | None:
    """What these rows of `status` would do that is not done unasked."""
    paid, live = rows.filter("pays"), sorted({name for names in rows["live"] for name in names})
    amount = "an unknown amount" if paid["cost"].has_nulls() else f"about {dollars(paid['cost'])}"
    acts = [f"spend {amount} on models"] * bool(paid.height) + [f"run {', '.join(live)} for real"] * bool(live)
    return " and ".join(acts) or None


def dollars(costs: pl.Series) -> str:
    """Their sum, which shows as nothing only if it is."""
    total = float(costs.sum())
    return "unknown" if costs.has_nulls() else f"${max(total, 0.01) if total else 0:,.2f}"


class Replay:
    """The next generation of one rehearsal. Making one refuses what it can, and writes nothing."""

    def __init__(self, stale: Stale, door: Door, address: str | None) -> None:
        self._stale, differences = stale, stale.differences
        if not differences.today:
            raise InputError(f'none of the scenarios of "{stale.run.run_id}" is left to play. Start a new run.')
        typed = (each for each in (address, stale.spec.config.agent) if each and agent_name(each) == differences.agent)
        agent = next(typed, differences.agent)
        if "…" in agent and stale.replays.why:
            raise InputError(f"the credentials in {agent} were not stored. Give the address with --agent.")
        self._options = replace(differences.options, agent=agent, scenarios=differences.settings.get("chosen"))
        self._rehearsal = Rehearsal(stale.spec, self._options, differences.lineup, differences.now, door)

    def play(self) -> bool:
        """False if it was stopped. It is then a run with conversations left, and has lost none that were paid for."""
        stale, store, run_id = self._stale, self._stale.store, self._stale.run.run_id
        with playing(stale.run), new_generation(store, run_id) as new:
            describe(new, run_id, stale.spec, self._options, self._rehearsal, stale.differences.lineup, stale.run)
            carry(stale.run, new, stale.replays.kept)
        take_places(store)
        slots = sorted((Slot(*slot) for slot in stale.replays.why), key=lambda slot: slot.trial)
        if not slots:
            return True
        with playing(run := store.run(run_id)):
            self._rehearsal.play(run, slots)
        played = run.read(CONVERSATIONS, "conversation_id", "failure_kind")
        fresh = played.filter(~pl.col("conversation_id").is_in(stale.replays.kept.implode()))
        return fresh.height == len(slots) and "cancelled" not in fresh["failure_kind"]


def probe_again(stale: Stale) -> None:
    store, run_id = stale.store, stale.run.run_id
    real = [run for run in current_runs(store) if run.info["origin"] == "rehearsal" and not run.info["careless"]]
    source = max(real, key=lambda run: run.info["started_at"], default=None)
    with TemporaryDirectory(dir=store.path / "runs", prefix=".probing-") as folder:
        made = probe(stale.spec, Store(Path(folder)), name=run_id, run=source, only_its_scenarios=False)
        with new_generation(store, run_id) as new:
            for each in made.path.iterdir():
                each.rename(new.path / each.name)
    take_places(store)
