"""CPU for each scripted conversation, storing and grading included, beside a bare `litellm.acompletion`.

    python benchmarks/scripted_rehearsal.py

10,000 conversations of the refunds project. Each side runs in a child process, and a run of a few is subtracted to
leave start-up out. litellm talks to a stand-in in this process, whose CPU is not counted.
"""

import argparse
import resource
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from model_calls import AGENT, AT_ONCE, CALLS, FEW, REFUNDS, StandIn, ms_a_call

LITELLM_CONVERSATIONS = 50
BARE_LITELLM = f"""
import asyncio, sys, litellm
async def main(turns):
    async def call():
        async with turns:
            await litellm.acompletion(model="openai/{AGENT}", messages=[{{"role": "user", "content": "Hello."}}])
    await asyncio.gather(*(call() for _ in range(int(sys.argv[1]) * {CALLS})))
asyncio.run(main(asyncio.Semaphore({AT_ONCE})))
"""
REHEARSE = """
import sys, runthrough as rt
run = rt.open(sys.argv[1]).rehearse("scripted:careful", k=int(sys.argv[2]) // 4)
assert run.results["outcome"].to_list() == ["passed"] * int(sys.argv[2])
"""


def cpu_seconds(conversations):
    with tempfile.TemporaryDirectory() as scratch:
        project = shutil.copytree(REFUNDS, Path(scratch, "refunds"))
        before = resource.getrusage(resource.RUSAGE_CHILDREN)
        subprocess.run([sys.executable, "-c", REHEARSE, project, str(conversations)], check=True)
        after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--conversations", type=int, default=10_000, help="a multiple of 4")
    parser.add_argument("--rounds", type=int, default=3)
    options = parser.parse_args()
    ours, theirs = [], []
    with StandIn() as server:
        for _ in range(options.rounds):
            ours.append(1000 * (cpu_seconds(FEW + options.conversations) - cpu_seconds(FEW)) / options.conversations)
            theirs.append(ms_a_call(server, [sys.executable, "-c", BARE_LITELLM], LITELLM_CONVERSATIONS))
    for name, figures in ("a conversation, stored and graded", ours), ("one litellm.acompletion", theirs):
        print(f"{name:34} {statistics.median(figures):5.2f} ms of CPU ({min(figures):.2f} to {max(figures):.2f})")
    print(f"{statistics.median(theirs) / statistics.median(ours):.1f} conversations for one call (the goal is 5)")


if __name__ == "__main__":
    main()
