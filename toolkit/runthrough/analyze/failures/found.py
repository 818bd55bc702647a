"""Occurrences grouped into distinct failures, and the ways to narrow and open them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from datetime import date, datetime, time
from functools import cached_property
from typing import Any, Literal, Self

import polars as pl

from runthrough.analyze.failures.catches import catches
from runthrough.analyze.failures.conversations import ID
from runthrough.analyze.failures.metadata import Metadata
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
    of_occurrences: tuple[pl.Expr, ...] = field(default=(), repr=False)
    of_conversations: tuple[pl.Expr, ...] = field(default=(), repr=False)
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
            whole.append(pl.col(ID).is_in(self._all._metadata.having(key, value).implode()))
        if not (own or whole):
            return self
        return replace(
            self,
            of_occurrences=(*self.of_occurrences, *own),
            of_conversations=(*self.of_conversations, *whole),
            narrowed_from=self._all,
        )

    @cached_property
    def frame(self) -> pl.DataFrame:
        """A row for each distinct failure, the gravest and most widespread first."""
        rows = [self._described(row) for row in self._groups().iter_rows(named=True)]
        rows.sort(key=lambda row: (_RANK[row["severity"]], -row["conversations"], row["failure_id"]))
        status = replay_status(self.spec, self.store, [row["failure_id"] for row in rows])
        return FAILURES.frame(rows).with_columns(status)

    @cached_property
    def counts(self) -> dict[str, int]:
        """Conversations analysed, how many of them are partial, distinct failures, and those replayed in the suite."""
        partial = (pl.col("completeness") == "partial").sum()
        sizes = self._conversations.select(conversations=pl.len(), partial=partial).collect().row(0, named=True)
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

    @cached_property
    def occurrences(self) -> pl.LazyFrame:
        """A row for each time that one of these failures happened."""
        rows = self._all._all_occurrences.filter(pl.lit(True), *self.of_occurrences)
        if not self.of_conversations:
            return rows
        return rows.join(self._conversations, on=ID, how="semi").collect().lazy()  # too slow to join at each use

    def row(self, failure_id: str) -> dict[str, Any]:
        found = self.frame.filter(failure_id=failure_id)
        if found.is_empty():
            raise InputError(f'no failure "{failure_id}".{did_you_mean(failure_id, self.frame["failure_id"])}')
        return found.row(0, named=True)

    def examples(self, failure_id: str, n: int = 20) -> pl.DataFrame:
        """Its first occurrence in each of its latest `n` conversations."""
        own = self.occurrences.filter(failure_id=failure_id).filter(pl.col("seq") == pl.col("seq").min().over(ID))
        return own.sort("time", ID, descending=[True, False], nulls_last=True).head(n).collect()

    def transcript(self, occurrence: dict[str, Any]) -> tuple[dict[str, Any], pl.DataFrame]:
        """The row and the events of the conversation that it happened in, not masked."""
        return self._rows(CONVERSATIONS, occurrence).row(0, named=True), self._rows(EVENTS, occurrence).sort("seq")

    def why(self, occurrence: dict[str, Any]) -> str | None:
        """Why a rule was broken there, not masked."""
        if occurrence["kind"] != "rule":
            return None
        checks = self._rows(CHECKS, occurrence).filter(rule_id=occurrence["what"], seq=occurrence["seq"])
        return next(map(str, checks["why"].drop_nulls()), None)

    def trend(self, every: Literal["day", "week", "month"] = "day") -> pl.DataFrame:
        """For each period with traffic and each failure: its `conversations`, out of `all_conversations`."""
        local = pl.col("started_at").dt.convert_time_zone(self.spec.config.timezone)
        period = local.dt.truncate({"day": "1d", "week": "1w", "month": "1mo"}[every]).dt.date()
        periods = self._conversations.select(ID, period=period).drop_nulls()
        hits = self.occurrences.select("failure_id", ID).unique().join(periods, on=ID)
        return (
            periods.group_by("period")
            .agg(all_conversations=pl.len())
            .join(self.frame.lazy().select("failure_id", "title"), how="cross")
            .join(
                hits.group_by("period", "failure_id").agg(conversations=pl.len()),
                on=["period", "failure_id"],
                how="left",
            )
            .select("period", "failure_id", "title", pl.col("conversations").fill_null(0), "all_conversations")
            .sort("period", "failure_id")
            .collect()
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

    def _shows_tool(self, tool: str) -> bool:
        def is_in(rows: pl.LazyFrame) -> bool:
            return not rows.select("tool").filter(tool=tool).head(1).collect().is_empty()

        return is_in(self._stored) or is_in(scan(self.runs, EVENTS))

    def _groups(self) -> pl.DataFrame:
        firsts = self.occurrences.group_by("failure_id", ID).agg(
            pl.col("kind", "what", "tool", "origin", "fault").min_by("seq"),
            times=pl.len(),
            first=pl.col("time").min(),
            last=pl.col("time").max(),
        )
        groups = firsts.group_by("failure_id").agg(
            pl.col("kind", "what", "tool").min(),
            pl.col("origin", "fault").mode().min(),
            conversations=pl.len(),
            occurrences=pl.col("times").sum(),
            first_seen=pl.col("first").min(),
            last_seen=pl.col("last").max(),
            examples=pl.col(ID).bottom_k(3).sort().str.join(", "),
        )
        tools = self.occurrences.select("failure_id", "tool").drop_nulls().unique()
        tools = tools.group_by("failure_id").agg(tools=pl.col("tool").sort().str.join(", "))
        caught = catches(self.occurrences, self._all._stored.filter(kind="rule"), self.rules)
        groups = groups.join(tools, on="failure_id", how="left").join(caught, on="failure_id", how="left")
        return groups.collect(engine="streaming")

    def _described(self, group: dict[str, Any]) -> dict[str, Any]:
        rule = self.rules[group["what"]] if group["kind"] == "rule" else {}
        caught = group["conversations"] if rule else group["caught"] or 0
        caught_by = rule.get("rule_id") or (", ".join(group["rules"]) if caught == group["conversations"] else None)
        words = title(group["kind"], group["what"], group["tool"], rule.get("text"))
        return group | {"title": words, "severity": rule.get("severity"), "caught": caught, "caught_by": caught_by}

    @cached_property
    def _stored(self) -> pl.LazyFrame:
        files = [file for run in self.runs for file in occurrence_files(run)]
        return self._current(OCCURRENCES.scan(files))

    @cached_property
    def _all_occurrences(self) -> pl.LazyFrame:
        """A rule drafted for a failure has its id. What both find is one failure, not two."""
        ids = pl.Series(list(self.rules), dtype=pl.String).implode()
        drafted = self._stored.filter(pl.col("kind") != "rule", pl.col("failure_id").is_in(ids))
        twins = drafted.select(ID, kind=pl.lit("rule"), what="failure_id").unique().collect()
        return self._stored.join(twins.lazy(), on=twins.columns, how="anti") if twins.height else self._stored

    @property
    def _all(self) -> Failures:
        """These imports with no `where`. It holds what every filter of them needs."""
        return self.narrowed_from or self

    @cached_property
    def _metadata(self) -> Metadata:
        return Metadata(self.store, self.runs)

    @cached_property
    def _checked_rules(self) -> set[str]:
        scored = scan(self.runs, SCORES).filter(pl.col("verdict") != "unknown").select("rule_id").unique()
        return set(scored.collect(engine="streaming")["rule_id"])

    @cached_property
    def _conversations(self) -> pl.LazyFrame:
        if self.narrowed_from:
            rows = self.narrowed_from._conversations.filter(pl.lit(True), *self.of_conversations)
        else:
            rows = self._current(scan(self.runs, CONVERSATIONS)).select(ID, "completeness", "started_at")
        return rows.collect(engine="streaming").lazy()

    def _current(self, rows: pl.LazyFrame) -> pl.LazyFrame:
        files = [file for run in self.store.folders() for file in run.files(REPLACED)]
        return rows.join(REPLACED.scan(files), on=ID, how="anti") if files else rows

    def _rows(self, table: Table, occurrence: dict[str, Any]) -> pl.DataFrame:
        return Lookup(self.runs, [occurrence[ID]]).rows(table)

    def _moment(self, given: Moment, time_of_day: time) -> pl.Expr:
        try:
            if isinstance(given, str):
                given = date.fromisoformat(given) if len(given) <= 10 else datetime.fromisoformat(given)
        except ValueError:
            raise InputError(f'"{given}" is not a time. Write it as 2026-03-10 or 2026-03-10T09:00.') from None
        moment = given if isinstance(given, datetime) else datetime.combine(given, time_of_day)
        return pl.lit(self.spec.config.in_zone(moment)).dt.convert_time_zone("UTC")


def imports(store: Store, name: str | None = None) -> list[RunFolder]:
    """Every import, oldest first, or the one of that name."""
    runs = store.runs() if name is None else [store.run(name)]
    if name is not None and runs[0].info["origin"] != "production":
        raise InputError(f'"{name}" is a rehearsal, and failures are found in imports of traces. See its results.')
    return [run for run in runs if run.info["origin"] == "production"]
