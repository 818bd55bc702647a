"""How a framework writes its parts. Each file in `frameworks` fills one of these in."""

from collections.abc import Callable
from dataclasses import dataclass, field

from runthrough.author.scan.code import Node
lazy from runthrough.author.scan.component import Component
lazy from runthrough.author.scan.reader import Reader


@dataclass(frozen=True)
class Framework:
    """Names count only where they were imported from one of `packages`, or from a package named `PACKAGE_…`."""

    name: str
    packages: tuple[str, ...]
    agents: tuple[str, ...] = ()
    """Calls that make an agent."""
    sequences: tuple[str, ...] = ()
    """Those of `agents` whose members work one after another."""
    tools: tuple[str, ...] = ()
    """Decorators and calls that make a tool, and base classes of one."""
    toolsets: tuple[str, ...] = ()
    """Calls that hold tools."""
    hand_offs: tuple[str, ...] = ()
    """Calls that stand for the agent that they are given."""
    knowledge: str = "(?!)"
    """A pattern for the calls that make a retrieval source."""
    members: tuple[str, ...] = ()
    """The keys and methods, of an agent or a toolset, that give it tools, agents or knowledge."""
    positions: dict[str, int] = field(default_factory=dict)
    """For the agents and toolsets that take their members without a key, at which position."""
    prompts: tuple[str, ...] = ()
    """The keys and decorators that give an agent its prompt."""
    lone_model: bool = False
    """Whether a tool's only argument, if it is a model, is spread out into its fields."""
    special: Callable[[Reader, Node], list[Component] | None] | None = None
    """Reads what the names above cannot describe, and gives None for anything else."""

    def owns(self, node: Node) -> bool:
        return any(node.dotted.startswith((f"{package}.", f"{package}_")) for package in self.packages)
