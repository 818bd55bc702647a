"""A scratch project to import made-up traces into, and short ways to write them."""

import json
from dataclasses import dataclass
from pathlib import Path

import polars as pl

from runthrough.spec.folder import Spec
from runthrough.store.folders import Store
from runthrough.store.run_tables import CONVERSATIONS, EVENTS, REPLACED
from runthrough.traces.importer import import_traces


@dataclass
class Traces:
    root: Path
    settings: str = ""

    def __post_init__(self):
        (self.root / "runthrough.yaml").write_text(f"name: Test\n{self.settings}", encoding="utf-8")
        self.store = Store(self.root / "data")

    def write(self, content, name="traces.jsonl"):
        """Text is written as it is, and a list as JSON lines."""
        text = content if isinstance(content, str) else "".join(json.dumps(record) + "\n" for record in content)
        (self.root / name).parent.mkdir(exist_ok=True)
        (self.root / name).write_text(text, encoding="utf-8")
        return name

    def load(self, *sources, name=None):
        return import_traces(Spec(self.root), self.store, list(sources), name=name)

    def add(self, content, name="traces.jsonl"):
        return self.load(self.write(content, name))

    def _current(self, table):
        runs = self.store.runs()
        gone = [row for run in runs for row in run.read(REPLACED)["conversation_id"]]
        return pl.concat([table.frame(), *(run.read(table) for run in runs)]).filter(
            ~pl.col("conversation_id").is_in(gone)
        )

    @property
    def conversations(self):
        return self._current(CONVERSATIONS)

    @property
    def events(self):
        return self._current(EVENTS)

    @property
    def story(self):
        """Each event as one short line."""
        return [_line(event) for event in self.events.iter_rows(named=True)]

    @property
    def losses(self):
        return self.conversations.select("lost_start", "lost_end").rows()


def _line(event):
    if event["text"] is not None:
        return f"{event['kind']}: {event['text']}"
    args, result = (text and json.loads(text) for text in (event["args"], event["result"]))
    outcome = f"failed: {event['error']}" if event["error"] else result
    return f"{event['tool']}({args}) -> {outcome}"


def caller(text):
    return {"role": "user", "content": text}


def agent(text):
    return {"role": "assistant", "content": text}


def call(tool, args, call_id="c1"):
    arguments = args if isinstance(args, str) else json.dumps(args)
    function = {"name": tool, "arguments": arguments}
    return {"role": "assistant", "content": None, "tool_calls": [{"id": call_id, "function": function}]}


def result(content, call_id="c1"):
    return {"role": "tool", "tool_call_id": call_id, "content": content}


ASK, CALL, RESULT, REPLY = LOOKUP = [
    caller("Where is A1?"),
    call("get_order", {"id": "A1"}),
    result('{"paid": 40}'),
    agent("On its way."),
]
LOOKUP_STORY = ["caller: Where is A1?", "get_order({'id': 'A1'}) -> {'paid': 40}", "agent: On its way."]
