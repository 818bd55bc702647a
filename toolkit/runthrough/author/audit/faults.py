"""What an audit can find, by root cause."""

from typing import Literal, NamedTuple


class Cause(NamedTuple):
    """`section` is where the report puts it. The `title` says what is wrong, and what to do where that is one thing."""

    area: Literal["scenarios", "harness", "setup", "rules", "corpus", "memory"]
    section: Literal["needs", "limit", "agent_bug"]
    title: str


class Fault(NamedTuple):
    cause: Cause
    subject: str | None
    message: str
    where: str | None = None


UNLOADABLE = Cause("setup", "needs", "The project does not load, so nothing more was checked")
EMPTY = Cause("setup", "needs", "The suite is empty")
NO_JUDGE = Cause("setup", "needs", "Only a judge can settle these. Name one as judge in runthrough.yaml")
NO_CLOCK = Cause("setup", "needs", "These depend on the day that they are run. Set now in runthrough.yaml")
UNKNOWN_NAME = Cause("setup", "needs", "The parts of the project do not agree on a name")
UNWALKED = Cause("scenarios", "needs", "No scenario walks these flows. Try: runthrough generate")
NO_REFERENCE = Cause("scenarios", "needs", "Nothing shows that these can be passed. Give each a reference")
UNSOLVED = Cause("scenarios", "needs", "The reference does not pass. Mend the scenario, not the rule")
UNGRADED = Cause("rules", "needs", "A hard rule cannot be checked on the reference, so the scenario cannot pass")
NOOP_PASSES = Cause("scenarios", "needs", "Doing nothing is not shown to fail")
UNSETTLED = Cause("scenarios", "limit", "The reference breaks a soft rule, or leaves a rule unknown")
DUPLICATE = Cause("scenarios", "limit", "Near-duplicates make the suite look larger than it is")
CRASH = Cause("harness", "needs", "A tool crashes. The audit edits no Python, so this is yours to mend")
UNSTEADY = Cause("harness", "needs", "A tool answers the same calls differently. The audit edits no Python")
LIVE = Cause("harness", "limit", "Live tools have real effects, and no reference can use them")
FIXED_REPLY = Cause("harness", "limit", "These mocks read and change no record, so they check little")
UNUSED_TOOL = Cause("harness", "limit", "No scenario uses these tools")
CUT_OFF = Cause("harness", "needs", "The latest rehearsal left conversations incomplete or ungraded")
NOT_REHEARSED = Cause("harness", "needs", "The suite as it stands has not been rehearsed. Try: runthrough run")
QUOTE = Cause("rules", "needs", "A quote is not in its document")
UNREVIEWED = Cause("rules", "needs", "Drafts await review. Try: runthrough review")
NO_RULE = Cause("rules", "needs", "These sentences have no rule and no waiver. Try: runthrough draft")
PART_RULE = Cause("rules", "limit", "These parts of sentences are in no rule's quote")
NOT_IN_PLAY = Cause("rules", "needs", "No scenario puts these hard rules in play. Try: runthrough generate")
NOT_CAUGHT = Cause("rules", "limit", "No careless agent is shown to be caught by these. Try: run --without-policy")
UNPLACED = Cause("corpus", "needs", "A planted question has no passage that holds its answer")
UNTESTED = Cause("corpus", "limit", "No planted question touches these documents")
NO_MEMORY = Cause("memory", "limit", "Memory across turns is not tested")
DOUBTED_SCENARIO = Cause("scenarios", "needs", "The reviewing model doubts these. Its opinion is yours to judge")
DOUBTED_RULE = Cause("rules", "needs", "The reviewing model doubts these. Its opinion is yours to judge")
NOT_READ = Cause("setup", "limit", "No model has reviewed these")
AGENT_BUG = Cause("scenarios", "agent_bug", "The agent missed an expectation")


class Criterion(NamedTuple):
    """Met where none of `causes` was found."""

    status: str
    text: str
    causes: tuple[Cause, ...]


CRITERIA = (
    Criterion("qualified", "The project loads, and has scenarios and rules", (UNLOADABLE, EMPTY)),
    Criterion("qualified", "Every quote is in its document, and every name exists", (QUOTE, UNKNOWN_NAME, UNPLACED)),
    Criterion(
        "qualified", "Every scenario has a reference that passes", (NO_REFERENCE, UNSOLVED, UNGRADED, CRASH, UNSTEADY)
    ),
    Criterion("qualified", "An agent that does nothing fails every scenario", (NOOP_PASSES,)),
    Criterion("qualified", "No rule awaits review", (UNREVIEWED,)),
    Criterion(
        "qualified", "Every hard rule is in play, with the judge or clock it needs", (NOT_IN_PLAY, NO_JUDGE, NO_CLOCK)
    ),
    Criterion("validated", "Every sentence has a rule or a waiver, and every flow a scenario", (NO_RULE, UNWALKED)),
    Criterion("validated", "Today's suite was rehearsed, and every conversation graded", (NOT_REHEARSED, CUT_OFF)),
    Criterion("validated", "A careless agent is shown caught by every hard rule", (NOT_CAUGHT,)),
    Criterion("validated", "The reviewing model read the suite, and doubts nothing", (DOUBTED_SCENARIO, DOUBTED_RULE)),
)
