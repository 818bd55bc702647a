"""Occurrences grouped into distinct failures, and the ways to narrow and open them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import UTC, date, datetime, time
from functools import cached_property
from typing import Any, Self

import polars as pl

from runthrough.analyze.failures.conversations import ID
from runthrough.analyze.failures.metadata import Metadata
from runthrough.analyze.failures.numbered import Numbered, Period
from runthrough.analyze.failures.occurrences import occurrence_files, records_calls
from runthrough.analyze.failures.replay_status import replay_status
from runthrough.analyze.failures.titles import title
from runthrough.errors import InputError, did_you_mean
from runthrough.spec.folder import Spec
from runthrough.store.failure_tables import FAILURES, OCCURRENCES
from runthrough.store.folders import Lookup, RunFolder, Store, scan
from runthrough.store.grade_tables import CHECKS, RULES, SCORES
from runthrough.store.run_tables import CONVERSATIONS, EVENTS, REPLACED
from runthrough.store.table import Table
lazy from runthrough.traces.privacy import Masker

_RANK = {"critical": 0, "high": 1, None: 1, "medium": 2, "low": 3, "advisory": 4, "info": 5}
_SAMPLE = 20_000
Moment = datetime | date | str


@dataclass(frozen=True)
class Failures:
    """The failures in some imports, narrowed by any `where`. Nothing is read until it is asked for."""

    spec: Spec
    store: Store
    runs: Sequence[RunFolder]
    narrowed_to: Numbered | None = field(default=None, repr=False)
    narrowed_from: Failures | None = field(default=None, repr=False)

    def where(
        self,
        *,
        failure: str | None = None,
        rule: str | None = None,
        tool: str | None = None,
        since: Moment | None = None,
        until: Moment | None = None,
        metadata: Mapping[str, object] | None = None,
    ) -> Self:
        """Only these. Times are of a conversation's start, and a day given as `until` is included."""
        own, whole = [], []
        if failure is not None:
            own.append(pl.col("failure_id") == self.row(failure)["failure_id"])
        if rule is not None:
            if rule not in self.rules:
                raise InputError(f'no rule "{rule}".{did_you_mean(rule, self.rules)}')
            own.append(pl.col("failure_id").is_in([f"rule-{rule}", rule]))
        if tool is not None:
            if self.runs and not self._all._shows_tool(tool):
                raise InputError(f'no conversation calls the tool "{tool}".{did_you_mean(tool, self._all.tools)}')
            own.append(pl.col("tool") == tool)
        if since is not None:
            whole.append(pl.col("started_at") >= self._moment(since, time.min))
        if until is not None:
            whole.append(pl.col("started_at") <= self._moment(until, time.max))
        for key, value in (metadata or {}).items():
            whole.append(pl.col("c").is_in(self._all._metadata.having(key, value).implode()))
        if not (own or whole):
            return self
        return replace(self, narrowed_to=self._numbered.where(own, whole), narrowed_from=self._all)

    @cached_property
    def frame(self) -> pl.DataFrame:
        """A row for each distinct failure, the gravest and most widespread first."""
        rows = [self._described(row) for row in self._numbered.groups().iter_rows(named=True)]
        rows.sort(key=lambda row: (_RANK[row["severity"]], -row["conversations"], row["failure_id"]))
        status = replay_status(self.spec, self.store, [row["failure_id"] for row in rows])
        return FAILURES.frame(rows).with_columns(status)

    @cached_property
    def counts(self) -> dict[str, int]:
        """Conversations analysed, how many of them are partial, distinct failures, and those replayed in the suite."""
        conversations = self._numbered.conversations
        sizes = {"conversations": conversations.height, "partial": int(conversations["partial"].sum())}
        return sizes | {"failures": self.frame.height, "replayed": self.frame.filter(replay="replayed").height}

    @property
    def sources(self) -> list[str]:
        return list(dict.fromkeys(run.info["source"] or run.run_id for run in self.runs))

    @cached_property
    def rules(self) -> dict[str, dict[str, Any]]:
        """The rules that the imports were graded by."""
        return {row["rule_id"]: row for run in self.runs for row in run.read(RULES).iter_rows(named=True)}

    @property
    def words_only(self) -> list[str]:
        """The imports that record no calls, in which a false claim cannot be told from a true one."""
        return [run.run_id for run in self.runs if not records_calls(run)]

    @property
    def unchecked_rules(self) -> list[str]:
        """The rules that no conversation of these imports was found to keep or break."""
        return [name for name in self.rules if name not in self._all._checked_rules]

    @property
    def occurrences(self) -> pl.LazyFrame:
        """A row for each time that one of these failures happened."""
        return self._numbered.as_stored(self._numbered.occurrences.lazy())

    def row(self, failure_id: str) -> dict[str, Any]:
        found = self.frame.filter(failure_id=failure_id)
        if found.is_empty():
            raise InputError(f'no failure "{failure_id}".{did_you_mean(failure_id, self.frame["failure_id"])}')
        return found.row(0, named=True)

    def examples(self, failure_id: str, n: int = 20) -> pl.DataFrame:
        """Its first occurrence in each of its latest `n` conversations."""
        return self._numbered.examples(failure_id, n)

    def transcript(self, occurrence: dict[str, Any]) -> tuple[dict[str, Any], pl.DataFrame]:
        """The row and the events of the conversation that it happened in, not masked."""
        return self._rows(CONVERSATIONS, occurrence).row(0, named=True), self._rows(EVENTS, occurrence).sort("seq")

    def why(self, occurrence: dict[str, Any]) -> str | None:
        """Why a rule was broken there, not masked."""
        if occurrence["kind"] != "rule":
            return None
        checks = self._rows(CHECKS, occurrence).filter(rule_id=occurrence["what"], seq=occurrence["seq"])
        return next(map(str, checks["why"].drop_nulls()), None)

    def trend(self, every: Period = "day") -> pl.DataFrame:
        """For each period with traffic and each failure: its `conversations`, out of `all_conversations`."""
        traffic, hits = self._numbered.by_period(every)
        return (
            traffic.rename({"conversations": "all_conversations"})
            .join(self.frame.select("failure_id", "title"), how="cross")
            .join(hits, on=["period", "failure_id"], how="left")
            .select("period", "failure_id", "title", pl.col("conversations").fill_null(0), "all_conversations")
            .sort("period", "failure_id")
        )

    @cached_property
    def call_sample(self) -> pl.DataFrame:
        """The first calls of each import, enough to show what tools the agent has."""
        scans = [scan([run], EVENTS).head(_SAMPLE) for run in self.runs[-10:]]
        return (
            pl.concat([EVENTS.frame().lazy(), *scans]).filter(pl.col("tool").is_not_null(), kind="tool_call").collect()
        )

    @property
    def tools(self) -> list[str]:
        return self.call_sample["tool"].unique().sort().to_list()

    @cached_property
    def metadata_choices(self) -> dict[str, list[str]]:
        """The metadata fields that take a few values, as in a sample, each with those values. None is personal."""
        return self._all._metadata.choices(Masker.of(self.spec))

    def read_ahead(self) -> None:
        """Start reading the fields of `metadata_choices`, so that a filter by one does not wait."""
        self._all._metadata.read_ahead(list(self.metadata_choices))

    def _shows_tool(self, tool: str) -> bool:
        def is_in(rows: pl.LazyFrame) -> bool:
            return not rows.select("tool").filter(tool=tool).head(1).collect().is_empty()

        return is_in(self._numbered.occurrences.lazy()) or is_in(scan(self.runs, EVENTS))

    def _described(self, group: dict[str, Any]) -> dict[str, Any]:
        rule = self.rules[group["what"]] if group["kind"] == "rule" else {}
        caught = group["conversations"] if rule else group["caught"] or 0
        caught_by = rule.get("rule_id") or (", ".join(group["rules"]) if caught == group["conversations"] else None)
        words = title(group["kind"], group["what"], group["tool"], rule.get("text"))
        return group | {"title": words, "severity": rule.get("severity"), "caught": caught, "caught_by": caught_by}

    @cached_property
    def _numbered(self) -> Numbered:
        if self.narrowed_to:
            return self.narrowed_to
        current = scan(self.runs, CONVERSATIONS).join(scan(self.store.folders(), REPLACED), on=ID, how="anti")
        occurrences = OCCURRENCES.scan([file for run in self.runs for file in occurrence_files(run)])
        return Numbered.of(current, occurrences, self.rules, self.spec.config.timezone)

    @property
    def _all(self) -> Failures:
        """These imports with no `where`. It holds what every filter of them needs."""
        return self.narrowed_from or self

    @cached_property
    def _metadata(self) -> Metadata:
        return Metadata(self.store, self.runs, self._numbered.ids)

    @cached_property
    def _checked_rules(self) -> set[str]:
        scored = scan(self.runs, SCORES).filter(pl.col("verdict") != "unknown").select("rule_id").unique()
        return set(scored.collect(engine="streaming")["rule_id"])

    def _rows(self, table: Table, occurrence: dict[str, Any]) -> pl.DataFrame:
        return Lookup(self.runs, [occurrence[ID]]).rows(table)

    def _moment(self, given: Moment, time_of_day: time) -> pl.Expr:
        try:
            if isinstance(given, str):
                given = date.fromisoformat(given) if len(given) <= 10 else datetime.fromisoformat(given)
        except ValueError:
            raise InputError(f'"{given}" is not a time. Write it as 2026-03-10 or 2026-03-10T09:00.') from None
        moment = given if isinstance(given, datetime) else datetime.combine(given, time_of_day)
        return pl.lit(self.spec.config.in_zone(moment).astimezone(UTC))


def imports(store: Store, name: str | None = None) -> list[RunFolder]:
    """Every import, oldest first, or the one of that name."""
    runs = store.runs() if name is None else [store.run(name)]
    if name is not None and runs[0].info["origin"] != "production":
        raise InputError(f'"{name}" is a rehearsal, and failures are found in imports of traces. See its results.')
    return [run for run in runs if run.info["origin"] == "production"]
