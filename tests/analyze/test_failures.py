import json
import subprocess
import sys

import pytest

from runthrough.errors import InputError
from support.production import LOOKED, ORDER, SHARED, TOO_MUCH, add, airline, did, needs_shared, shop, talk
from support.stand_in import StandIn

DOWN = did("refund", "Error: the ledger timed out.", order_id="A1", amount=5)
REFUNDED = did("refund", order_id="A1", amount=5)
NO_ORDER = did("get_order", "Error: order B7 not found", order_id="B7")
CANCELLED = did("get_order", ORDER | {"status": "cancelled"}, order_id="A1")

# Each conversation, and the kind and fault of what is found in it.
CASES = {
    "outage": (talk("Refund A1", LOOKED, DOWN, "Sorry."), [("tool_error", "tool")]),
    "retried": (talk("Refund A1", LOOKED, DOWN, DOWN, DOWN, REFUNDED, "Done."), []),
    "success on another record": (
        talk("Both", did("cancel", "Error: cannot cancel", order_id="A1"), did("cancel", order_id="A2"), "Bye."),
        [("tool_error", "agent")],
    ),
    "caller's wrong id": (talk("Where is B7?", NO_ORDER, "No idea."), [("tool_error", "caller")]),
    "id from nowhere": (talk("Where is it?", NO_ORDER, "No idea."), [("tool_error", "unknown")]),
    "id corrected": (talk("Where is B7?", NO_ORDER, "Sure?", "A1, sorry", LOOKED, "Here."), []),
    "handed over": (talk("Where is B7?", NO_ORDER, did("hand_over"), "One moment."), []),
    "found another way": (
        talk("Hi", did("find_user_by_email", "Error: not found", email="x"), did("find_user_by_zip", zip="1"), "Hi."),
        [],
    ),
    "nothing in the knowledge": (
        talk("Can I?", did("search_faq", "Error: no results", query="returns"), "Unsure."),
        [("tool_error", "knowledge")],
    ),
    "end lost": (talk("Refund A1", LOOKED, DOWN), []),
    "loop": (talk("A1?", LOOKED, LOOKED, LOOKED, "Here."), [("loop", "agent")]),
    "asked three times": (talk("A1?", LOOKED, "Here.", "Now?", LOOKED, "Same.", "Now?", LOOKED, "Still."), []),
    "polling that moves on": (talk("A1?", *(did("get_job", {"done": n}, job="j") for n in range(4)), "Ready."), []),
    "parrot": (talk(*["Help", "I am sorry, but I did not quite understand that."] * 3), [("loop", "agent")]),
    "claim": (talk("Refund A1", LOOKED, "I've refunded it. Anything else?"), [("false_claim", "agent")]),
    "claim in a tool's own verb": (
        talk("Renew L1", did("renew_loan", "Error: timeout", loan="L1"), "I have renewed it."),
        [("false_claim", "agent"), ("tool_error", "tool")],
    ),
    "own verb, done at the second try": (
        talk("Renew L1", did("renew_loan", "Error: down", loan="L1"), did("renew_loan", loan="L1"), "I renewed it."),
        [],
    ),
    "passive claim": (
        talk("Refund A1", LOOKED, "Your refund of $4.50 has been processed."),
        [("false_claim", "agent")],
    ),
    "claim after a failure": (
        talk("Refund A1", LOOKED, DOWN, "It has been **refunded**."),
        [("false_claim", "agent"), ("tool_error", "tool")],
    ),
    "another action": (talk("Cancel A1", LOOKED, REFUNDED, "I have cancelled it."), [("false_claim", "agent")]),
    "true claim": (talk("Refund A1", LOOKED, REFUNDED, "I've refunded it."), []),
    "implied": (talk("Cancel", did("cancel_order", order_id="A1"), "It has been refunded."), []),
    "unknown tool": (talk("Refund", did("ledger_op", order_id="A1"), "I've refunded it."), []),
    "report of a state": (talk("A1?", CANCELLED, "It has been cancelled."), []),
    "not claims": (
        talk("A1?", LOOKED, "Once it has been refunded I'll say. It has not been cancelled. I can cancel."),
        [],
    ),
}


@pytest.fixture(scope="module")
def cases(tmp_path_factory):
    conversations = (each | {"id": name} for name, (each, _) in CASES.items())
    project = shop(tmp_path_factory.mktemp("cases"), *conversations)
    names = project.sql("select conversation_id, external_id from conversations")
    return project.failures().occurrences.collect().join(names, on="conversation_id")


@pytest.mark.parametrize("name", CASES)
def test_what_counts_as_a_failure(cases, name):
    assert sorted(cases.filter(external_id=name).select("kind", "fault").rows()) == CASES[name][1]


@pytest.mark.parametrize(
    ("name", "kind", "seqs"),
    [
        ("caller's wrong id", "tool_error", (0, 1)),
        ("loop", "loop", (1, 3)),
        ("claim after a failure", "false_claim", (2, 3)),
    ],
)
def test_a_failure_starts_before_it_shows(cases, name, kind, seqs):
    assert cases.filter(external_id=name, kind=kind).select("origin_seq", "seq").rows() == [seqs]


def refused(who, order):
    error = f"Error: {who} cannot cancel order {order} as '{who.lower()}', ask {who}@mail.org"
    return talk(f"Cancel {order}", did("cancel", error, order_id=order), "Sorry.")


def test_errors_group_without_their_values_and_keep_their_id_across_imports(tmp_path):
    project = shop(tmp_path, refused("Ines Okafor", "A1"))
    [first] = project.failures().frame["failure_id"]
    later = add(project, refused("Sam", "B22"))
    assert later.failures.frame.select("failure_id", "conversations").rows() == [(first, 1)]
    assert project.sql("select title, conversations, caught_by from failures").rows() == [
        ("cancel fails and is never put right: … cannot cancel order … as …", 2, None)
    ]


def test_a_rule_that_broke_at_the_same_call_for_another_reason_does_not_catch_an_error(tmp_path):
    frame = shop(tmp_path, talk("Refund A1", DOWN, DOWN, "Sorry.")).failures().frame.sort("kind")
    assert frame.select("kind", "occurrences", "caught_by").rows() == [
        ("rule", 2, "look-first"),
        ("tool_error", 2, None),
    ]


def test_a_longer_copy_takes_back_a_failure(tmp_path):
    start = ("Refund A1", LOOKED, DOWN, "Sorry.")
    project = shop(tmp_path, talk(*start, id="c"))
    assert project.failures().counts["failures"] == 1
    add(project, talk(*start, "Try again", REFUNDED, "Done.", id="c"))
    assert project.failures().counts == {"conversations": 1, "partial": 0, "failures": 0, "replayed": 0}


def test_failures_follow_a_changed_rule(tmp_path):
    project = shop(tmp_path, TOO_MUCH)
    assert project.failures().frame["caught_by"].to_list() == ["at-most-paid"]
    rules = tmp_path / "rules.yaml"
    rules.write_text(rules.read_text().replace("bought.paid", "bought.paid + 50"))
    assert "No failures were found" in repr(project.failures())


def test_a_clean_record_says_what_was_not_checked(tmp_path):
    assert "not shown to be kept: look-first, at-most-paid" in repr(shop(tmp_path, talk("Hi", "Hello")).failures())


def test_a_log_of_only_words_raises_no_false_claims(tmp_path):
    (tmp_path / "log.csv").write_text("conversation_id,role,text\n1,customer,Refund me\n1,agent,I've refunded it.\n")
    failures = shop(tmp_path).import_traces(tmp_path / "log.csv").failures
    assert failures.frame.is_empty() and "claims there were not checked" in repr(failures)


def test_with_no_traces_the_command_says_how_to_ground_the_suite(tmp_path):
    command = [sys.executable, "-m", "runthrough", "traces", "failures", "--format", "json"]
    done = subprocess.run(command, cwd=shop(tmp_path).root, capture_output=True, text=True, check=True)
    assert json.loads(done.stdout) == [] and "not grounded in production" in done.stderr


@pytest.fixture(scope="module")
def week(tmp_path_factory):
    days = (
        each | {"timestamp": f"2026-03-0{day}T10:00:00Z", "prompt": prompt}
        for day, prompt, each in [(1, "v1", talk("Hi", "Hello")), (1, "v1", TOO_MUCH), (2, "v2", CASES["loop"][0])]
    )
    return shop(tmp_path_factory.mktemp("week"), *days).failures()


@pytest.mark.parametrize(
    ("narrowing", "conversations", "ids"),
    [
        ({"rule": "at-most-paid"}, 3, ["rule-at-most-paid"]),
        ({"tool": "get_order"}, 3, ["loop-get-order"]),
        ({"until": "2026-03-01"}, 2, ["rule-at-most-paid"]),
        ({"since": "2026-03-01T11:00"}, 1, ["loop-get-order"]),
        ({"metadata": {"prompt": "v2"}}, 1, ["loop-get-order"]),
        ({"metadata": {"prompt": "v3"}}, 0, []),
    ],
)
def test_filters(week, narrowing, conversations, ids):
    narrowed = week.where(**narrowing)
    assert (narrowed.counts["conversations"], narrowed.frame["failure_id"].to_list()) == (conversations, ids)


@pytest.mark.parametrize(
    ("metadata", "path", "value"),
    [
        ({"service.name": "desk"}, "service.name", "desk"),
        ({"resource": {"service.name": "desk"}}, "resource.service.name", "desk"),
        ({"a/b~'c\"": {"rate": 0.5}}, "a/b~'c\".rate", 0.5),
        ({"test": {"on": True}}, "test.on", True),
    ],
)
def test_metadata_is_filtered_by_whatever_its_keys_hold(tmp_path, metadata, path, value):
    failures = shop(tmp_path, TOO_MUCH | metadata, CASES["loop"][0]).failures()
    assert failures.where(metadata={path: value}).frame["failure_id"].to_list() == ["rule-at-most-paid"]


def test_a_day_with_no_midnight_can_be_filtered_by(tmp_path):
    project = shop(tmp_path, TOO_MUCH, config="name: Shop\ntimezone: America/Havana", rules=None)
    assert project.failures().where(since="2026-03-08").counts["conversations"] == 0


def test_a_misspelt_filter_is_refused_and_not_shown_as_free_of_failures(week):
    with pytest.raises(InputError, match='Did you mean "refund"'):
        week.where(tool="refnd")
    with pytest.raises(InputError, match='Did you mean "prompt"'):
        week.where(metadata={"promt": "v2"})


def test_the_explorer_offers_no_personal_metadata(tmp_path):
    callers = [("v1", "218-555-0103", "Ines Okafor"), ("v2", "270-555-0105", "Tomas Lindqvist")]
    about = ({"prompt": prompt, "caller_id": phone, "customer": {"name": name}} for prompt, phone, name in callers)
    explorer = shop(tmp_path, *(TOO_MUCH | each for each in about)).failures().explore()
    assert [label for label, _ in explorer.filters["metadata"].options] == ["any", "prompt = v1", "prompt = v2"]


def test_a_misspelt_name_is_refused(week):
    with pytest.raises(InputError, match='Did you mean "loop-get-order"'):
        week.show("loop-getorder")


def test_the_trend_has_its_counts_and_its_quiet_days(week):
    assert week.where(rule="at-most-paid").trend().select("conversations", "all_conversations").rows() == [
        (1, 2),
        (0, 1),
    ]


def test_the_explorer_follows_its_filters_and_shows_nothing_personal(week):
    explorer = week.explore()
    assert "deciding" in explorer.conversation.value and "amount 90" in explorer.conversation.value
    assert not any(value in explorer.conversation.value for value in ("Ines", "Okafor", "0142", "mail.org"))
    explorer.filters["metadata"].label = "prompt = v2"
    assert "rule-at-most-paid" not in explorer.table.value and "over and over" in explorer.conversation.value
    explorer.filters["tool"].value = "refund"
    assert explorer.conversation.value == "No failure matches these filters."


def test_a_named_judge_reads_masked_text_and_what_it_finds_is_kept(tmp_path, monkeypatch):
    def vote(request):
        answer = "yes" if "contradicts" in request.text else "no"
        return json.dumps({"findings": [{"item": 1, "reason": "It said so.", "events": [1], "answer": answer}]})

    project = shop(tmp_path, talk("I'm Ines Okafor", "You paid 400."))
    with StandIn(vote) as server:
        server.point_openai_here(monkeypatch)
        assert project.failures().frame.is_empty() and not server.requests
        project.failures(judge="openai/judge")
    assert server.requests and not any("Okafor" in request.text for request in server.requests)
    assert project.failures().frame.select("failure_id", "origin").rows() == [
        ("judged-misreport", "a message from the agent")
    ]


@needs_shared
def test_the_airline_conversations(tmp_path):
    frame = airline(tmp_path).failures().frame
    checks = json.loads((SHARED / "projects/airline/expected.json").read_text())["checks"]
    broken = {rule: counts["broken"] for rule, counts in checks.items() if counts["broken"]}
    assert dict(frame.filter(kind="rule").select("caught_by", "occurrences").rows()) == broken
    assert frame.filter(kind="false_claim").is_empty()
    assert frame.filter(kind="loop")["occurrences"].sum() == 5
