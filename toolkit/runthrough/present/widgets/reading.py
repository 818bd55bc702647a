"""One conversation with each verdict and record change at its step, and a list of conversations to open."""

import json
from collections import defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import polars as pl

from runthrough.present.conversation import FULL, Conversations, Excerpt, in_words, shortened
from runthrough.present.display import Html, render
from runthrough.present.widgets.source import Source
from runthrough.spec.rules import Rule
from runthrough.store.grade_tables import CHECKS, RESULTS, SCORES
from runthrough.store.run_tables import CHANGES

PAGE = 6
Row = dict[str, Any]


@dataclass(frozen=True)
class Reading:
    """`verdicts` and `changes` are by `seq`. Verdicts on the whole, or on a step that is not shown, are under None."""

    excerpt: Excerpt
    result: Row | None
    verdicts: dict[int | None, list[Row]]
    changes: dict[int, list[Row]]
    focus: int | None
    masked: bool

    @property
    def frame(self) -> pl.DataFrame:
        """Its steps as they are shown, with the rules that each broke or left unknown."""
        about = {name: self.excerpt.about[name] for name in ("run_id", "conversation_id")}
        rows = [
            about
            | {name: getattr(step, name) for name in ("seq", "kind", "tool", "text", "result", "error")}
            | {
                verdict: [each["rule_id"] for each in self.verdicts[step.seq] if each["verdict"] == verdict]
                for verdict in ("broken", "unknown", "kept")
            }
            for step in self.excerpt.steps
        ]
        return pl.DataFrame(rows, STEPS)


STEPS = pl.Schema(
    {"run_id": pl.String, "conversation_id": pl.String, "seq": pl.Int64}
    | dict.fromkeys(("kind", "tool", "text", "result", "error"), pl.String)
    | dict.fromkeys(("broken", "unknown", "kept"), pl.List(pl.String))
)


class Reader:
    """Reads some conversations together. With `trial`, they show that rule's checks in place of their grading."""

    def __init__(self, source: Source, rows: pl.DataFrame, trial: tuple[Rule, pl.DataFrame] | None = None) -> None:
        spec, ids = source.spec, rows["conversation_id"].to_list()
        runs = [source.store.run(name) for name in rows["run_id"].unique()]
        self._conversations = Conversations(spec, runs, ids, mask=source.mask)
        self._rows = self._conversations.lookup.rows
        self._rules = {rule.id: rule for rule in ([trial[0]] if trial else spec.rules)}
        self._graded, self._mask = trial is None, source.mask
        if trial:
            self._checks = trial[1].filter(pl.col("conversation_id").is_in(ids)).cast({"verdict": pl.String})
            self._checks = self._checks.with_columns(rule_id=pl.lit(trial[0].id))
        else:
            self._checks = self._rows(CHECKS)

    def line(self, row: Row, rule_id: str | None) -> Row:
        """A row of a list, with the conversation's name and why it has that verdict."""
        name, mask = row["conversation_id"], self._conversations.masking(row["conversation_id"])
        own = self._checks.filter(conversation_id=name, verdict=row["verdict"])
        whys = (own.filter(rule_id=rule_id) if rule_id else own)["why"].drop_nulls()
        about = self._conversations.about(name)
        title = about["scenario_id"] or mask(about["external_id"] or name)
        why = next((shortened(mask(why), 160) for why in whys), "")
        return row | {"title": title, "trial": about["trial"], "why": why, "cut_off": about["lost_end"]}

    def read(self, conversation_id: str, rule_id: str | None = None) -> Reading:
        """It opens at the worst check of that rule, or of any."""
        found = list(self._verdicts(conversation_id, self._conversations.masking(conversation_id)))
        found.sort(key=lambda check: ("broken", "unknown", "kept").index(check["verdict"]))
        first = next((each for each in found if rule_id in (None, each["rule_id"])), None)
        focus = first["seq"] if first and (rule_id or first["verdict"] != "kept") else 0
        excerpt = self._conversations.excerpt(conversation_id, focus, None, FULL)
        shown, verdicts = {step.seq for step in excerpt.steps}, defaultdict(list)
        for check in found:
            verdicts[check["seq"] if check["seq"] in shown else None].append(check)
        changes = defaultdict(list)
        for change in self._rows(CHANGES).filter(conversation_id=conversation_id).iter_rows(named=True):
            changes[change["seq"]].append(change | {"fields": list(_fields(change["before"], change["after"]))})
        results = self._rows(RESULTS).filter(conversation_id=conversation_id).to_dicts() if self._graded else []
        masked = self._mask and excerpt.about["scenario_id"] is None
        return Reading(excerpt, next(iter(results), None), verdicts, changes, focus, masked)

    def _verdicts(self, conversation_id: str, mask: Callable[[str], str]) -> Iterator[Row]:
        for check in self._checks.filter(conversation_id=conversation_id).sort("seq").iter_rows(named=True):
            rule = self._rules[check["rule_id"]]
            why = check["why"] and shortened(mask(check["why"]), 600)
            seq = None if rule.site == "conversation" else check["seq"]
            yield check | {"seq": seq, "why": why, "text": rule.text, "severity": rule.severity, "hard": rule.hard}
        if self._graded and self._conversations.about(conversation_id)["scenario_id"]:
            for score in self._rows(SCORES).filter(conversation_id=conversation_id, kind="expectation").to_dicts():
                yield score | {"seq": None, "text": _expected(score["rule_id"]), "severity": "", "hard": True}


def browse(
    source: Source,
    rows: pl.DataFrame,
    at: int,
    *,
    title: str,
    rule_id: str | None,
    trial: tuple[Rule, pl.DataFrame] | None = None,
) -> Html:
    """The page of `rows` that holds row `at`, with that conversation open. The choice `at` moves through them."""
    at = max(0, min(at, rows.height - 1))
    start = at - at % PAGE
    page = rows.slice(start, PAGE)
    reader = Reader(source, page, trial)
    lines = [reader.line(row, rule_id) for row in page.iter_rows(named=True)]
    reading = reader.read(rows["conversation_id"][at], rule_id) if lines else None
    values = {"start": start, "at": at, "total": rows.height, "size": PAGE, "several": trial is not None}
    return render("widgets/browse", title=title, lines=lines, reading=reading, **values)


def _expected(rule_id: str) -> str:
    item = rule_id.removeprefix("expect:")
    return "No other record changes" if item == "changes" else f"The scenario’s expectation {item}"


def _fields(before: str | None, after: str | None) -> Iterator[tuple[str, str | None, str | None]]:
    """Each field that differs, with its old and new value in words."""
    old, new = (json.loads(record or "{}") for record in (before, after))
    for name in dict.fromkeys([*old, *new]):
        if (name in old, old.get(name)) != (name in new, new.get(name)):
            was, now = (
                shortened(in_words(json.dumps(side[name])) or "", 120) if name in side else None for side in (old, new)
            )
            yield name, was, now
