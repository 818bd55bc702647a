"""The tables that a rehearsal or an import records. They never change afterwards."""

from runthrough.spec.version_files import STATES
from runthrough.store.table import Table, optional, required

FAILURE_KINDS = (
    *("agent_error", "caller_error", "tool_error", "provider_error", "timeout", "turn_limit"),
    *("blocked", "cancelled", "budget"),
)

RUNS = Table(
    "runs",
    "a rehearsal or an import",
    run_id=required("text", "its name"),
    origin=required("text", "where its conversations came from", "rehearsal", "production"),
    started_at=required("time", "when it began"),
    agent=optional("text", "the agent rehearsed"),
    careless=required("bool", "whether the agent was meant to make mistakes"),
    without_policy=optional("bool", "whether a model agent was denied the procedure"),
    without_rule=optional("text", "the rule whose sentences a model agent was denied"),
    suite=optional("text", "the suite played"),
    caller=optional("text", "the model that played the callers; null for scripted callers"),
    judge=optional("text", "the judge named for it"),
    k=optional("int", "conversations for each scenario"),
    now=optional("time", "the rehearsal's clock"),
    source=optional("text", "the files of an import"),
    tools=optional("json", "the names of the tools that the agent had"),
    hashes=optional("json", "hashes of the agent, caller, tools, records and procedure"),
    settings=optional("json", "whatever else is needed to resume it"),
)

PLAN = Table(
    "plan",
    "a conversation that a rehearsal set out to play",
    run_id=required("text", "its run"),
    scenario_id=required("text", "the scenario"),
    trial=required("int", "which of the scenario's conversations, from 1"),
    play_hash=required("text", "a hash of everything in the scenario that could change how it plays"),
    scenario=optional("json", "the scenario as it was played, on trial 1"),
    version=required("int", "the scenario's version"),
    state=required("text", "the version's state then", *STATES),
    version_hash=required("text", "a hash of the version's whole content, its records and files included"),
    fixture=optional("text", "the world that it was frozen with; null where that is the run's `records` and `now`"),
)
SAME_PLAY = """(ours.scenario_id, ours.play_hash) = (theirs.scenario_id, theirs.play_hash)
and (ours.version_hash = theirs.version_hash or ours.fixture is not distinct from theirs.fixture)"""
"""Whether the `plan` rows `ours` and `theirs` play the same. Versions that were frozen with other records do not."""

RECORDS = Table(
    "records",
    "a seed record of a rehearsal",
    run_id=required("text", "its run"),
    records=required("text", "the table of the world that holds it"),
    key=required("text", "its key as text"),
    value=required("json", "the record"),
)

FIXTURES = Table(
    "fixtures",
    "a world other than the project's, in which published versions of a rehearsal were played",
    run_id=required("text", "its run"),
    fixture=required("text", "its hash"),
    now=required("time", "its clock"),
    keys=required("json", "the key fields of each table"),
    seeds=required("json", "each table's records by key"),
)

CONVERSATIONS = Table(
    "conversations",
    "a conversation",
    conversation_id=required("text", "unique in the project"),
    run_id=required("text", "its run"),
    external_id=optional("text", "the trace's own id"),
    completeness=required("text", "whether its start or end was lost", "complete", "partial"),
    lost_start=required("bool", "something before its first event is missing"),
    lost_end=required("bool", "something after its last event is missing"),
    metadata=required("json", "the scenario's context, or whatever else the trace said"),
    started_at=optional("time", "when it began"),
    scenario_id=optional("text", "the scenario played"),
    trial=optional("int", "which of the scenario's conversations, from 1"),
    failure_kind=optional("text", "why it did not run to its end", *FAILURE_KINDS),
    failure=optional("text", "the same in words"),
    seconds=optional("float", "how long it took to play"),
    set_up=optional("bool", "whether its world was built and the agent had the access required"),
    setup_seconds=optional("float", "how long that took"),
    source=optional("text", "the file and line that it was imported from"),
    fingerprint=optional("text", "a hash by which a later import recognises it"),
)

EVENTS = Table(
    "events",
    "a message, or a call with its result",
    conversation_id=required("text", "its conversation"),
    seq=required("int", "its position, from 0"),
    step=required("int", "calls made together share one"),
    time=optional("time", "when it happened, if known"),
    kind=required(
        "text",
        "`tool_call` is the agent's call, `caller_call` the caller's own, `tool_result` a result whose call was lost, "
        "and `note` anything else, such as a prompt to a sub-agent",
        *("caller", "agent", "tool_call", "system", "caller_call", "tool_result", "note"),
    ),
    text=optional("text", "a message's words"),
    tool=optional("text", "the tool called"),
    args=optional("json", "an object, or a string that holds arguments which did not parse"),
    result=optional("json", "what a successful call returned; plain text is a JSON string"),
    error=optional("text", "why the call failed"),
    answered_at=optional("int", "the `seq` from which the agent had the result or error; null if none is recorded"),
    history=optional("bool", "given by the scenario's history, so never checked itself"),
)

CHANGES = Table(
    "changes",
    "a change to a record in a rehearsal",
    conversation_id=required("text", "its conversation"),
    seq=required("int", "the call that made it; -1 for the scenario's `given`"),
    records=required("text", "the table of the world"),
    key=required("text", "the record's key as text"),
    before=optional("json", "null for a new record"),
    after=optional("json", "null for a deleted record"),
)

USAGE = Table(
    "usage",
    "what one role's model calls used in one conversation",
    conversation_id=required("text", "the conversation"),
    role=required("text", "who used it", "agent", "caller", "judge"),
    model=required("text", "the model"),
    calls=required("int", "requests answered"),
    input_tokens=optional("int", "null if the provider did not say"),
    output_tokens=optional("int", "null if the provider did not say"),
    cost=optional("float", "US dollars; null if unknown"),
    seconds=required("float", "time spent waiting for it"),
)

REPLACED = Table(
    "replaced",
    "a conversation that a longer copy, or a resumed run's new attempt, took the place of",
    conversation_id=required("text", "the earlier one, which no view shows"),
    replaced_by=required("text", "the later one"),
)
