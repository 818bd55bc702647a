"""What replaying each scenario's `reference` shows."""

from collections.abc import Iterator

from runthrough.grade.expectations import STRAY
from runthrough.grade.planted import never_asked
from runthrough.rehearse.reference import reference_steps
from runthrough.spec.folder import Spec
from runthrough.spec.rules import Rule
from runthrough.spec.scenarios import Scenario
from runthrough.store.folders import Store
from runthrough.store.views import query
from runthrough.verify.finding import Finding
from runthrough.verify.trials import trial

_FAULTS = """
select scenario_id, 'call' as kind, tool as subject, seq, 'broken' as verdict, error as why
from events join conversations using (conversation_id) where error is not null and history is not true
union all
select scenario_id, kind, rule_id, seq, verdict, why
from scores join conversations using (conversation_id) where verdict != 'kept'
union all
select scenario_id, 'play', failure_kind, null, 'broken', failure from conversations where failure_kind is not null
order by scenario_id, seq nulls last, kind, subject
"""
_STEPS = """
select scenario_id, list((seq, kind, history) order by seq)
from events join conversations using (conversation_id) group by scenario_id
"""


def replay_references(spec: Spec) -> Iterator[Finding]:
    """The faults of each reference, by step, and then the rules that no reference puts in play."""
    in_play: set[str] = set()
    if any(scenario.reference for scenario in spec.scenarios):
        with trial(spec, "reference") as store:
            yield from _faults(spec, store)
            in_play = set(query(store, "select distinct rule_id from scores")["rule_id"])
    without = [scenario for scenario in spec.scenarios if not scenario.reference]
    for scenario in without:
        message = "it has no reference, so nothing shows that it can be passed."
        yield Finding("warning", "no_reference", str(scenario.place), scenario.id, message)
    for rule in spec.rules:
        if rule.id not in in_play and not any(_expects_call(scenario, rule) for scenario in without):
            wanted = f"calls {' or '.join(rule.tool)}" if rule.tool else "it applies to"
            wanted += f" where {rule.when.strip()}" if rule.tool and rule.when else ""
            message = f"no scenario puts this rule in play. Add one with a reference that {wanted}."
            yield Finding("warning", "not_in_play", str(rule.place), rule.id, message)


def _expects_call(scenario: Scenario, rule: Rule) -> bool:
    scored = scenario.rules is None or rule.id in scenario.rules
    return scored and any(set(item.calls or ()) & set(rule.tool) and item.count != 0 for item in scenario.expect)


def _faults(spec: Spec, store: Store) -> Iterator[Finding]:
    scenarios, rules = {each.id: each for each in spec.scenarios}, {rule.id: rule for rule in spec.rules}
    events, failed = dict(query(store, _STEPS).iter_rows()), set()
    for name, kind, subject, seq, verdict, why in query(store, _FAULTS).iter_rows():
        scenario, rule = scenarios[name], rules.get(subject) if kind == "rule" else None
        step = reference_steps(scenario, (tuple(event.values()) for event in events.get(name, ()))).get(seq)
        if rule and rule.site == "conversation":
            step = None
        place = scenario.place.at("reference") if step is None else scenario.place.at("reference", step)
        who = (
            "the reference"
            if step is None
            else f"step {step + 1} of the reference ({scenario.reference[step].tool or 'say'})"
        )
        is_error, check = True, "reference"
        if kind == "call":
            failed.add((name, seq))
            if any(fault.tool == subject for fault in scenario.faults):
                continue
            message = f"{who} fails: {why}"
        elif kind == "play":
            message = why
        elif rule:
            if verdict == "unknown" and (rule.judge or any(binding.ask for binding in rule.bindings.values())):
                continue
            is_error = rule.hard and verdict == "broken"
            excused = (name, seq) in failed or (rule.secret and spec.config.judge)
            check = "ungraded" if rule.hard and verdict == "unknown" and not excused else check
            message = f"{who} {'breaks' if verdict == 'broken' else 'cannot be checked by'} {subject}: {why}"
        elif subject.startswith("question:"):
            index = int(subject.removeprefix("question:")) - 1
            if verdict == "unknown" and why != never_asked(scenario.questions[index]):
                continue  # it takes a judge
            place, message = scenario.place.at("questions", index), f"the reference misses question {index + 1}: {why}"
        else:
            number = subject.removeprefix("expect:")
            if number.isdigit() and scenario.expect[int(number) - 1].judge:
                continue
            place = scenario.place.at("expect", int(number) - 1 if number.isdigit() else "")
            which = f"expectation {number}" if number.isdigit() else "its expectations"
            message = f"the reference {'misses' if verdict == 'broken' else 'cannot be checked by'} {which}: {why}"
            if verdict == "broken" and subject == STRAY:
                message += ". Add a records expectation for it, or other_changes: allowed"
        yield Finding("error" if is_error else "warning", check, str(place), name, message)
