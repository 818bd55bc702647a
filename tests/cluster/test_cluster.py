"""Real worker processes on loopback. Nothing here depends on how fast they are."""

import json
import subprocess
import sys
import threading
import time

import pytest
from distributed import Client

from runthrough.cluster.local import local_cluster
from runthrough.errors import InputError
from runthrough.store.grade_tables import CHECKS
from support.stand_in import KEY, StandIn, completion, failure

WORKERS = 2
PRICED = {"openai/agent": {"price": {"input": 100, "output": 0}}}  # a cent a call

DYING = """
import os
from pathlib import Path

import runthrough as rt

HERE = Path(__file__).parent


def note(name):
    with (HERE / name).open("a") as file:
        print(os.getpid(), file=file)


def die_once():
    try:
        (HERE / "died").touch(exist_ok=False)
    except FileExistsError:
        return
    os._exit(1)


@rt.wrap(live=True)
def pay(who: str) -> str:
    note(f"paid-{who}")
    return "paid"


def dies(turn):
    if turn.text == "s3":
        die_once()
    return "Done."


def pays_and_dies(turn):
    pay(turn.text)
    return dies(turn)


def rule_dies(conversation):
    die_once()
    return True
"""


@pytest.fixture(scope="module")
def models():
    with StandIn() as server:
        yield server


@pytest.fixture(scope="module")
def scheduler(models):
    """Only its workers have the key."""
    with pytest.MonkeyPatch.context() as patch:
        models.point_openai_here(patch)
        with local_cluster(WORKERS) as address:
            patch.undo()
            yield address


@pytest.fixture
def cluster(scheduler, models, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY", raising=False)
    models.requests.clear()
    with Client(scheduler, set_as_default=False) as client:
        client.wait_for_workers(WORKERS, timeout=120)  # one may be restarting
    return scheduler


@pytest.fixture
def suite(make_project):
    def make(count, files=None, **config):
        scenarios = [
            {"id": f"s{n}", "goal": "Get it done", "opening": f"s{n}", "expect": [{"says": "done"}]}
            for n in range(count)
        ]
        own = {"runthrough.yaml": {"name": "Test", **config}, "scenarios.yaml": {"scenarios": scenarios}}
        return make_project(own | {"agents.py": DYING} | (files or {}))

    return make


def rule(**checker):
    return {"rules.yaml": {"rules": [{"id": "r", "text": "Be kind.", "source": {"asked": "Ops"}, **checker}]}}


def rows(run, table, columns, by="scenario_id, trial"):
    joined = f"{table} t join conversations c using (conversation_id)"
    return run.sql(f"select {', '.join(f'c.{each}' for each in by.split(', '))}, {columns} from {joined} order by all")


def outcomes(run):
    return dict(run.sql("select coalesce(failure_kind, outcome), count(*) from results group by all").rows())


def test_a_rehearsal_gives_the_results_of_one_machine(starter, cluster):
    agent = starter.spec.config.careless[0]
    here, there = starter.rehearse(agent, k=3), starter.rehearse(agent, k=3, cluster=cluster)
    assert "broken" in here.checks["verdict"]
    for table, columns in {
        "events": "seq, step, kind, text, tool, args, result, error",
        "checks": "rule_id, seq, verdict, why",
        "results": "outcome, t.failure_kind, score",
    }.items():
        assert rows(there, table, columns).equals(rows(here, table, columns))


def test_a_killed_worker_loses_and_doubles_no_conversation(suite, cluster):
    project = suite(8)
    run = project.rehearse("scripted:dies", k=3, cluster=cluster)
    assert (project.root / "died").exists()
    assert outcomes(run) == {"passed": 24}
    assert run.conversations.height == run.conversations.n_unique(["scenario_id", "trial"]) == 24


def test_a_live_tool_is_not_called_again_after_its_worker_dies(suite, cluster):
    project = suite(5)
    run = project.rehearse("scripted:pays_and_dies", concurrency=1, cluster=cluster)
    assert [len(file.read_text().split()) for file in project.root.glob("paid-*")] == [1] * 5
    assert outcomes(run) == {"passed": 4, "blocked": 1}
    assert "called a live tool" in run.conversations.filter(scenario_id="s3")["failure"].item()


def test_a_batch_whose_worker_dies_is_graded_once(suite, cluster):
    project = suite(3, rule(each="message", python="agents:rule_dies"))
    (project.root / "died").touch()
    run = project.rehearse("scripted:dies")
    before = run.checks
    (project.root / "died").unlink()
    assert run.regrade(cluster=cluster).checks.equals(before) and before.height == 3
    assert (project.root / "died").exists()


def test_the_budget_is_for_all_workers_together_and_resuming_plays_the_rest(suite, cluster, models):
    models.answer = "Done."
    project = suite(12, models=PRICED)
    run = project.rehearse("openai/agent", budget=0.045, cluster=cluster)
    assert len(models.requests) == 5
    assert outcomes(run) == {"passed": 5, "budget": 7}
    assert {request.headers["authorization"] for request in models.requests} == {f"Bearer {KEY}"}
    assert outcomes(project.resume(run.run_id, cluster=cluster)) == {"passed": 12}
    assert len(models.requests) == 12


def test_a_rate_limit_that_one_worker_meets_pauses_the_other(suite, cluster, models):
    both = threading.Barrier(WORKERS, timeout=120)  # at a concurrency of 2, each worker has one conversation

    def limited(request):
        both.wait()
        return failure(429, retry_after=3)

    def answered_during_the_pause(request):
        both.wait()
        time.sleep(1.5)
        return completion("Done.")

    models.answer = [limited, answered_during_the_pause, "Done."]
    assert outcomes(suite(4).rehearse("openai/agent", concurrency=WORKERS, cluster=cluster)) == {"passed": 4}
    assert models.requests[2].time - models.requests[1].time >= 3


def test_a_judge_is_asked_by_the_workers_and_paid_once(suite, cluster, models):
    models.answer = json.dumps({"findings": [{"item": 1, "events": [1], "reason": "Curt.", "answer": "yes"}]})
    run = suite(2, rule(each="conversation", judge={"fails_when": ["It is curt."]})).rehearse("noop")
    assert run.regrade(judge="openai/judge", cluster=cluster).checks["verdict"].to_list() == ["broken"] * 2
    paid = len(models.requests)
    assert run.regrade(cluster=cluster).checks["verdict"].to_list() == ["broken"] * 2
    assert len(models.requests) == paid


def test_this_machines_key_is_not_lent_to_workers(suite, cluster, models, monkeypatch):
    monkeypatch.setenv("ONLY_HERE", KEY)
    project = suite(1, models={"openai/agent": {"api_key_env": "ONLY_HERE"}})
    with pytest.raises(InputError, match=r"on the worker tcp://127.0.0.1:\d+: .* is not set"):
        project.rehearse("openai/agent", cluster=cluster)
    with pytest.raises(InputError, match="never sent to workers"):
        project.rehearse(f"{models.origin}/agent?key={KEY}", cluster=cluster)
    assert project.runs.is_empty()


def test_without_dask_the_message_says_what_to_install(suite, cli, monkeypatch):
    monkeypatch.setitem(sys.modules, "distributed", None)
    finished = cli(suite(1), "run", "--agent", "noop", "--cluster", "local")
    assert finished.code == 2 and ".[cluster]" in finished.err


def test_one_machine_never_imports_dask_and_local_needs_no_main_guard(suite):
    project = suite(2)
    (script := project.root / "script.py").write_text(
        "import sys, runthrough as rt\n"
        "run = rt.open('.').rehearse('scripted:dies')\n"
        "print('dask' in sys.modules, run.regrade(cluster='local').results.height)"
    )
    finished = subprocess.run([sys.executable, script], cwd=project.root, capture_output=True, text=True, timeout=300)
    assert (finished.stdout, finished.stderr) == ("False 2\n", "")


def test_an_import_in_many_shares_gives_the_results_of_one_machine(make_project, cluster, monkeypatch):
    def chat(n, turns=1):
        said = [{"role": "user", "content": f"Hello {n}"}, {"role": "assistant", "content": f"Número {n % 3}"}]
        return json.dumps({"id": f"c{n}", "messages": said * turns}, ensure_ascii=False)

    lines = [*map(chat, range(30)), "", "{broken", chat(2, turns=2), chat(5), *["{cut off"] * 80]
    log = [json.dumps({"conversation_id": f"r{n % 2}", "role": "assistant", "text": f"Row {n}"}) for n in range(40)]
    files = {
        "in/a.jsonl": "\ufeff" + "\n".join(lines),
        "in/b.jsonl": "\n".join(log),
        "in/c.csv": "conversation_id,role,text\n1,user,Hi\n1,assistant,Número 0",
        "in/notes.txt": "Not traces.",
    } | rule(each="message", must="text <> 'Número 0'")
    here = make_project(files).import_traces("in", name="week")
    monkeypatch.setattr("runthrough.traces.shares.SHARE_BYTES", 500)
    monkeypatch.setattr("runthrough.grade.batch.BATCH_EVENTS", 20)
    monkeypatch.setattr("runthrough.traces.parts.MAX_EVENTS", 20)
    there = make_project(files).import_traces("in", name="week", cluster=cluster)
    assert there.imported == here.imported and (here.imported.added, here.imported.merged) == (33, 2)
    assert len(there.folder.files(CHECKS)) > WORKERS
    for table, columns in {"events": "seq, kind, text", "checks": "seq, verdict, why"}.items():
        assert rows(there, table, columns, "source, external_id").equals(
            rows(here, table, columns, "source, external_id")
        )


def test_workers_that_do_not_see_this_machines_files_are_refused(suite, cluster, monkeypatch):
    project = suite(1)
    monkeypatch.setattr("pathlib.Path.touch", lambda _: None)  # as if they had only a copy of the project
    with pytest.raises(InputError, match="does not share"):
        project.rehearse("noop", cluster=cluster)
    assert project.runs.is_empty()
