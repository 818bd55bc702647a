"""What would cost money or have real effects, in the words that the user is asked in."""

from collections.abc import Iterable

from runthrough.llm.door import Door
from runthrough.rehearse.tools import load_tools
from runthrough.shape.chat.turn import Turn
from runthrough.spec.folder import Spec


def paid(spec: Spec, models: Iterable[str | None]) -> list[str]:
    """Those that `runthrough.yaml` does not price at 0."""
    door = Door(spec.config.models)
    named = dict.fromkeys(name for name in models if name and name not in ("none", "scripted"))
    return [name for name in named if not (price := door.settings(name).price) or price.input or price.output]


def of_drafting(turn: Turn, what: str) -> list[str]:
    spec = turn.project.spec
    return [f"{what} calls {name}, which may cost money." for name in paid(spec, [turn.model or spec.config.model])]


def of_playing(spec: Spec, agent: str, caller: str | None, judge: str | None) -> list[str]:
    """Any agent but a scripted one may call a model, where runthrough cannot see it."""
    own = None if agent in ("noop", "reference") or agent.startswith("scripted:") else agent
    reasons = [f"Playing calls {name}, which may cost money." for name in paid(spec, [own, caller, judge])]
    live = [name for name, tool in load_tools(spec).items() if tool.live]
    return reasons + [f"These tools are live, and would run for real: {', '.join(live)}."] * bool(live)
