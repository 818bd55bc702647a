"""What drafting, generating and auditing came to, as text for a terminal and as HTML for a notebook."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import NamedTuple

import polars as pl

from runthrough.present.words import count, some
lazy from runthrough.author.audit import Audit
lazy from runthrough.author.draft import Drafting
lazy from runthrough.author.generate import Generation
lazy from runthrough.present.display import render

_MOST_IN_A_NOTEBOOK = 200


class Entry(NamedTuple):
    label: str
    text: str
    detail: str | None = None


Section = tuple[str, list[Entry]]


class Result(ABC):
    """`frame` has the rows, and `summary` is a few lines on them."""

    frame: pl.DataFrame

    @property
    @abstractmethod
    def summary(self) -> str: ...

    @abstractmethod
    def _sections(self) -> Iterator[Section]: ...

    def __repr__(self) -> str:
        lines = []
        for title, entries in (section for section in self._sections() if section[1]):
            lines.append(f"{title} ({len(entries):,})")
            for label, text, detail in entries:
                lines.append(f"  {label}: {text}" if label else f"  {text}")
                lines += [f"      {line}" for line in (detail or "").splitlines()]
            lines.append("")
        return "\n".join([*lines, self.summary])

    def _repr_html_(self) -> str:
        sections = [section for section in self._sections() if section[1]]
        return render("review_result", summary=self.summary, sections=sections, most=_MOST_IN_A_NOTEBOOK)._repr_html_()


class Drafted(Result):
    _TITLES = {
        "drafted": "Drafted, awaiting review",
        "waiver_proposed": "Proposed as needing no rule, awaiting review",
        "needs_tool": "No rule, since the model found no tool for it",
        "refused": "No rule, since the draft was refused",
        "not_tried": "No rule, since the model did not answer",
        "partly_covered": "Only partly covered by a rule",
        "needs_rule": "Sentences that need a rule",
    }

    def __init__(self, drafting: Drafting) -> None:
        self.frame, self._drafting = drafting.frame, drafting

    @property
    def summary(self) -> str:
        drafting, status = self._drafting, self.frame["status"]
        if not self.frame.height:
            return "Every sentence of the procedure has a rule or is waived."
        drafted, waivers = ((status == name).sum() for name in ("drafted", "waiver_proposed"))
        lines = [f"Sentences that still need a rule, in whole or in part: {self.frame.height - int(drafted):,}."]
        if drafting.model:
            asked = self.frame.height - int(status.is_in(["needs_rule", "partly_covered"]).sum())
            lines.insert(0, f"Rules drafted: {drafted:,}, for {count(asked, 'sentence')}. {_spent(drafting)}")
        else:
            lines.append("Write them in rules.yaml, or have them drafted: runthrough draft --model MODEL")
        if not drafting.has_tools:
            lines.append(
                "The project has no tools, so no rule about an action can be drafted. Try: runthrough scan PATH"
            )
        return "\n".join(lines + ["Next: runthrough review"] * bool(drafted or waivers))

    def _sections(self) -> Iterator[Section]:
        for status, title in self._TITLES.items():
            entries = []
            for row in self.frame.filter(status=status).iter_rows(named=True):
                details = row["id"], row["unquoted"] and f"Not covered before: {row['unquoted']}", row["reason"]
                entries.append(Entry(row["where"], row["sentence"], "\n".join(filter(None, details))))
            yield title, entries


class Generated(Result):
    def __init__(self, generation: Generation) -> None:
        self.frame, self.calibration, self.stage = generation.frame, generation.calibration, generation.stage
        self._generation = generation

    @property
    def summary(self) -> str:
        made, kept = self._generation, self.frame.filter(status="kept").height
        lines = [f"Scenarios kept: {kept:,} of {self.frame.height:,}. {_spent(made)}"]
        if not (self.frame.height or made.model or made.stage == "calibrating"):
            lines.append("No rule compares a field with a figure or a span of time. Name a model with --model.")
        if made.unplayed:
            lines.append(f"Rules that no scenario puts in play: {some(made.unplayed)}.")
        draft = f"The suite is a draft, at the stage: {made.stage}. {made.note}"
        return "\n".join([*lines, "Stage: final. Next: runthrough audit" if made.stage == "final" else draft])

    def _sections(self) -> Iterator[Section]:
        checks = self.calibration.iter_rows()
        yield (
            "Calibration, which checks the simulator and is no part of the suite",
            [Entry("failed" if reason else "shown", about, reason) for _, about, _, reason in checks],
        )
        for status, title in ("kept", "Kept"), ("refused", "Rejected"), ("not_tried", "Not tried"):
            rows = self.frame.filter(status=status).iter_rows()
            yield title, [Entry(name or "", about, reason) for name, about, _, reason in rows]


class Audited(Result):
    _TITLES = {
        "changed": "Changed",
        "needs": "Needed from you",
        "agent_bug": "Agent bugs caught",
        "limit": "What limits the result",
    }

    def __init__(self, audit: Audit) -> None:
        self.frame, self.status, self._audit = audit.frame, audit.status, audit

    @property
    def summary(self) -> str:
        said = self.frame.filter(section="status")["message"][0]
        return f"Status: {self.status}\n{said} {_spent(self._audit)}"

    def _sections(self) -> Iterator[Section]:
        for section, title in self._TITLES.items():
            entries = []
            for (area, cause), rows in self.frame.filter(section=section).group_by(
                "area", "cause", maintain_order=True
            ):
                lines = (": ".join(filter(None, row)) for row in rows.select("where", "subject", "message").iter_rows())
                entries.append(Entry(area, cause, "\n".join(lines)))
            yield title, entries
        for level, title in ("qualified", "Criteria for qualified"), ("validated", "Further criteria for validated"):
            criteria = self.frame.filter(section="criterion", cause=level).select("met", "message").iter_rows()
            yield (
                title,
                [Entry({True: "met", False: "NOT MET", None: "not checked"}[met], text) for met, text in criteria],
            )


def _spent(work: Drafting | Generation | Audit) -> str:
    if not work.model:
        return "No model was used."
    return f"Model: {work.model}, {'cost unknown' if work.cost is None else f'${work.cost:,.2f}'}."
