"""Where a flow's shapes go. Its steps run down the page, each with what it uses beside it, so no two uses cross."""

from dataclasses import dataclass, field
from typing import Any

from rich.cells import cell_len, set_cell_size

Row = dict[str, Any]

WIDTH, HEADER = 440, 50
STEP_X, STEP_WIDTH, PART_X, PART_WIDTH, HEIGHT = 42, 144, 256, 176, 24
_PITCH, _GAP, _CAPTION = 28, 10, 12
_LANES = 5

# Each outline is drawn from its left middle, so that an edge ends where the shape starts.
OUTLINES = {
    "step": "m0 0a12 12 0 0 1 12-12h{24}a12 12 0 0 1 0 24h-{24}a12 12 0 0 1-12-12z",
    "tool": "m0 0v-11h{0}v22h-{0}z",
    "skill": "m0 0l9-11h{18}l9 11l-9 11h-{18}z",
    "sub_agent": "m0 0v-11h{0}v22h-{0}zm5-11v22m{10} 0v-22",
    "knowledge": "m0 0a6 11 0 0 1 6-11h{12}a6 11 0 0 1 0 22h-{12}a6 11 0 0 1-6-11zm{6}-11a6 11 0 0 0 0 22",
}


def outline(kind: str, width: int) -> str:
    """The path of a shape. `{N}` in its outline is the width less N."""
    return OUTLINES[kind].format(*range(width, width - 25, -1))


def fitted(text: str, cells: int) -> str:
    text = " ".join(text.split())
    return text if cell_len(text) <= cells else set_cell_size(text, cells - 1).rstrip() + "…"


@dataclass
class Card:
    """One flow's picture: its rows of `nodes` and `edges`, each with where it is drawn."""

    flow: Row
    nodes: list[Row] = field(default_factory=list)
    edges: list[Row] = field(default_factory=list)
    height: int = HEADER


def lay_out(nodes: list[Row], edges: list[Row]) -> Card:
    """`nodes` are one flow's: itself, its own parts, then each step followed by its parts."""
    card, at = Card(nodes[0]), {row["node"]: row for row in nodes}
    y = HEADER + 6
    for holder in (row for row in nodes if row["kind"] in ("flow", "step")):
        uses = [edge for edge in edges if edge["start"] == holder["node"] and edge["kind"] != "then"]
        if holder["kind"] == "step":
            caption = "; ".join(dict.fromkeys(e["when"] for e in edges if e["end"] == holder["node"] and e["when"]))
            y += _CAPTION if caption else 0
            card.nodes.append(_placed(holder, STEP_X, y + HEIGHT // 2, STEP_WIDTH) | {"caption": caption})
        top = y + HEIGHT // 2
        for number, edge in enumerate(uses):
            level = top + number * _PITCH
            card.nodes.append(_placed(at[edge["end"]], PART_X, level, PART_WIDTH))
            start = f"M{STEP_X + STEP_WIDTH} {top}h8" if holder["kind"] == "step" else f"M{PART_X - 62} {HEADER}"
            path = f"{start}V{level}H{PART_X - 5}"
            card.edges.append(edge | {"path": path, "tip": (PART_X, level, 0), "label": (PART_X - 33, level - 4)})
        if uses or holder["kind"] == "step":
            y += max(len(uses), 1) * _PITCH + _GAP
    card.edges += _between_steps([row for row in card.nodes if row["kind"] == "step"], edges)
    card.height = y + 2
    return card


def _placed(row: Row, x: int, y: int, width: int) -> Row:
    """A name that is a little too long is squeezed, and a longer one is cut."""
    room = 21 if row["kind"] == "step" else 24
    label = fitted(row["name"], room + 6)
    squeezed = width - 18 if cell_len(label) > room else None
    return row | {"x": x, "y": y, "width": width, "label": label, "squeezed": squeezed}


def _between_steps(steps: list[Row], edges: list[Row]) -> list[Row]:
    """An edge to the next step goes straight down. The others go round by the margin, short ones innermost."""
    order = {row["node"]: number for number, row in enumerate(steps)}
    spans = [(order[edge["start"]], order[edge["end"]], edge) for edge in edges if edge["kind"] == "then"]
    lanes: list[tuple[int, int, int]] = []
    drawn = []
    for start, end, edge in sorted(spans, key=lambda span: abs(span[1] - span[0])):
        leaves, arrives = steps[start]["y"], steps[end]["y"]
        if end == start + 1:
            x, tip = STEP_X + 22, arrives - HEIGHT // 2
            drawn.append(edge | {"path": f"M{x} {leaves + HEIGHT // 2}V{tip - 4}", "tip": (x, tip, 90), "label": None})
            continue
        low, high = sorted((start, end))
        taken = {lane for lane, first, last in lanes if first <= high and low <= last}
        lane = next((lane for lane in range(_LANES) if lane not in taken), _LANES - 1)
        lanes.append((lane, low, high))
        leaves, arrives = leaves + 5, arrives - 5
        x, turn = STEP_X - 13 - 6 * lane, 4 if arrives > leaves else -4
        path = f"M{STEP_X + 1} {leaves}H{x + 4}q-4 0-4 {turn}V{arrives - turn}q0 {turn} 4 {turn}H{STEP_X - 3}"
        drawn.append(edge | {"path": path, "tip": (STEP_X + 1, arrives, 0), "label": None})
    return drawn
