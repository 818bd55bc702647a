"""What a scan finds."""

from dataclasses import dataclass, field
from typing import Any, Literal

Kind = Literal["agent", "sub_agent", "tool", "skill", "knowledge", "prompt"]


@dataclass(eq=False)
class Component:
    """A part of the agent. A tool's `args` are as `tools.yaml` declares them, or None where the code does not say."""

    name: str
    kind: Kind
    file: str
    line: int
    framework: str
    description: str = ""
    args: dict[str, dict[str, Any]] | None = None
    reply: Any = "ok"
    uses: list[Component] = field(default_factory=list, repr=False)
    steps: dict[str, list[Component]] = field(default_factory=dict, repr=False)
    """A graph's nodes or a sequence's members, each with what it uses."""
    edges: list[tuple[str, str]] = field(default_factory=list)

    @property
    def is_agent(self) -> bool:
        return self.kind in ("agent", "sub_agent")

    @property
    def signature(self) -> str | None:
        if self.kind != "tool" or self.args is None:
            return None
        args = (f"{name}: {each['type']}{'?' * ('required' in each)}" for name, each in self.args.items())
        return f"{self.name}({', '.join(args)})"

    def use(self, others: list[Component]) -> None:
        self.uses = [each for each in dict.fromkeys([*self.uses, *others]) if each is not self]

    def used(self, *kinds: str) -> list[str]:
        return list(dict.fromkeys(each.name for each in self.uses if each.kind in kinds))

    def team(self) -> dict[Component, list[Component]]:
        """This agent and each that it leads to, with the shortest chain of hand-offs there."""
        chains = {self: [self]}
        for agent in (pending := [self]):
            for other in (other for other in agent.uses if other.is_agent and other not in chains):
                chains[other] = [*chains[agent], other]
                pending.append(other)
        return chains


def mark_sub_agents(found: list[Component]) -> None:
    """An agent that only its own sub-agents hand back to is still the one that callers reach."""
    agents = [each for each in found if each.is_agent]
    teams = {agent: agent.team() for agent in agents}
    for agent in sorted(agents, key=lambda each: (-len(teams[each]), -len(each.used("agent", "sub_agent")))):
        if agent.kind == "agent":
            for other in list(teams[agent])[1:]:
                other.kind = "sub_agent"
