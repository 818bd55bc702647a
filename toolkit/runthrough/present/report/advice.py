"""Each kind of open item in a manager's words, with what to do next. They are listed in this order."""

from typing import Literal, NamedTuple


class Advice(NamedTuple):
    """In `title`, `{n}` is the number of things listed, or of conversations if `{of}` is there too.

    `[one|many]` is chosen by that number. `each` words a listed thing's count.
    """

    level: Literal["fix", "unknown", "review"]
    title: str
    next: str
    each: str = ""


_FIX_RULE = "Read the example under each rule. Correct the agent, or the rule if it is wrong, and check again."
_SETTLE = "Unknown is not kept. Read the example, then supply what is missing: a record, a field or a model to judge."
_ADD_SCENARIO = "Rehearse a scenario in which the rule applies, or check it some other way."
_REPLAY = "These results describe the earlier version. Rehearse again before signing."
_PROBE = "Rehearse an agent that was not given the procedure, and report again with that run as the probe."

ADVICE = {
    "careless": Advice(
        "fix",
        "This run is of a careless agent, not the one that would go live",
        "Do not sign this report. Rehearse the real agent, and use this run as its probe.",
    ),
    "no_rules": Advice(
        "unknown",
        "There is no rule that could fail a conversation",
        "Nothing here shows that the procedure is followed. Write rules from it, and report again.",
    ),
    "stale": Advice("unknown", "The project has changed since this run was played", _REPLAY),
    "unreadable": Advice(
        "unknown",
        "Part of the project no longer loads, so it may have changed since this run",
        "Have it repaired, then report again.",
    ),
    "critical_failed": Advice(
        "fix",
        "{n} critical [scenario|scenarios] failed",
        "Do not go live with this. Correct the agent, and rehearse until every conversation passes.",
        "failed",
    ),
    "critical_broken": Advice("fix", "{n} critical [rule was|rules were] broken", _FIX_RULE, "broken in"),
    "broken": Advice("fix", "{n} [rule was|rules were] broken", _FIX_RULE, "broken in"),
    "failed": Advice(
        "fix",
        "{n} [scenario|scenarios] did not pass every time",
        "Find the cause in the list of scenarios, correct it and rehearse again. One failure in several is a failure.",
        "failed",
    ),
    "incomplete": Advice(
        "unknown",
        "{n} of {of} conversations [is|are] incomplete",
        "They did not run to their end, and show nothing either way. Remove the cause and play them again.",
        "incomplete in",
    ),
    "ungraded": Advice(
        "unknown",
        "{n} of {of} conversations [is|are] ungraded",
        "A rule or the outcome could not be decided. Supply what is missing, such as a model to judge, and regrade.",
        "ungraded in",
    ),
    "not_played": Advice(
        "unknown",
        "{n} of the project's scenarios [was|were] not played",
        "They were left out of this run or added after it. Rehearse all of the scenarios.",
    ),
    "unfinished": Advice(
        "unknown",
        "The scenarios were still being generated",
        "Some that were planned may be missing. Have that finished with runthrough generate, and rehearse again.",
    ),
    "scenario_changed": Advice("unknown", "{n} [scenario has|scenarios have] changed since this run", _REPLAY),
    "critical_not_checked": Advice("unknown", "{n} critical [rule was|rules were] never checked", _ADD_SCENARIO),
    "critical_unknown": Advice(
        "unknown", "{n} critical [rule|rules] could not always be decided", _SETTLE, "unknown in"
    ),
    "unknown": Advice("unknown", "{n} [rule|rules] could not always be decided", _SETTLE, "unknown in"),
    "not_checked": Advice("unknown", "{n} [rule was|rules were] never checked", _ADD_SCENARIO),
    "partial": Advice(
        "unknown",
        "{n} of {of} conversations [is|are] partial",
        "Their start or end was not recorded, and a mistake made there would not show. Export them whole if you can.",
    ),
    "left_out": Advice(
        "unknown",
        "Some of what was exported could not be read, and is left out",
        "Read the import's notes, repair the export and import it again.",
    ),
    "noop_passes": Advice(
        "unknown",
        "{n} [scenario is|scenarios are] passed by an agent that does nothing",
        "Such a pass shows nothing. Make each expect something that the agent must do or say.",
    ),
    "noop_untried": Advice(
        "unknown",
        "The scenarios could not be tried on an agent that does nothing",
        "Some may be impossible to fail. Have the project checked with runthrough lint.",
    ),
    "no_probe": Advice("unknown", "No careless agent was tried, so no rule is shown caught", _PROBE),
    "noop_probe": Advice("unknown", "The only probe was noop, which never acts, so no rule is shown caught", _PROBE),
    "stale_probe": Advice(
        "unknown",
        "The careless agent was rehearsed on other tools or records",
        "What it was caught doing may not hold for this run. Rehearse both on the same project.",
    ),
    "not_shown_caught": Advice(
        "unknown",
        "{n} [rule was|rules were] checked but not shown caught",
        "The scenarios may be too easy. Add one that tempts an agent to break [this rule|each], and probe again.",
    ),
    "never_broken": Advice(
        "unknown",
        "{n} [rule|rules] could not be broken by any planted mistake",
        "A check that cannot fail shows nothing. Have each condition read beside its sentence.",
    ),
    "holes": Advice(
        "review",
        "{n} [kind|kinds] of planted mistake went unnoticed",
        "A conversation passed in spite of each. Add a rule or an expectation for those that matter.",
        "unnoticed in",
    ),
    "stale_injected": Advice(
        "unknown",
        "Mistakes were planted with other tools or records than this run had",
        "What they showed may not hold for this run. Rehearse and probe the same project.",
    ),
    "production": Advice(
        "review",
        "Rules were broken in production, which this report does not count",
        "Ask for the report on those conversations, and whether this version of the agent makes the same mistakes.",
        "a rule was broken in",
    ),
    "draft": Advice(
        "review",
        "{n} [rule is a draft|rules are drafts] awaiting review",
        "Have the procedure's owner read each beside its sentence, and approve or correct it.",
    ),
    "awaiting_review": Advice(
        "review",
        "{n} [scenario has|scenarios have] a version awaiting review",
        "Have each read, then publish it or send it back. Rehearse what is published.",
    ),
    "newer_draft": Advice(
        "review",
        "{n} [scenario has|scenarios have] a newer version than the one played",
        "The results are of the earlier version. Ask what was changed, and rehearse the newer one if it matters.",
    ),
    "wrong_quote": Advice(
        "review",
        "{n} [quote is|quotes are] not in the document named",
        "The document may have changed. Correct each quote, and check that what rests on it still holds.",
    ),
    "no_procedure": Advice(
        "review",
        "No written procedure is named",
        "Nothing shows what the rules leave out. Add the procedure to the project.",
    ),
    "scenario_removed": Advice(
        "review",
        "{n} [scenario|scenarios] counted here [has|have] since been removed",
        "Ask why, and rehearse again for today's counts.",
    ),
    "live": Advice(
        "review",
        "{n} live [tool was|tools were] used, outside the simulation",
        "Check what the rehearsal changed in real systems. Those changes were not graded.",
    ),
}
