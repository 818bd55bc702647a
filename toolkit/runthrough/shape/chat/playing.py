"""Running, redoing what went stale, and a run that is paused."""

import polars as pl

from runthrough.errors import InputError
from runthrough.grade.aside import judge_of
from runthrough.shape.chat import costs
from runthrough.shape.chat.actions import Played
from runthrough.shape.chat.memory import Step
from runthrough.shape.chat.turn import Status, Turn, Waiting
from runthrough.shape.redo import needs_leave
from runthrough.shape.status import to_redo
from runthrough.store.folders import RunFolder, Store

PAUSED = 'Say "resume", "stop", or a change to make first.'


def latest_rehearsal(store: Store) -> RunFolder | None:
    own = store.real_rehearsals()
    return own[-1] if own else None


def rehearse(turn: Turn, agent: str | None, step: Step) -> Played:
    """The latest rehearsal is played again with its own options, unless another agent is named."""
    project, config = turn.project, turn.project.spec.config
    if (last := latest_rehearsal(project.store)) and agent in (None, last.info["agent"]):
        _leave_to_play(turn, last, step)
        turn.memory.paused = None
        turn.tell(f'Playing "{last.run_id}" again.')
        project.redo(last.run_id, again=True, yes=True)
        return finished(turn, project.run(last.run_id))
    if not (agent := agent or config.agent):
        raise InputError(
            'there is no agent to run. Name one, as in "run scripted:NAME", or set agent in runthrough.yaml.'
        )
    turn.need_yes(costs.of_playing(project.spec, agent, config.caller, config.judge), step)
    turn.memory.paused = None
    turn.tell(f"Rehearsing {agent}.")
    return finished(turn, project.rehearse(agent))


def _leave_to_play(turn: Turn, run: RunFolder, step: Step) -> None:
    spec = turn.project.spec
    turn.need_yes(costs.of_playing(spec, run.info["agent"], run.info["caller"], judge_of(spec, run)[0]), step)


def finished(turn: Turn, played: Played) -> Played:
    """The run, unless it was stopped part-way: then the chat is paused."""
    results = played.results
    if left := results.filter(failure_kind="cancelled").height:
        turn.memory.paused = played.run_id
        turn.tell(f'Paused "{played.run_id}" with {left:,} of {results.height:,} conversations to play. {PAUSED}')
        raise Waiting
    turn.tell(played)
    return played


def run(turn: Turn, agent: str | None = None) -> None:
    played = rehearse(turn, agent, Step("run", {"agent": agent}))
    turn.tell(turn.project.fixes(played.run_id))


def redo(turn: Turn) -> None:
    if turn.memory.paused:
        turn.tell(f"The run is still paused. {PAUSED}")
        return
    project, rows = turn.project, turn.project.status()
    if to_redo(rows).is_empty():
        turn.tell(Status(rows))
        return
    reasons = [f"Redoing this would {acts}."] if (acts := needs_leave(rows)) else []
    if to_redo(rows).filter(pl.col("cost").is_null(), ~pl.col("pays")).height:
        reasons.append("Playing it again calls your agent, which may cost money.")
    if reasons:
        turn.tell(Status(rows))
    turn.need_yes(reasons, Step("redo"))
    turn.tell(Status(done := project.redo(yes=True), done=True))
    for name in done["run_id"].unique(maintain_order=True):
        played = project.run(name)
        if done.filter(run_id=name, action="replay").height:
            finished(turn, played)
        else:
            turn.tell(played)


def after_a_change(turn: Turn) -> None:
    try:
        redo(turn)
    except InputError as error:
        turn.tell(f"The change stands, but what it made stale could not be redone: {error}")


def resume(turn: Turn) -> None:
    """Play what the paused run has left, and whatever a change since has made stale in it."""
    if (name := turn.memory.paused) is None:
        return
    project = turn.project
    _leave_to_play(turn, project.store.run(name), Step("resume"))
    if to_redo(project.status()).filter(run_id=name).height:
        turn.tell(Status(project.redo(name, yes=True), done=True))
    played = project.run(name)
    if played.results.filter(failure_kind="cancelled").height and name not in to_redo(project.status())["run_id"]:
        played = project.resume(name)
    turn.memory.paused = None
    finished(turn, played)


def stop(turn: Turn) -> None:
    memory = turn.memory
    if memory.paused:
        turn.tell(f'Stopped. "{memory.paused}" keeps what it played, and the rest counts as incomplete.')
        turn.decided(f'Left "{memory.paused}" unfinished.', f'runthrough run --resume "{memory.paused}"')
    else:
        turn.tell("Stopped." if memory.stages else "Nothing is running.")
    memory.paused, memory.stages = None, []
