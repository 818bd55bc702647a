"""How often a failure's origin is a step that the AgentRx authors labelled, on their 29 failed retail conversations.

    uv run python benchmarks/failure_origins.py

The project has no rules and no judge, so only tool errors, loops and false claims are found. A labelled step is a
message's position in the trajectory, from 1.
"""

import json
from pathlib import Path
from tempfile import TemporaryDirectory

import runthrough as rt

TRACES = Path(__file__).resolve().parents[2] / "shared" / "traces"
FAILED = TRACES / "tau1" / "agentrx_retail_failed.json"


def step_of_each_event(messages: list[dict]) -> list[int]:
    def events(message: dict) -> int:
        speaks = message["role"] != "tool" and (message.get("content") or "").replace("###STOP###", "").strip()
        return bool(speaks) + len(message.get("tool_calls") or [])

    return [step for step, message in enumerate(messages, 1) for _ in range(events(message))]


def main() -> None:
    steps = {each["task_id"]: step_of_each_event(each["traj"]) for each in json.loads(FAILED.read_bytes())}
    truth = json.loads((TRACES / "reference" / "agentrx_tau_ground_truth.json").read_bytes())
    labelled = {each["trajectory_id"]: {failure["step_number"] for failure in each["failures"]} for each in truth}
    with TemporaryDirectory() as folder:
        Path(folder, "runthrough.yaml").write_text("name: Retail", encoding="utf-8")
        run = rt.open(folder).import_traces(FAILED)
        tasks = run.sql("""
            select conversation_id, (metadata->>'task_id')::int as task, count(*) as events
            from conversations join events using (conversation_id) group by all
        """)
        found = run.failures.occurrences.collect().join(tasks, on="conversation_id")
    assert all(len(steps[task]) == events for _, task, events in tasks.rows()), "steps and events do not line up"
    origins = {(task, steps[task][seq]) for task, seq in found.select("task", "origin_seq").rows()}
    hits = {(task, step) for task, step in origins if step in labelled[task]}
    print(f"Conversations in which a failure is found: {found['task'].n_unique()} of {len(steps)}")
    print(f"Conversations in which an origin is a labelled step: {len({task for task, _ in hits})} of {len(steps)}")
    print(f"Origins that are a labelled step: {len(hits)} of {len(origins)}")


if __name__ == "__main__":
    main()
