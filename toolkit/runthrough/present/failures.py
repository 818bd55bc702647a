"""Production failures, as they show themselves in a terminal and in a notebook."""

from functools import cached_property
from typing import Any

lazy import altair as alt

from runthrough.analyze.failures import Failures
from runthrough.analyze.failures.numbered import Period
from runthrough.errors import InputError
from runthrough.present.words import count, some
lazy from runthrough.present.conversation import Conversations, ConversationView, Room
lazy from runthrough.present.display import render
lazy from runthrough.present.failures_chart import trend_chart
lazy from runthrough.present.failures_explorer import Explorer

NOT_GROUNDED = (
    "No production traces have been imported, so the suite is not grounded in production: it holds only situations "
    "that someone thought of. To ground it: runthrough traces import FILE, then runthrough traces replay."
)
MAX_ROWS = 50
NO_RULE = "no rule does"
_STATUSES = {"not_in_suite": "not in the suite", "held_back": "held back", "did_not_ship": "did not ship"}


class ProductionFailures(Failures):
    """`frame` has a row for each distinct failure. Whatever this shows of a conversation is masked."""

    @cached_property
    def summary(self) -> list[str]:
        """The source, the three counts, and what was not looked at."""
        if not self.runs:
            return [NOT_GROUNDED]
        counts = self.counts
        lines = [
            f"Source: {some(self.sources, most=3)}",
            f"Conversations analysed: {counts['conversations']:,}",
            f"Distinct failures: {counts['failures']:,}",
            f"Failures replayed in the suite: {counts['replayed']:,}",
        ]
        return lines + self.caveats

    @cached_property
    def caveats(self) -> list[str]:
        lines = [] if self.counts["failures"] else ["No failures were found in these conversations."]
        if not self.rules:
            lines.append("The project has no rules, so only tool errors, loops and false claims were looked for.")
        if unchecked := self.unchecked_rules:
            lines.append(f"Not checked in any conversation, so not shown to be kept: {some(unchecked)}.")
        if partial := self.counts["partial"]:
            lines.append(f"Partial: {count(partial, 'conversation')}. A failure in the lost start or end is not seen.")
        if self.words_only:
            lines.append(f"No calls are recorded in {some(self.words_only)}, so claims there were not checked.")
        return lines

    def chart(self, every: Period | None = None) -> alt.TopLevelMixin:
        """The share of conversations with each of the leading failures, over time."""
        return trend_chart(self, every)

    def show(self, failure: str, example: int = 1) -> ConversationView:
        """One of the failure's conversations, the latest first, opened at the step that broke."""
        row = self.row(failure)
        if not 1 <= example <= row["conversations"]:
            raise InputError(f"there is no example {example} of {failure}. Choose from 1 to {row['conversations']:,}.")
        found = self.examples(failure, example).row(-1, named=True)
        since_origin = found["seq"] - (found["origin_seq"] or 0)
        room = Room(whole=12, before=min(since_origin, 40) + 4, after=3, message=1200, result=400)
        conversations = Conversations(self.spec, [self.store.run(found["run_id"])], [found["conversation_id"]])
        excerpt = conversations.excerpt(found["conversation_id"], found["seq"], self.why(found), room)
        return ConversationView(excerpt, [("broken", row["title"].removeprefix("Rule broken: "))])

    def explore(self) -> Explorer:
        """Filters, the trend and the conversations as widgets. Only what is on show goes to the browser."""
        return Explorer(self)

    def _repr_html_(self) -> str:
        return render("failures", failures=self, rows=self.frame.head(MAX_ROWS).to_dicts())._repr_html_()

    def __repr__(self) -> str:
        blocks = ["\n".join(self.summary)]
        for row in self.frame.iter_rows(named=True):
            seen = f", {seen}" if (seen := self.seen(row)) else ""
            blocks.append(
                f"{row['failure_id']}\n  {row['title']}\n"
                f"  {count(row['conversations'], 'conversation')}, {count(row['occurrences'], 'time')}{seen}\n"
                f"  Starts at: {row['origin']}. At fault: {self.fault(row)}. Caught by: {self.caught_by(row)}.\n"
                f"  Replay: {self.replay(row)}"
            )
        return "\n\n".join(blocks)

    def seen(self, row: dict[str, Any]) -> str:
        times = filter(None, (row["first_seen"], row["last_seen"]))
        return " to ".join(dict.fromkeys(self.spec.config.in_zone(time).date().isoformat() for time in times))

    @staticmethod
    def caught_by(row: dict[str, Any]) -> str:
        if row["caught_by"]:
            return f"{row['caught_by']}{' (soft)' if row['severity'] in ('advisory', 'info') else ''}"
        return f"{NO_RULE}, in {row['conversations'] - row['caught']:,} of these" if row["caught"] else NO_RULE

    @staticmethod
    def fault(row: dict[str, Any]) -> str:
        return "cannot be told" if row["fault"] == "unknown" else str(row["fault"])

    @staticmethod
    def replay(row: dict[str, Any]) -> str:
        if row["replay"] == "replayed":
            return f"replayed by {row['scenario_id']}"
        return ": ".join(filter(None, (_STATUSES[row["replay"]], row["reason"])))
