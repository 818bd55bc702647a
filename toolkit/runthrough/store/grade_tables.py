"""The tables that a grading writes. Each grading of a run has its own; views show the latest."""

from runthrough.spec.version_files import STATES
from runthrough.store.run_tables import FAILURE_KINDS
from runthrough.store.table import Table, optional, required

VERDICTS = ("kept", "broken", "unknown")
OUTCOMES = ("passed", "failed", "incomplete", "ungraded")

GRADINGS = Table(
    "gradings",
    "the latest grading of a run",
    run_id=required("text", "the run"),
    graded_at=required("time", "when"),
    judge=optional("text", "the judge used"),
    basis=required("text", "a hash of the rules and expectations graded by"),
    parts=required("int", "how many batches of conversations the run had by then"),
    replaced_by=optional("json", "the later imports for whose fuller copies it may have left conversations out"),
)

RULES = Table(
    "rules",
    "a rule as a run was graded by it",
    run_id=required("text", "the run"),
    rule_id=required("text", "the rule"),
    position=required("int", "its place among the rules, from 0"),
    rule_hash=required("text", "a hash of all that its verdicts depend on"),
    text=required("text", "the rule in plain words"),
    severity=required("text", "critical, high, medium, low, advisory or info"),
    hard=required("bool", "whether breaking it fails a conversation"),
    state=required("text", "whether someone has approved it", "awaiting_review", "approved"),
    definition=required("json", "the rule as written"),
)

CHECKS = Table(
    "checks",
    "a rule at one event",
    conversation_id=required("text", "the conversation"),
    rule_id=required("text", "the rule"),
    seq=required("int", "the event; the last one for a rule on the whole conversation"),
    verdict=required("text", "what could not be checked is `unknown`", *VERDICTS),
    why=optional("text", "the reason, with the values, where it is not `kept`"),
)

SCORES = Table(
    "scores",
    "a rule or expectation over one conversation",
    conversation_id=required("text", "the conversation"),
    run_id=required("text", "its run"),
    rule_id=required("text", "the rule; `expect:N` for a scenario's Nth item, `expect:changes` for stray changes"),
    kind=required("text", "which of the two it is", "rule", "expectation"),
    rule_hash=required("text", "a hash of what was checked"),
    verdict=required("text", "broken if any check is, else unknown if any is", *VERDICTS),
    seq=optional("int", "the first event with that verdict"),
    why=optional("text", "the reason there, where it is not `kept`"),
)

RESULTS = Table(
    "results",
    "a scenario played once",
    run_id=required("text", "the run"),
    scenario_id=required("text", "the scenario"),
    version=required("int", "the scenario's version"),
    trial=required("int", "which of the scenario's conversations, from 1"),
    conversation_id=optional("text", "the conversation; null if the run was stopped before it"),
    critical=required("bool", "whether the scenario is critical"),
    outcome=required("text", "the first that fits of failed, incomplete, ungraded, passed", *OUTCOMES),
    failure_kind=optional("text", "why it is `incomplete`", *FAILURE_KINDS),
    score=optional("float", "1 if passed, 0 if failed, else null"),
    why=optional("text", "the reason, where it did not pass"),
    state=required("text", "the version's state when it was played", *STATES),
    version_hash=required("text", "a hash of the version's content; a draft keeps its number while this changes"),
    setup_result=required("text", "building the world and checking access", "ok", "blocked", "not_run"),
    setup_seconds=optional("float", "how long that took"),
    play_result=required("text", "whether the conversation ran to its end", "ok", "cut_off", "not_run"),
    play_seconds=optional("float", "how long it ran"),
    grade_result=required("text", "whether every hard rule and expectation was settled", "ok", "unknown", "not_run"),
    grade_seconds=optional("float", "its share of the time to grade its batch"),
)
