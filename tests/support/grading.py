"""Made-up traces in a few words, and their verdicts."""

import json
from itertools import count

_ids = count()
LOST = object()
ORPHAN = {"role": "tool", "tool_call_id": "from-the-lost-start", "content": "{}"}


def caller(text):
    return [{"role": "user", "content": text}]


def agent(text):
    return [{"role": "assistant", "content": text}]


def call(tool, args=None, result="ok"):
    """A call and its result. Text is passed as it is, so arguments can be malformed; `LOST` leaves the result out."""
    id, as_text = f"call-{next(_ids)}", lambda value: value if isinstance(value, str) else json.dumps(value)
    function = {"name": tool, "arguments": as_text({} if args is None else args)}
    made = {"role": "assistant", "tool_calls": [{"id": id, "type": "function", "function": function}]}
    return [made] if result is LOST else [made, {"role": "tool", "tool_call_id": id, "content": as_text(result)}]


def together(*calls):
    made = {"role": "assistant", "tool_calls": [each[0]["tool_calls"][0] for each in calls]}
    return [made, *(answer for each in calls for answer in each[1:])]


def trace(*steps, start=True, end=True, **metadata):
    """`start` or `end` false loses that part."""
    opening = caller("Hello.") if start else [ORPHAN]
    return {
        "messages": [*opening, *(m for step in steps for m in step), *(agent("Goodbye.") if end else [])],
        **metadata,
    }


def rule(id="rule", **keys):
    return {"id": id, "text": "A rule.", "source": {"asked": "for a test"}} | {
        k.rstrip("_"): v for k, v in keys.items()
    }


def import_all(project, traces):
    """Import the traces, given by name."""
    file = project.root / f"traces-{next(_ids)}.jsonl"
    file.write_text("\n".join(json.dumps({"id": name, **each}) for name, each in traces.items()), "utf-8")
    return project.import_traces(file)


def checks(run, column="verdict"):
    """The checks' verdicts in order, by trace name and rule."""
    rows = run.sql(
        f"select external_id, rule_id, list({column} order by seq) "
        "from checks join conversations using (conversation_id) group by all"
    )
    return {(name, rule_id): values for name, rule_id, values in rows.iter_rows()}


def edit(project, name, old, new):
    file = project.root / name
    assert old in file.read_text("utf-8")
    file.write_text(file.read_text("utf-8").replace(old, new), "utf-8")
