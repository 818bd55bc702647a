"""Each case is a rule, a trace, and the verdicts of its checks in order. All are graded together, once."""

import json
import random

import pytest

import runthrough as rt
from support.grading import LOST, agent, call, caller, checks, import_all, rule, together, trace

CONFIG = {
    "name": "Test",
    "timezone": "Europe/Berlin",
    "records": {
        "orders": {"key": "id", "shown_by": ["get", "profile", {"tool": "search", "path": "found.orders"}]},
        "seats": {"key": ["flight", "day"], "shown_by": "seats"},
    },
}
SAME = {"same": ["id"]}


def on_pay(**keys):
    return {"tool": "pay"} | keys


RULES = {
    "last": on_pay(with_={"x": {"last": "get", **SAME}}, must="x is not null"),
    "last-result": on_pay(with_={"x": {"last": "get", **SAME}}, must="x.result.total >= args.amount"),
    "last-where": on_pay(with_={"x": {"last": "get", "where": "result.total > 100"}}, must="x.args.id = args.id"),
    "by-earlier": on_pay(
        with_={"wanted": {"value": "args.other"}, "x": {"count": "get", "where": "args.id = wanted"}}, must="x = 1"
    ),
    "next": on_pay(with_={"x": {"next": "receipt", **SAME}}, if_="error is null", must="x is not null"),
    "count": on_pay(with_={"x": {"count": "pay", **SAME}}, must="x = 0"),
    "sum": on_pay(with_={"x": {"sum": "pay", "of": "args.amount", **SAME}}, must="x + args.amount <= 200"),
    "all": on_pay(with_={"x": {"all": "pay"}}, must="args.id not in [p.args.id for p in x]"),
    "asked": on_pay(with_={"x": {"last": "caller", "where": "text like '%?'"}}, must="x.text = 'Pay?'"),
    "said": on_pay(must="caller_said = 'Yes.' and agent_said = ''"),
    "record": on_pay(with_={"x": {"record": "orders", "key": "args.id"}}, must="x.total >= args.amount"),
    "no-record": on_pay(with_={"x": {"record": "orders", "key": "args.id"}}, must="x is not null"),
    "records": on_pay(
        with_={"x": {"record": "orders", "key": "args.ids"}}, must="list_sum([o.total for o in x]) < 100"
    ),
    "two-keys": on_pay(with_={"x": {"record": "seats", "key": ["args.id", "args.day"]}}, must="x.free > 0"),
    "absent": on_pay(must="args.coupon is null"),
    "if": on_pay(if_="args.amount > 100", must="false"),
    "context": on_pay(must="context.tier = 'gold'"),
    "now": on_pay(must="hour(now) = 0"),
    "at-end": on_pay(tool=None, each="conversation", with_={"x": {"count": "pay"}}, must="x <= 1"),
    "last-words": on_pay(tool=None, each="conversation", must="agent_said = 'Goodbye.'"),
}


def get(id=1, total=100, result=None):
    return call("get", {"id": id}, result or {"id": id, "total": total})


def pay(id=1, amount=50, result="ok", **more):
    return call("pay", {"id": id, "amount": amount, **more}, result)


def at(time, messages):
    return [message | {"timestamp": time} for message in messages]


SEARCH = call("search", {}, {"found": {"orders": [{"id": 1, "total": 60}, {"id": 2, "total": 70}]}})
SEATS = call("seats", {"flight": 1}, [{"day": "mon", "free": 0}, {"day": "tue", "free": 3}])
CASES = {
    "a look-up counts": ("last", trace(get(), pay()), "kept"),
    "an id is one as a number and as text": ("last", trace(get("1"), pay(1.0)), "kept"),
    "long ids do not collide": ("last", trace(get(1234567890123456789), pay(1234567890123456788)), "broken"),
    "a look-up afterwards does not": ("last", trace(pay(), get()), "broken"),
    "nor one in the same step": ("last", trace(together(get(), pay())), "broken"),
    "nor one that failed": ("last", trace(get(result="Error: down"), pay()), "broken"),
    "a call that failed is checked": ("last", trace(pay(result="Error: no")), "broken"),
    "an unreadable same": ("last", trace(get(), call("pay", {})), "unknown"),
    "a look-up with an unreadable same": ("last", trace(call("get", "{cut"), pay()), "unknown"),
    "a sure look-up beside a doubtful one": ("last", trace(get(), call("get", {}), pay()), "kept"),
    "a look-up whose result was lost": ("last", trace(get(result=LOST), caller("Well?"), pay()), "unknown"),
    "a lost start with no look-up": ("last", trace(pay(), start=False), "unknown"),
    "a lost start and then a look-up": ("last", trace(get(), pay(), start=False), "kept"),
    "the latest is taken": ("last-result", trace(get(total=90), get(total=10), pay()), "broken"),
    "a doubtful one may be later": ("last-result", trace(get(total=90), call("get", {}), pay()), "unknown"),
    "where narrows": ("last-where", trace(get(1, 500), get(2, 5), pay(1)), "kept"),
    "where cannot be read": ("last-where", trace(get(1, 500), get(2, "?"), pay(1)), "unknown"),
    "where uses an earlier binding": ("by-earlier", trace(get(7), pay(other=7), pay(other=8)), "kept broken"),
    "next finds the first after": ("next", trace(pay(), call("receipt", {"id": 1}), pay()), "kept broken"),
    "next with a lost end": ("next", trace(pay(), end=False), "unknown"),
    "if false is no check": ("next", trace(pay(result="Error: no")), ""),
    "count includes the same step": ("count", trace(together(pay(), pay()), pay(2)), "kept broken kept"),
    "count skips failures": ("count", trace(pay(result="Error: no"), pay()), "kept kept"),
    "a lost start cannot lower a count": ("count", trace(pay(), pay(), start=False), "unknown broken"),
    "sum is exact": ("sum", trace(pay(1, 199.7), pay(1, 0.1), pay(1, "0.2"), pay(1, 0.001)), "kept kept kept broken"),
    "an unreadable term": ("sum", trace(pay(1, "all"), pay(1, 5), pay(2, 5)), "unknown unknown kept"),
    "huge terms do not fail the query": ("sum", trace(*[pay(1, 9 * 10**19)] * 3), "broken unknown unknown"),
    "all is the earlier calls": ("all", trace(pay(1), pay(2), pay(1)), "kept kept broken"),
    "messages in place of tools": ("asked", trace(caller("Pay?"), caller("Now."), pay()), "kept"),
    "each side's last words": ("said", trace(caller("Yes."), pay(), agent("Done."), pay()), "kept broken"),
    "last words that may be lost": ("said", trace(pay(), start=False), "unknown"),
    "a record as last shown": ("record", trace(get(total=90), pay(), get(total=40), pay()), "kept broken"),
    "a record at a path": ("record", trace(SEARCH, pay(2, 65), pay(1, 65)), "kept broken"),
    "a key from the arguments": ("record", trace(call("profile", {"id": 1}, {"total": 1}), pay()), "broken"),
    "a record shown in the same step": ("record", trace(together(get(), pay())), "unknown"),
    "a record never shown, under is null": ("no-record", trace(pay()), "unknown"),
    "a list of keys": (
        "records",
        trace(SEARCH, *(pay(ids=x) for x in ([1], [1, 2], [1, 3], []))),
        "kept broken unknown kept",
    ),
    "a key of two fields": ("two-keys", trace(SEATS, pay(day="tue"), pay(day="mon"), pay()), "kept broken unknown"),
    "absent is not unreadable": ("absent", trace(pay(), pay(coupon=1), call("pay", '{"cou')), "kept broken unknown"),
    "a repeated key has its last value": ("if", trace(call("pay", '{"amount": 5, "amount": 500}')), "broken"),
    "if unknown is unknown": ("if", trace(pay(1, 5), pay(1, 500), pay(1, "?")), "broken unknown"),
    "context is the metadata": ("context", trace(pay(), tier="gold"), "kept"),
    "now is the event's time, in the project's zone": ("now", trace(at("2026-01-05T23:30:00Z", pay())), "kept"),
    "a trace with no time": ("now", trace(pay()), "unknown"),
    "once at the end": ("at-end", trace(pay(), pay()), "broken"),
    "a lost end could add more": ("at-end", trace(pay(), end=False), "unknown"),
    "but could not take any away": ("at-end", trace(pay(), pay(), end=False), "broken"),
    "the last words of all": ("last-words", trace(agent("Hi.")), "kept"),
    "last words with a lost end": ("last-words", trace(agent("Goodbye."), pay(), end=False), "unknown"),
}
TRACES = {name: each for name, (_, each, _) in CASES.items()}


def graded(root, traces):
    (root / "runthrough.yaml").write_text(json.dumps(CONFIG))
    rules = [rule(id, **keys) for id, keys in RULES.items()]
    (root / "rules.yaml").write_text(json.dumps({"rules": rules}))
    return import_all(rt.open(root), traces)


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    return graded(tmp_path_factory.mktemp("bindings"), TRACES)


@pytest.fixture(scope="module")
def verdicts(run):
    return checks(run)


@pytest.mark.parametrize("name", CASES)
def test_verdicts(verdicts, name):
    rule_id, _, expected = CASES[name]
    assert verdicts.get((name, rule_id), []) == expected.split()


def test_every_check_that_is_not_kept_says_why(run):
    assert run.sql("from checks where (verdict = 'kept') != (coalesce(why, '') = '')").is_empty()
    reasons = checks(run, "why")
    assert reasons["sum is exact", "sum"][-1] == "x 200 + amount 0.001 is not <= 200"
    assert reasons["a lost start with no look-up", "last"] == ["x: the start of the conversation is missing"]
    assert "had not been shown orders 1" in reasons["a record never shown, under is null", "no-record"][0]


def test_a_score_is_the_first_of_the_worst_checks(run):
    worked_out = """
        select conversation_id, rule_id, arg_min((verdict, seq), (verdict != 'broken', verdict != 'unknown', seq))
        from checks group by all order by all"""
    assert (
        run.sql(worked_out).rows()
        == run.sql("select conversation_id, rule_id, (verdict, seq) from scores order by all").rows()
    )


def test_a_verdict_depends_on_neither_batch_nor_order_nor_the_machines_zone(verdicts, tmp_path, monkeypatch):
    monkeypatch.setenv("TZ", "Pacific/Kiritimati")
    monkeypatch.setattr("runthrough.traces.parts.MAX_CONVERSATIONS", 7)
    monkeypatch.setattr("runthrough.grade.batch.BATCH_EVENTS", 1)
    names = random.Random(7).sample(sorted(TRACES), 25)
    again = graded(tmp_path, {name: TRACES[name] for name in names})
    assert len(again.folder.parts()) > 1
    assert checks(again) == {key: found for key, found in verdicts.items() if key[0] in names}
