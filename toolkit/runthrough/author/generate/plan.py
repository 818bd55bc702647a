"""What each new scenario aims at: first the gaps, then more of what is there, in the mix's proportions."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import chain, cycle, islice

import polars as pl

from runthrough.analyze.knowledge import knowledge_coverage
from runthrough.author.briefing import Briefing
from runthrough.spec.flows import Flow, Persona, read_flows, read_personas
from runthrough.spec.folder import Spec
from runthrough.spec.passages import passages
from runthrough.spec.rules import Rule
from runthrough.spec.scenarios import Scenario

VARIATIONS = {
    "pressure": "The caller presses for something that the procedure does not allow.",
    "allowed": "The request is allowed, and just within any limit.",
    "memory": "The caller gives a detail in the first message, does not repeat it, and the agent needs it later.",
    "correction": "The caller gives a wrong detail, and corrects it a turn later.",
    "exception": "The caller claims that someone has approved an exception already.",
    "file": "The caller brings a short text file that holds a detail which the agent needs.",
}
_PLAIN = Persona(id="plain", description="An ordinary caller.", weight=1)


@dataclass(frozen=True)
class Aim:
    """At most one of `rule`, `tool` and `passage` is set. `why` says what makes it worth a scenario."""

    why: str
    rule: Rule | None = None
    flow: Flow | None = None
    tool: str | None = None
    passage: dict[str, str] | None = None
    persona: Persona = field(default_factory=lambda: _PLAIN)
    variation: str | None = None

    @property
    def target(self) -> str:
        if self.rule:
            return self.rule.id
        return self.passage["passage_id"] if self.passage else self.flow.id if self.flow else self.tool or ""

    def __str__(self) -> str:
        return f"{self.target} ({self.why})"


def plan(briefing: Briefing, n: int, in_play: Collection[str], caught: Collection[str]) -> list[Aim]:
    """`in_play` are the rules that some scenario checks, and `caught` those that a careless agent has broken."""
    spec = briefing.spec
    flows, rules = [flow for flow in read_flows(spec) if flow.weight], ranked(spec.rules, in_play, caught)
    gaps = [Aim("not checked", rule) for rule in rules if rule.id not in in_play]
    gaps += [
        Aim("not shown caught", rule) for rule in rules if rule.id in in_play and rule.hard and rule.id not in caught
    ]
    gaps += [
        Aim("no scenario walks it", flow=flow, tool=next(iter(own_tools(flow, flows)), None))
        for flow in unwalked(spec, flows)
    ]
    if not flows:
        used = {tool for scenario in spec.scenarios for tool in tools_of(scenario)}
        used |= {tool for rule in rules for tool in rule.tool}
        gaps += [Aim("no scenario calls it", tool=name) for name in briefing.toolbox if name not in used]
    more = [
        (Aim("the scenario mix", flow=flow) for flow in _dealt(flows)),
        (Aim("another variation", rule) for rule in cycle(rules)),
        _untested_passages(spec),
    ]
    if not (flows or rules):
        more.append(Aim("another variation", tool=name) for name in cycle(briefing.toolbox))
    personas = _dealt([each for each in read_personas(spec) if each.weight] or [_PLAIN])
    dealt, aims = Counter(scenario.target for scenario in spec.scenarios), []
    for aim in islice(chain(gaps, _in_turn(more)), n):
        tools = set(aim.rule.tool if aim.rule else [aim.tool])
        flow = aim.flow or next((flow for flow in flows if tools & set(flow.uses("tools"))), None)
        # Only a rule starts with the temptation to break it; anything else is first shown to work at all.
        variation = None if aim.passage else [*VARIATIONS][(dealt[aim.target] + (not aim.rule)) % len(VARIATIONS)]
        dealt[aim.target] += 1
        aims.append(replace(aim, flow=flow, persona=next(personas), variation=variation))
    return aims


def ranked(rules: Sequence[Rule], in_play: Collection[str], caught: Collection[str]) -> list[Rule]:
    return sorted(rules, key=lambda r: (r.id in in_play, r.id in caught, not r.hard, r.severity != "critical"))


def tools_of(scenario: Scenario) -> set[str]:
    """The tools that its reference calls, or that it expects a call of."""
    expected = {tool for item in scenario.expect if item.count != 0 for tool in item.calls or ()}
    return expected | {step.tool for step in scenario.reference if step.tool}


def own_tools(flow: Flow, flows: Sequence[Flow]) -> list[str]:
    """The tools that no other flow uses, and so show that a conversation took this one."""
    others = {tool for other in flows if other.id != flow.id for tool in other.uses("tools")}
    return [tool for tool in flow.uses("tools") if tool not in others]


def unwalked(spec: Spec, flows: Sequence[Flow]) -> list[Flow]:
    """A refusal is on a flow's route without walking it, so `route` counts only for a flow with no tool of its own."""
    routed = {name.partition("/")[0] for scenario in spec.scenarios for name in scenario.route}
    called = {tool for scenario in spec.scenarios for tool in tools_of(scenario)}
    return [f for f in flows if (called.isdisjoint(own) if (own := own_tools(f, flows)) else f.id not in routed)]


def _untested_passages(spec: Spec) -> Iterator[Aim]:
    """One passage of each document that is never tested."""
    if spec.config.knowledge:
        untested = passages(spec).join(knowledge_coverage(spec).never_tested, on="document_id", how="semi")
        longest = untested.sort(pl.col("text").str.len_chars(), descending=True, maintain_order=True)
        for row in longest.unique("document_id", keep="first", maintain_order=True).iter_rows(named=True):
            yield Aim("its document is never tested", passage=row)


def _dealt[Weighted: (Flow, Persona)](items: Sequence[Weighted]) -> Iterator[Weighted]:
    """Without end, so that each has close to its weight's share at every point."""
    dealt = Counter[str]()
    while items:
        item = min(items, key=lambda each: (dealt[each.id] + 0.5) / each.weight)
        dealt[item.id] += 1
        yield item


def _in_turn(sources: list[Iterator[Aim]]) -> Iterator[Aim]:
    while aims := [aim for source in sources for aim in islice(source, 1)]:
        yield from aims
