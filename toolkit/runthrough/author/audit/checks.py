"""The audit's code checks. They call no model."""

import re
from collections.abc import Iterator

from runthrough.analyze.knowledge import knowledge_coverage
from runthrough.analyze.procedure import procedure_coverage
from runthrough.author.audit import faults
from runthrough.author.audit.faults import Fault
from runthrough.author.audit.rehearsed import Rehearsed
from runthrough.author.generate.duplicates import caller_lines, near_duplicates
from runthrough.author.generate.in_play import in_play
from runthrough.author.generate.plan import tools_of, unwalked
from runthrough.errors import InputError, did_you_mean
from runthrough.grade.spellings import says
from runthrough.rehearse.tools import load_tools
from runthrough.spec.flows import read_flows, read_personas
from runthrough.spec.folder import Spec
from runthrough.spec.passages import passages
from runthrough.spec.scenarios import Scenario
from runthrough.spec.tools import declared_tools
from runthrough.store.folders import Store
from runthrough.verify.lint import lint
from runthrough.verify.trials import replayed

_OF_LINT = {
    "spec": faults.UNLOADABLE,
    "quote": faults.QUOTE,
    "draft": faults.UNREVIEWED,
    "field": faults.UNKNOWN_NAME,
    "reference": faults.UNSOLVED,
    "ungraded": faults.UNGRADED,
    "no_reference": faults.NO_REFERENCE,
    "noop_passes": faults.NOOP_PASSES,
}


def code_checks(spec: Spec, store: Store, rehearsed: Rehearsed | None) -> list[Fault]:
    found = list(_linted(spec))
    if any(fault.cause == faults.UNLOADABLE for fault in found):
        return found
    try:
        harness = list(_harness(spec))
        crashed = {fault.subject for fault in harness if fault.cause == faults.CRASH}
        found = [fault for fault in found if not (fault.cause == faults.UNSOLVED and fault.subject in crashed)]
        found += [*_setup(spec), *harness, *_scenarios(spec), *_rules(spec, store, rehearsed), *_corpus(spec)]
    except InputError as error:
        return [*found, Fault(faults.UNLOADABLE, None, str(error))]
    unsound = {fault.subject for fault in found if fault.cause in (faults.UNSOLVED, faults.CRASH, faults.UNSTEADY)}
    return [*found, *_rehearsal(spec, rehearsed, unsound)]


def _linted(spec: Spec) -> Iterator[Fault]:
    for row in lint(spec).iter_rows(named=True):
        cause = _OF_LINT.get(row["check"], faults.UNKNOWN_NAME if row["level"] == "error" else None)
        if cause == faults.UNSOLVED and row["level"] == "warning":
            cause = faults.UNSETTLED
        if cause == faults.NOOP_PASSES and row["level"] == "warning" and spec.config.judge:
            cause = faults.NOOP_PASSES._replace(
                section="limit", title="Only the judge can tell that doing nothing fails"
            )
        if cause:
            yield Fault(cause, row["subject"], row["message"], row["where"] or None)


def _setup(spec: Spec) -> Iterator[Fault]:
    for what, items in ("scenarios", spec.scenarios), ("rules", spec.rules):
        if not items:
            yield Fault(
                faults.EMPTY, None, f"it has no {what}. Try: runthrough {'draft' if what == 'rules' else 'generate'}"
            )
    for rule in spec.rules:
        if not spec.config.judge and rule.hard and (rule.judge or any(each.ask for each in rule.bindings.values())):
            yield Fault(faults.NO_JUDGE, rule.id, "with no judge it is always unknown.", str(rule.place))
        if not spec.config.now and re.search(r"(?<![\w.'])now\b", " ".join(rule.expressions)):
            yield Fault(faults.NO_CLOCK, rule.id, "it reads now.", str(rule.place))
    for scenario in spec.scenarios:
        if not spec.config.judge and any(item.judge for item in scenario.expect):
            yield Fault(faults.NO_JUDGE, scenario.id, "with no judge it can never pass.", str(scenario.place))
    read_personas(spec)
    flows, tools = read_flows(spec), load_tools(spec)
    for flow in flows:
        for name in (name for name in flow.uses("tools") if tools and name not in tools):
            yield Fault(faults.UNKNOWN_NAME, flow.id, f'no tool "{name}".{did_you_mean(name, tools)}', str(flow.place))
    for flow in unwalked(spec, flows):
        yield Fault(faults.UNWALKED, flow.id, flow.name or flow.description or "it is in no route.", str(flow.place))


def _harness(spec: Spec) -> Iterator[Fault]:
    first, second = replayed(spec), replayed(spec)
    for scenario in (each for each in spec.scenarios if each.id in first):
        once, again, where = first[scenario.id], second[scenario.id], str(scenario.place)
        if once.failure_kind == "tool_error":
            yield Fault(faults.CRASH, scenario.id, once.failure or "", where)
            continue
        for name, (verdict, _) in once.scores.items():
            if name.startswith("question:") and verdict == "unknown" and not (spec.config.judge or once.failure_kind):
                message = f"with no judge, the answer to {name.replace(':', ' ')} is unknown. Or give it `says`."
                yield Fault(faults.NO_JUDGE, scenario.id, message, where)
        calls = (each.events.select("tool", "result", "error").iter_rows() for each in (once, again))
        if tool := next((one[0] for one, other in zip(*calls, strict=False) if one != other), None):
            message = f"two replays of the reference got different answers from {tool}. Use world.now, and no chance."
            yield Fault(faults.UNSTEADY, scenario.id, message, where)
    for declared in (each for each in declared_tools(spec) if each.operation == "reply"):
        yield Fault(faults.FIXED_REPLY, declared.name, "it only replies.", str(declared.place))
    used = {tool for scenario in spec.scenarios for tool in tools_of(scenario)}
    for name, each in load_tools(spec).items():
        if each.live:
            yield Fault(faults.LIVE, name, "it is live.")
        elif name not in used:
            yield Fault(faults.UNUSED_TOOL, name, "no reference calls it, and no scenario expects it.")


def _scenarios(spec: Spec) -> Iterator[Fault]:
    for scenario, twin in near_duplicates(spec.scenarios):
        yield Fault(faults.DUPLICATE, scenario.id, f'it is nearly "{twin.id}".', str(scenario.place))
    if spec.scenarios and not any(map(_needs_memory, spec.scenarios)):
        yield Fault(faults.NO_MEMORY, None, "no reference uses a detail that the caller gave in an earlier turn only.")


def _needs_memory(scenario: Scenario) -> bool:
    lines, turn = caller_lines(scenario), 0
    recalled = [step.caller for step in scenario.history if step.caller]
    for step in scenario.reference:
        earlier, latest = " ".join([*recalled, *lines[:turn]]), " ".join(lines[turn : turn + 1])
        details = (
            str(value) for value in step.args.values() if type(value) in (str, int, float) and str(value).strip()
        )
        if any(says(earlier, detail) and not says(latest, detail) for detail in details):
            return True
        turn += step.say is not None
    return False


def _rules(spec: Spec, store: Store, rehearsed: Rehearsed | None) -> Iterator[Fault]:
    if not spec.procedure:
        yield Fault(faults.NO_RULE, None, "the project names no procedure, so what the rules leave out is unknown.")
    for row in procedure_coverage(spec).iter_rows(named=True):
        if row["status"] == "no_rule" or row["unquoted"]:
            cause = faults.PART_RULE if row["unquoted"] else faults.NO_RULE
            yield Fault(cause, None, row["unquoted"] or row["sentence"], f"{row['file']}:{row['line']}")
    caught, checked = (rehearsed.caught, rehearsed.checked) if rehearsed else (set(), set())
    played = in_play(spec, store) | caught | checked
    for rule in (rule for rule in spec.rules if rule.hard and rule.id not in caught):
        cause = faults.NOT_CAUGHT if rule.id in played else faults.NOT_IN_PLAY
        yield Fault(cause, rule.id, rule.text.strip(), str(rule.place))


def _corpus(spec: Spec) -> Iterator[Fault]:
    if not (spec.config.knowledge or any(scenario.questions for scenario in spec.scenarios)):
        return
    coverage = knowledge_coverage(spec)
    for name, number, _, passage in coverage.unplaced.iter_rows():
        problem = f'"{passage}" is not in the knowledge' if passage else "it names no passage"
        yield Fault(faults.UNPLACED, name, f"question {number}: {problem}.")
    texts: dict[str, str] = {}
    for passage, document, text in passages(spec).select("passage_id", "document_id", "text").iter_rows():
        texts |= {passage: text, document: f"{texts.get(document, '')}\n{text}"}
    for scenario in spec.scenarios:
        for index, planted in enumerate(scenario.questions):
            held = "\n".join(texts.get(name, "") for name in planted.passage).strip()
            for phrase in (phrase for phrase in planted.says if held and not says(held, phrase)):
                message = f'question {index + 1}: its passage does not say "{phrase}".'
                yield Fault(faults.UNPLACED, scenario.id, message, str(scenario.place.at("questions", index)))
    if coverage.never_tested.height:
        names = ", ".join(coverage.never_tested["document_id"].head(10))
        yield Fault(faults.UNTESTED, None, f"{coverage} Among them: {names}.")


def _rehearsal(spec: Spec, rehearsed: Rehearsed | None, unsound: set[str | None]) -> Iterator[Fault]:
    """A failure in a scenario that is itself at fault is not held against the agent."""
    if rehearsed is None:
        yield Fault(faults.NOT_REHEARSED, None, "there is no rehearsal of the real agent.")
        return
    if rehearsed.changed:
        yield Fault(
            faults.NOT_REHEARSED, rehearsed.run_id, f"new or changed since: {', '.join(rehearsed.changed[:10])}."
        )
    groups = rehearsed.not_passed.group_by("scenario_id", "outcome", "rule_id", maintain_order=True)
    for (name, outcome, rule_id), rows in groups:
        message = f'{rows.height} {outcome} in the run "{rehearsed.run_id}": {rows["why"][0]}'
        if outcome != "failed":
            yield Fault(faults.CUT_OFF, name, message)
        elif name not in unsound:
            cause = faults.AGENT_BUG._replace(area="rules", title=f"The agent broke {rule_id}")
            yield Fault(cause if rule_id else faults.AGENT_BUG, name, message)
