"""Failures and their conversations as HTML for a notebook. A notebook gets saved and shared, so all text is masked."""

from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from runthrough.traces.privacy import Masker

if TYPE_CHECKING:
    from runthrough.present.failures import ProductionFailures

MAX_ROWS = 50
_LEAD, _FOLLOW, _MOST_SHOWN = 2, 3, 200


@dataclass(frozen=True, repr=False)
class Html:
    text: str

    def _repr_html_(self) -> str:
        return self.text


def failures_html(failures: "ProductionFailures") -> Html:
    return Html(_macros().table(failures, failures.frame.head(MAX_ROWS).to_dicts()))


def conversation_html(failures: "ProductionFailures", occurrence: dict[str, Any]) -> Html:
    """It opens at the step that broke: what is well before or after is folded away."""
    conversation, events, broken = failures.transcript(occurrence["conversation_id"])
    masker = Masker.of(failures.spec).learn_events(events, conversation["metadata"])
    seq = occurrence["seq"]
    start = seq if occurrence["origin_seq"] is None else occurrence["origin_seq"]
    title = failures.row(occurrence["failure_id"])["title"]
    notes: dict[int, list[str]] = {seq: [] if occurrence["kind"] == "rule" else [title]}
    for check in masker.events(broken).iter_rows(named=True):
        notes.setdefault(check["seq"], []).append(f"{check['rule_id']}: {check['why']}")
    near = events.filter(events["seq"].is_between(seq - _MOST_SHOWN, seq + _MOST_SHOWN), events["kind"] != "system")
    rows = [
        event
        | {"notes": notes.get(event["seq"], []), "here": event["seq"] == seq, "starts": event["seq"] == start != seq}
        for event in masker.events(near).iter_rows(named=True)
    ]
    parts = (
        [row for row in rows if row["seq"] < start - _LEAD],
        [row for row in rows if start - _LEAD <= row["seq"] <= seq + _FOLLOW],
        [row for row in rows if row["seq"] > seq + _FOLLOW],
    )
    name = masker.text(conversation["external_id"] or conversation["conversation_id"])
    time = occurrence["time"] and f"{failures.spec.config.in_zone(occurrence['time']):%Y-%m-%d %H:%M}"
    about = [f"Conversation {name}", time, conversation["completeness"] == "partial" and "partial"]
    return Html(_macros().conversation(title, " · ".join(filter(None, about)), *parts))


@cache
def _macros() -> Any:
    environment = Environment(loader=PackageLoader("runthrough.present"), autoescape=True, undefined=StrictUndefined)
    return environment.get_template("failures.html.j2").module
