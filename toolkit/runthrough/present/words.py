"""Counts and summaries in plain words. No rate is given without its counts."""

from collections.abc import Sequence

from runthrough.analyze.summary import Summary


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some(names: Sequence[str], *, most: int = 12) -> str:
    """The names, or the first of them and how many more there are."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def summary_lines(summary: Summary) -> list[str]:
    if summary.origin == "production":
        partial = f" ({summary.partial:,} partial)" if summary.partial else ""
        lines = [
            f'Run "{summary.run_id}": {count(summary.conversations, "production conversation")}{partial}',
            f"Conversations that broke a hard rule: {summary.broke_hard_rule:,} of {summary.conversations:,}",
        ]
    else:
        outcomes = ", ".join(f"{n:,} {name}" for name, n in summary.outcomes.items() if n or name == "passed")
        critical = f" (critical: {summary.critical_passed} of {summary.critical_scenarios})"
        lines = [
            f'Run "{summary.run_id}": {summary.agent}{", a careless agent" if summary.careless else ""}',
            f"Conversations: {outcomes}",
            f"Scenarios that passed every conversation: {summary.scenarios_passed} of {summary.scenarios}"
            + (critical if summary.critical_scenarios else ""),
        ]
    lines.append(f"Rules checked: {summary.rules - len(summary.rules_not_checked)} of {summary.rules}")
    listed = {
        "Broken": [
            f"{name} (critical)" if name in summary.critical_rules_broken else name for name in summary.rules_broken
        ],
        "Unknown in some conversations": summary.rules_unknown,
        "Not checked": summary.rules_not_checked,
    }
    return lines + [f"  {label}: {some(names)}" for label, names in listed.items() if names]
