"""`traces replay`: production failures as draft scenarios in the project's own files."""

import re
from collections.abc import Iterator

from runthrough.analyze.failures import Failures
from runthrough.analyze.failures.replay_status import note_attempts, replayed
from runthrough.author.replay_draft import Draft, Drafter, Item
from runthrough.author.replay_trial import Trials
from runthrough.errors import InputError
from runthrough.llm.door import Door
from runthrough.progress import notice
from runthrough.spec.edit import add_items
from runthrough.verify.shrink_scenario import DEALT_WITH

_EXAMPLES_TRIED = 4
_NO_RULE = "no rule catches it, so the mistake would pass. Add the draft rule with --add-rules"


def replay_failures(
    failures: Failures, *, only: str | None, limit: int, judge: str | None, budget: float | None
) -> None:
    """Add a validated scenario for each failure that has none, and say what was added.

    `limit` caps the replays in the suite, and the gravest failures go first. A failure that is named is not capped.
    """
    spec = failures.spec
    if not failures.runs:
        raise InputError("there are no production traces to replay. Import some first: runthrough traces import FILE")
    trials = Trials(spec, judge or spec.config.traces.judge, Door(spec.config.models, budget))
    rows = [failures.row(only)] if only else failures.frame.to_dicts()
    rows = [row for row in rows if row["replay"] != "replayed"]
    drafter, room = Drafter(failures), 1 if only else max(limit - len(replayed(spec)), 0)
    taken = {scenario.id for scenario in spec.scenarios}
    scenarios: list[Item] = []
    unshipped = {row["failure_id"]: ("held_back", why) for row in rows if (why := _hindrance(drafter, row, trials))}
    waiting = [row for row in rows if row["failure_id"] not in unshipped]
    while waiting and len(scenarios) < room:
        group, waiting = waiting[: room - len(scenarios)], waiting[room - len(scenarios) :]
        drafts = {row["failure_id"]: _drafts(drafter, row, _new_id(row, taken)) for row in group}
        for name, outcome in _first_to_stand(drafts, trials).items():
            if isinstance(outcome, str):
                unshipped[name] = ("did_not_ship", outcome) if outcome else ("held_back", _NO_RULE)
            else:
                scenarios.append(outcome)
    capped = f"the suite has reached its cap of {limit:,} replays. Raise --limit, or name this failure"
    unshipped |= {row["failure_id"]: ("held_back", capped) for row in waiting}
    files = add_items(spec.root, {"scenarios": scenarios}, own_file="replays")
    note_attempts(spec, failures.store, [row["failure_id"] for row in rows], unshipped)
    for file in files:
        notice(f"Draft scenarios added to {file.relative_to(spec.root).as_posix()}: {len(scenarios):,}. Review them.")
    if judged := [scenario["id"] for scenario in scenarios if _needs_judge(scenario)]:
        notice(
            f"The trace does not show what would have been right in {', '.join(judged)}. An agent that avoids the "
            "mistake there is ungraded until you name a judge, or write under expect what it should do."
        )
    if scenarios and spec.config.traces.now and not spec.config.now:
        notice(
            f"Replays play at today's date. For that of the traces, set "
            f"now: {spec.config.traces.now.isoformat()} in runthrough.yaml."
        )


def _needs_judge(scenario: Item) -> bool:
    return DEALT_WITH in scenario["expect"]


def _hindrance(drafter: Drafter, failure: Item, trials: Trials) -> str | None:
    rules = drafter.catchers(failure)
    if rules and not any(rule.hard for rule in rules):
        return "its rule is soft, so breaking it would fail no scenario"
    if rules and not trials.judge and all(r.judge or any(each.ask for each in r.bindings.values()) for r in rules):
        return "only a judge can tell that the mistake fails. Name one with --judge"
    return None


def _drafts(drafter: Drafter, failure: Item, scenario_id: str) -> Iterator[Draft | str]:
    """From recent conversations, those that go wrong soonest first: a short history is easier to review."""
    examples = drafter.failures.examples(failure["failure_id"]).sort("seq", maintain_order=True)
    return (drafter.draft(failure, example, scenario_id) for example in examples.head(_EXAMPLES_TRIED).to_dicts())


def _first_to_stand(drafts: dict[str, Iterator[Draft | str]], trials: Trials) -> dict[str, Item | str]:
    """For each failure its best scenario, else why its first draft fell; "" if nothing could make one fail."""
    best: dict[str, Item | str] = dict.fromkeys(drafts, "")
    while trying := {name: draft for name, left in drafts.items() if (draft := next(left, None)) is not None}:
        playable = {name: draft for name, draft in trying.items() if isinstance(draft, Draft)}
        played = dict(zip(playable, trials.validate(list(playable.values())) if playable else [], strict=True))
        for name, outcome in (trying | played).items():
            assert not isinstance(outcome, Draft)
            if _worth(outcome) > _worth(best[name]):
                best[name] = outcome
            if isinstance(outcome, dict) and not _needs_judge(outcome):
                del drafts[name]
    return best


def _worth(outcome: Item | str) -> int:
    return int(bool(outcome)) if isinstance(outcome, str) else 2 if _needs_judge(outcome) else 3


def _new_id(failure: Item, taken: set[str]) -> str:
    stem = "replay-" + re.sub(r"\s", "-", failure["failure_id"].removeprefix("rule-"))
    name = next(name for n in range(1, len(taken) + 2) if (name := f"{stem}-{n}" if n > 1 else stem) not in taken)
    taken.add(name)
    return name
