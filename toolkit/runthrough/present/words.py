"""Counts and summaries in plain words. No rate is given without its counts."""

from collections.abc import Sequence

from runthrough.analyze.summary import SuiteScore, Summary


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def some(names: Sequence[str], *, most: int = 12) -> str:
    """The names, or the first of them and how many more there are."""
    return ", ".join(names[:most]) + (f" and {len(names) - most:,} more" if len(names) > most else "")


def tally(outcomes: dict[str, int]) -> str:
    return ", ".join(f"{n:,} {name}" for name, n in outcomes.items() if n or name == "passed")


def suite_lines(suite: SuiteScore) -> list[str]:
    """The weighted score with its counts. It is rounded down, so that only a suite that all passed shows 100%."""
    weight = f"{suite.weights['passed']:,.10g} of {sum(suite.weights.values()):,.10g}"
    percent = min(int(round(suite.score * 100, 6)), 100 if suite.score == 1 else 99)
    lines = [f'Suite "{suite.name}": weighted score {percent}% (weight {weight}; scenarios: {tally(suite.scenarios)})']
    return lines + [f"  Switched off, so not played: {', '.join(suite.switched_off)}"] * bool(suite.switched_off)


def summary_lines(summary: Summary) -> list[str]:
    if summary.origin == "production":
        partial = f" ({summary.partial:,} partial)" if summary.partial else ""
        lines = [
            f'Run "{summary.run_id}": {count(summary.conversations, "production conversation")}{partial}',
            f"Conversations that broke a hard rule: {summary.broke_hard_rule:,} of {summary.conversations:,}",
        ]
    else:
        careless = f", without {summary.without_rule}" if summary.without_rule else ", a careless agent"
        critical = f" (critical: {summary.critical_passed} of {summary.critical_scenarios})"
        lines = [
            f'Run "{summary.run_id}": {summary.agent}{careless if summary.careless else ""}',
            f"Conversations: {tally(summary.outcomes)}",
            f"Scenarios that passed every conversation: {summary.scenarios_passed} of {summary.scenarios}"
            + (critical if summary.critical_scenarios else ""),
        ]
        if summary.published:
            lines.append(f"Played as published: {summary.published:,} of {count(summary.scenarios, 'scenario')}")
        if summary.newer_drafts:
            lines.append(f"  Newer drafts, not played (--drafts plays them): {some(summary.newer_drafts)}")
        lines += suite_lines(summary.suite) if summary.suite else []
    lines.append(f"Rules checked: {summary.rules - len(summary.rules_not_checked)} of {summary.rules}")
    listed = {
        "Broken": [
            f"{name} (critical)" if name in summary.critical_rules_broken else name for name in summary.rules_broken
        ],
        "Unknown in some conversations": summary.rules_unknown,
        "Not checked": summary.rules_not_checked,
    }
    return lines + [f"  {label}: {some(names)}" for label, names in listed.items() if names]
