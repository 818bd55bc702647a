"""A run in Markdown, for a pull request or a CI job's summary."""

import re

import polars as pl

from runthrough.analyze.summary import scenario_results, summarize
from runthrough.present.words import summary_lines, tally
from runthrough.progress import printable
from runthrough.store.folders import RunFolder, Store
from runthrough.store.grade_tables import OUTCOMES

MOST_ROWS = 100


def markdown_summary(store: Store, run: RunFolder, out_of_date: str | None) -> str:
    title, *facts = summary_lines(summarize(store, run))
    lines = [f"## {_text(title)}", "", *([f"**{_text(out_of_date)}**", ""] if out_of_date else [])]
    lines += [f"{'  ' * fact.startswith(' ')}- {_text(fact)}" for fact in facts]
    setbacks = scenario_results(store, run).filter(pl.col("outcome") != "passed")
    if setbacks.height:
        lines += [
            "",
            "| Scenario that did not pass | Version | Outcome | Conversations | Why |",
            "|---|---|---|---|---|",
        ]
    for row in setbacks.head(MOST_ROWS).iter_rows(named=True):
        scenario = _text(row["scenario_id"]) + " **(critical)**" * row["critical"]
        conversations = tally({outcome: row[outcome] for outcome in OUTCOMES})
        cells = (
            scenario,
            f"{row['version']} ({row['state']})",
            row["outcome"],
            conversations,
            _text((row["why"] or "")[:300]),
        )
        lines.append(f"| {' | '.join(cells)} |")
    if setbacks.height > MOST_ROWS:
        lines += ["", f"And {setbacks.height - MOST_ROWS:,} more, which are in results.json."]
    return "\n".join(lines) + "\n"


def _text(text: str) -> str:
    """On one line, and never markup, a link or a mention."""
    escaped = re.sub(r"[\\`*_\[\]<>|~&#$]|:(?=//)|(?<=www)\.", r"\\\g<0>", " ".join(printable(text).split()))
    return re.sub(r"@(?=[^\W\d])", "@\u200b", escaped)
