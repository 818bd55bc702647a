"""Runs that are killed, interrupted or cut off, and resumed."""

import asyncio
import subprocess
import sys
import time

import pytest

import runthrough as rt
from runthrough.errors import InputError
from runthrough.rehearse.journal import playing
from runthrough.rehearse.runner import recover, resume_run
from runthrough.store.run_tables import REPLACED
from support.rehearsing import Recorded
from support.stand_in import StandIn, calls, failure

STALLS_ON_THE_FOURTH = """
import pathlib, time
LOG = pathlib.Path(__file__).with_name("log")
def agent(turn):
    with LOG.open("a") as log:
        log.write(turn.text + " ")
    if len(LOG.read_text().split()) == 4:
        {}
        time.sleep(60)
    return "Hi."
"""
PLAY = """
import pathlib
from runthrough.rehearse.runner import RunOptions, Spec, Store, play_run
options = RunOptions(agent="python:bot:agent", name="r", concurrency=1, timeout={})
play_run(Spec(pathlib.Path()), Store(pathlib.Path("data")), options)
"""


@pytest.fixture
def six(shop):
    shop.scenarios(*({"opening": letter} for letter in "abcdef"))
    return shop


def log(shop):
    return (shop.root / "log").read_text().split() if (shop.root / "log").exists() else []


def test_a_kill_loses_no_finished_conversation_and_resume_plays_the_rest_once(six):
    six.agent(STALLS_ON_THE_FOURTH.format("pass"))
    with subprocess.Popen([sys.executable, "-c", PLAY.format(50)], cwd=six.root) as process:
        while len(log(six)) < 4 and process.poll() is None:
            time.sleep(0.05)
        recover(six.store)
        parts_while_live = six.store.run("r").parts()
        process.kill()
    assert parts_while_live == []
    journal = six.store.run("r").path / "journal.jsonl"
    left = journal.read_bytes() + b'["half a li'
    for _ in range(2):  # the second time as if the first had been killed before it removed the journal
        journal.write_bytes(left)
        recover(six.store)
    assert Recorded(six.store.run("r")).said("caller") == list("abc")
    for _ in range(2):
        assert Recorded(resume_run(six.spec, six.store, "r")).said("caller") == list("abcdef")
    assert log(six) == list("abcddef")


def test_a_hung_agent_does_not_hold_up_the_exit(six):
    six.agent(STALLS_ON_THE_FOURTH.format("time.sleep(600)"))
    subprocess.run([sys.executable, "-c", PLAY.format(0.5)], cwd=six.root, check=True, timeout=50)
    assert Recorded(six.store.run("r")).kinds == [None, None, None, "timeout", None, None]


@pytest.mark.parametrize("in_a_notebook", [False, True])
def test_an_interrupt_keeps_what_finished(six, in_a_notebook, capsys):
    six.agent(STALLS_ON_THE_FOURTH.format("__import__('signal').raise_signal(2)"))

    async def cell():
        return six.play(name="r", concurrency=1)

    loop = asyncio.new_event_loop()
    played = loop.run_until_complete(cell()) if in_a_notebook else six.play(name="r", concurrency=1)
    loop.close()
    assert played.kinds == [None, None, None, "cancelled"]
    assert '--resume "r"' in capsys.readouterr().err
    run = resume_run(six.spec, six.store, "r")
    assert Recorded(run).kinds[4:] == [None] * 3
    assert run.read(REPLACED)["conversation_id"].to_list() == [played.conversations["conversation_id"][3]]


def test_resume_never_replaces_an_attempt_that_broke_a_rule_or_was_not_graded(shop, monkeypatch):
    shop.write("runthrough.yaml", (shop.root / "runthrough.yaml").read_text() + "models: {openai/m: {retries: 0}}")
    shop.write("rules.yaml", "rules: [{id: cap, text: t, source: {asked: me}, tool: refund, must: args.amount < 9}]")
    shop.scenarios({"opening": "5"}, {"opening": "30"})

    def outage_after_the_refund(request):
        if request.last["role"] == "tool":
            return failure(500)
        return calls(("refund", {"order_id": "A1", "amount": int(request.last["content"])}))

    with StandIn(outage_after_the_refund) as server:
        server.point_openai_here(monkeypatch)
        assert shop.play(agent="openai/m", name="r").kinds == ["provider_error"] * 2
        server.answer = "No."
        assert Recorded(resume_run(shop.spec, shop.store, "r")).kinds == ["provider_error"] * 2
        rt.open(shop.root).run("r").regrade()
        again = Recorded(resume_run(shop.spec, shop.store, "r"))
    assert again.conversations.select("scenario_id", "failure_kind").rows()[2:] == [("s1", None)]


@pytest.mark.parametrize(
    ("file", "old", "new", "what"),
    [
        ("orders.csv", "40", "41", "the records"),
        ("tools.py", "queued", "sent", "the tools"),
        ("bot.py", "Hi", "Ho", "the agent"),
        ("scenarios.yaml", "Hello", "Hullo", "the scenario s1"),
        ("runthrough.yaml", "03-10", "03-11", "the clock"),
    ],
)
def test_resume_is_refused_once_what_is_played_has_changed(shop, file, old, new, what):
    shop.play("def agent(turn): return 'Hi.'", name="r")
    shop.write(file, (shop.root / file).read_text().replace(old, new))
    with pytest.raises(InputError, match=what):
        resume_run(shop.spec, shop.store, "r")


def test_two_cannot_play_one_run(shop):
    run = shop.play(agent="noop").run
    with playing(run), pytest.raises(InputError, match="still playing"), playing(run, wait=0):
        pass


def test_a_key_that_the_provider_rejects_leaves_no_run(shop, monkeypatch):
    with StandIn(failure(401, "Incorrect API key")) as server, pytest.raises(InputError, match="OPENAI_API_KEY"):
        server.point_openai_here(monkeypatch)
        shop.play(agent="openai/m", k=20)
    assert shop.store.runs() == []
