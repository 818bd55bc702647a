"""The scenario mix: a plan that is refined turn by turn, and the new set of scenarios that follows from it."""

import re
from typing import Literal

import msgspec
import polars as pl

from runthrough.author.briefing import Briefing, is_private
from runthrough.author.generate import MAX_SCENARIOS
from runthrough.author.proposing import Refused, free_id
from runthrough.llm.prompts import tagged
from runthrough.shape.chat import costs, playing, words
from runthrough.shape.chat.asking import Asking
from runthrough.shape.chat.memory import Mix, Step
from runthrough.shape.chat.of_map import described, listed
from runthrough.shape.chat.turn import Turn, Waiting
from runthrough.shape.edits import AddFlow, ChangeFlow, RetireScenario
from runthrough.shape.edits.base import BaseEdit
from runthrough.spec.flows import read_flows
from runthrough.spec.folder import Spec
from runthrough.spec.versions import Versions

_FACTORS = {"more": 2.0, "less": 0.5, "drop": 0.1}
_MOSTLY = 0.7
_LEAST_WEIGHT = 0.01


class Wish(msgspec.Struct):
    label: str
    how: Literal["more", "less", "drop", "mostly"]
    flow: str
    tools: list[str]


class Wishes(msgspec.Struct):
    wishes: list[Wish]


def plan_mix(turn: Turn, asking: Asking) -> None:
    """Refine the plan, and show it. No file changes until a number of scenarios is given."""
    flows, tools = read_flows(asking.spec), Briefing(asking.spec).arguments
    before = {flow.id: flow.weight for flow in flows}
    old = turn.memory.mix or Mix()
    mix = Mix(before | {name: old.weights[name] for name in old.weights if name in (*before, *old.new)}, dict(old.new))

    def verify(form: Wishes) -> list[Wish]:
        for wish in (wish for wish in form.wishes if not words.telling(wish.label) & words.telling(asking.text)):
            raise Refused(f'the label "{wish.label}" is not in the request. Copy its words.')
        return list({wish.label: wish for wish in form.wishes}.values())

    known = described(flows) | dict.fromkeys(mix.new, "")
    context = tagged(flows="\n".join([listed(flows), *mix.new]), tools=", ".join(tools))
    unrecognised = []
    for wish in asking.fill("mix", Wishes, verify, *context):
        name, own = _flow_of(wish, known), [tool for tool in wish.tools if tool in tools]
        if name is None and own and wish.how in ("more", "mostly"):
            mix.new[name := free_id(wish.label, mix.weights)] = own
            mix.weights[name] = sum(mix.weights.values()) / len(mix.weights) / 2 if mix.weights else 0.5
        if name is None:
            unrecognised.append(wish.label)
        else:
            mix.weights[name] = _reweighted(mix.weights, name, wish, asking.text)
    turn.memory.mix = mix
    if mix.weights:
        turn.tell("The plan for the scenario mix. A star marks a new flow.", _table(before, mix))
    if unrecognised:
        turn.tell(f"Not recognised, so left out: {', '.join(unrecognised)}.")
    raise turn.ask("plan", 'Refine it with "also", "less of" or "drop", or say that it looks good.', Step("how_many"))


def _flow_of(wish: Wish, known: dict[str, str]) -> str | None:
    """The flow that has the label's words, else the model's match, which the user sees in the plan."""
    fits = words.nearest(wish.label, known)
    best = [name for name, fit in fits.items() if fit and fit == max(fits.values())]
    return wish.flow if wish.flow in best or (wish.flow in known and not best) else next(iter(best), None)


def _reweighted(weights: dict[str, float], name: str, wish: Wish, text: str) -> float:
    """A weight is never 0, so a flow that is dropped stays in the map and can come back."""
    others = sum(weights.values()) - weights[name]
    percent = re.search(rf"(?i)\b([1-9]\d?) ?(?:%|per ?cent)(?: \w+)? {re.escape(wish.label)}", text)
    if others and (percent or wish.how == "mostly"):
        share = int(percent[1]) / 100 if percent else _MOSTLY
        weight = others * share / (1 - share)
    else:
        weight = (weights[name] or (wish.how == "more")) * _FACTORS.get(wish.how, 1)
    return max(round(weight, 2), _LEAST_WEIGHT) if weight else 0


def _table(before: dict[str, float], mix: Mix) -> pl.DataFrame:
    def share(weights: dict[str, float], name: str) -> str | None:
        return f"{weights[name] / sum(weights.values()):.1%}" if weights.get(name) else None

    rows = [
        (name + " *" * (name in mix.new), share(before, name), share(mix.weights, name), f"{weight:g}")
        for name, weight in mix.weights.items()
    ]
    return pl.DataFrame(rows, dict.fromkeys(("flow", "before", "after", "weight"), pl.String), orient="row")


def ask_how_many(turn: Turn) -> Waiting:
    old = len(_replaceable(turn.project.spec))
    text = f"How many scenarios shall I generate? {old:,} of today's go to history. 0 keeps today's set."
    return turn.ask("number", text, Step("regenerate"))


def how_many(turn: Turn) -> None:
    raise ask_how_many(turn)


def regenerate(turn: Turn, n: int) -> None:
    """The old set is retired only once some of the new one has landed, so a weak model cannot empty the suite."""
    if n > MAX_SCENARIOS:
        turn.tell(f"The most at one time is {MAX_SCENARIOS:,}.")
        raise ask_how_many(turn)
    project = turn.project
    turn.need_yes(costs.of_drafting(turn, f"Generating {n:,} scenarios") if n else [], Step("regenerate", {"n": n}))
    if edits := _mix_edits(project.spec, turn.memory.mix or Mix()):
        applied = project.apply(edits)
        turn.decided(" ".join(applied.summary), "undo", applied.edit_id)
        turn.tell(applied)
    turn.memory.mix = None
    if not n:
        turn.tell("The scenarios stay as they are.")
        return
    old = _replaceable(project.spec)
    if not generate(turn, n):
        turn.tell("No new scenario stood up to its checks, so the old set stays.")
        return
    if old:
        applied = project.apply([RetireScenario(id=name) for name in old])
        turn.decided(f"Moved {len(old):,} scenarios to history/scenarios.yaml.", "undo", applied.edit_id)
        turn.tell(f"{len(old):,} scenarios went to history/scenarios.yaml. Published ones and regressions stay.")
    playing.after_a_change(turn)


def generate(turn: Turn, n: int) -> list[str]:
    turn.tell(made := turn.project.generate(n, model=turn.model))
    if kept := made.frame.filter(status="kept")["id"].to_list():
        turn.decided(f"Generated {len(kept):,} draft scenarios.", "runthrough review --reject ID")
    return kept


def _mix_edits(spec: Spec, mix: Mix) -> list[BaseEdit]:
    today = {flow.id: flow.weight for flow in read_flows(spec)}
    return [
        ChangeFlow(id=name, weight=weight) if name in today else AddFlow(id=name, weight=weight, tools=mix.new[name])
        for name, weight in mix.weights.items()
        if weight != today.get(name) and name in (*today, *mix.new)
    ]


def _replaceable(spec: Spec) -> list[str]:
    """What came from production or a regression is no part of the mix."""
    versions = Versions(spec)
    return [each.id for each in spec.scenarios if not (is_private(each) or versions.frozen(each.id))]
