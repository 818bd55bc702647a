import pytest

from support.grading import call, checks, import_all, rule, trace

KEYS = ["A1", "", "007", "7.50", 'say "hi"', "back\\slash", "Zoë", 7, 0, -7, 7.5, 10**15 - 1, 10**21, True]


@pytest.mark.parametrize("field", ["id", "item (id)", "a.b", "número", "x\\E"])
def test_a_record_is_found_wherever_its_key_stands(make_project, field):
    config = {"name": "Test", "records": {"orders": {"key": field, "shown_by": "get"}}}
    paid = rule(tool="pay", with_={"x": {"record": "orders", "key": "args.id"}}, must="x.total = 5")
    project = make_project({"runthrough.yaml": config, "rules.yaml": {"rules": [paid]}})
    layouts = {
        "first": lambda key: {field: key, "total": 5},
        "last": lambda key: {"total": 5, field: key},
        "after-another": lambda key: {"part": {field: "other"}, field: key, "total": 5},
    }
    traces = {
        f"{name} {key!r}": trace(call("get", {}, record(key)), call("pay", {"id": key}), call("pay", {"id": "other"}))
        for name, record in layouts.items()
        for key in KEYS
    }
    assert checks(import_all(project, traces)) == {(name, "rule"): ["kept", "unknown"] for name in traces}
