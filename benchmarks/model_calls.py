"""CPU for each model call of a rehearsal, storing and grading included, beside bare litellm calls and inspect-ai.

    uv venv PEER && uv pip install --python PEER inspect-ai==0.3.299 openai
    uv run python benchmarks/model_calls.py [--inspect PEER/bin/python]

200 conversations of 12 calls (agent and caller), 32 at once, against a stand-in in this process, whose CPU is not
counted. Each side runs in a child process, and a run of a few conversations is subtracted to leave start-up out.
tau2 makes each of its calls with `litellm.completion`, so it costs at least what that does.
"""

import argparse
import json
import os
import resource
import statistics
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
REFUNDS = ROOT.parent / "shared" / "projects" / "refunds"
sys.path.insert(0, str(ROOT / "tests"))

from support.stand_in import StandIn, calls  # noqa: E402

CALLS, AT_ONCE, FEW = 12, 32, 4
OURS = "runthrough, stored and graded"
AGENT, CALLER = "gpt-4.1", "gpt-4.1-mini"

REHEARSE = f"""
import shutil, sys, tempfile, runthrough as rt
project = shutil.copytree({str(REFUNDS)!r}, tempfile.mkdtemp(dir=sys.argv[1]), dirs_exist_ok=True)
run = rt.open(project).rehearse(
    "openai/{AGENT}", caller="openai/{CALLER}", k=int(sys.argv[2]) // 4, concurrency={AT_ONCE}
)
assert run.results.height == int(sys.argv[2]) and set(run.results["outcome"]) == {{"passed", "failed"}}
"""
BARE_LITELLM = f"""
import json, sys, litellm
from concurrent.futures import ThreadPoolExecutor
request = json.loads(open(sys.argv[1], encoding="utf-8").read()) | {{"model": "openai/{AGENT}"}}
with ThreadPoolExecutor({AT_ONCE}) as threads:
    list(threads.map(lambda _: litellm.completion(**request), range(int(sys.argv[2]) * {CALLS})))
"""


def answer(request):
    """Four turns, in each of which the agent calls a tool and speaks, and the caller replies."""
    if request.model == CALLER:
        return "Yes, go ahead." if len(request.messages) < 10 else "###STOP###"
    if request.last["role"] == "tool":
        return "I have looked at your order, and I can refund 40. Shall I go ahead?"
    turn = sum(message["role"] == "user" for message in request.messages)
    tool = ("get_order", "refund", "send_receipt", "get_order")[turn - 1]
    return calls((tool, {"order_id": "A1"} | ({"amount": 40} if tool == "refund" else {})))


def cpu_seconds(server, command, conversations):
    server.requests.clear()
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    env = os.environ | server.env | {"LITELLM_LOCAL_MODEL_COST_MAP": "True"}
    subprocess.run([*map(str, command), str(conversations)], env=env, check=True)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    assert len(server.requests) == conversations * CALLS, len(server.requests)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def ms_a_call(server, command, conversations):
    few, many = (cpu_seconds(server, command, count) for count in (FEW, FEW + conversations))
    return 1000 * (many - few) / (conversations * CALLS)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--conversations", type=int, default=200, help="a multiple of 4")
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--inspect", type=Path, help="the Python of an environment that has inspect-ai")
    options = parser.parse_args()
    figures = defaultdict(list)
    with tempfile.TemporaryDirectory() as scratch, StandIn(answer) as server:
        request_file = Path(scratch, "request.json")
        peers = {"litellm.completion alone": [sys.executable, "-c", BARE_LITELLM, request_file]}
        if options.inspect:
            script = Path(__file__).with_name("inspect_peer.py")
            peers["inspect-ai"] = [options.inspect.absolute(), script, scratch, AGENT, CALLER, AT_ONCE]
        for _ in range(options.rounds):
            figures[OURS].append(ms_a_call(server, [sys.executable, "-c", REHEARSE, scratch], options.conversations))
            typical = next(request for request in server.requests_to(AGENT) if len(request.messages) == 8)
            request_file.write_text(json.dumps(typical.body), encoding="utf-8")
            for name, command in peers.items():
                figures[name].append(ms_a_call(server, command, options.conversations))
    for name, own in figures.items():
        times = statistics.median(own) / statistics.median(figures[OURS])
        print(
            f"{name:30} {statistics.median(own):5.2f} ms of CPU a call ({min(own):.2f} to {max(own):.2f}) {times:5.1f}x"
        )


if __name__ == "__main__":
    main()
