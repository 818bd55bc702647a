"""Public trace files against their model-labelled counts. They are not in the repository."""

import json
from collections import Counter
from pathlib import Path

import pytest

from support.trace_files import Traces

SHARED = Path(__file__).resolve().parents[3] / "shared"
LABELS = SHARED / "traces" / "expected.json"
FILES = json.loads(LABELS.read_text(encoding="utf-8"))["files"] if LABELS.exists() else []

pytestmark = pytest.mark.skipif(not FILES, reason="the public trace files are not here")


@pytest.mark.parametrize("expected", FILES, ids=lambda expected: expected["file"])
def test_counts(tmp_path, expected):
    traces = Traces(tmp_path)
    imported = traces.load(SHARED / "traces" / expected["file"])
    assert imported.added == expected["conversation_count"]
    assert imported.events["caller"] == expected["caller_messages"]
    assert Counter(traces.events.filter(kind="tool_call")["tool"]) == expected["tool_calls"]
    assert Counter(traces.events.filter(kind="caller_call")["tool"]) == expected.get("user_tool_calls", {})


def test_all_of_them_at_once_and_again(tmp_path):
    traces = Traces(tmp_path)
    files = [SHARED / "traces" / expected["file"] for expected in FILES]
    assert traces.load(*files).added == sum(expected["conversation_count"] for expected in FILES)
    assert traces.load(*reversed(files)).added == 0


def test_airline(tmp_path):
    expected = json.loads((SHARED / "projects/airline/expected.json").read_text(encoding="utf-8"))
    traces = Traces(tmp_path)
    imported = traces.load(SHARED / "projects/airline/conversations.json")
    counts = [imported.added, *(imported.events[kind] for kind in ("caller", "agent", "tool_call"))]
    names = ("conversations", "caller_messages", "agent_messages", "tool_calls", "tool_errors")
    assert [*counts, traces.events["error"].count()] == [expected[name] for name in names]
