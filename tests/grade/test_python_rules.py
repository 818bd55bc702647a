from support.grading import call, checks, edit, import_all, rule, trace

CHECKS = """
    def few_calls(conversation):
        return len(conversation.calls) < 2, "too many calls"

    def small(conversation):
        return conversation.at.args["amount"] < 10

    def vague(conversation):
        return "fine"
    """
RULES = [
    rule("few", python="checks:few_calls"),
    rule("small", python="checks:small", tool="pay", if_="args.skip is null"),
    rule("vague", python="checks:vague"),
]


def test_a_function_decides_and_whatever_goes_wrong_is_unknown(make_project):
    project = make_project({"checks.py": CHECKS, "rules.yaml": {"rules": RULES}})
    pays = [call("pay", args) for args in ({"amount": 5}, {"amount": 50}, {}, {"skip": 1})]
    run = import_all(project, {"busy": trace(*pays), "cut": trace(pays[0], end=False)})
    assert checks(run) == {
        ("busy", "few"): ["broken"],
        ("busy", "small"): ["kept", "broken", "unknown"],
        ("busy", "vague"): ["unknown"],
        **{("cut", name): ["unknown"] for name in ("few", "small", "vague")},
    }
    reasons = checks(run, "why")
    assert reasons["busy", "few"] == ["too many calls"]
    assert reasons["busy", "small"][2] == "checks:small raised KeyError: 'amount'"


def test_an_edit_to_the_function_is_seen_at_once(make_project):
    project = make_project({"checks.py": CHECKS, "rules.yaml": {"rules": RULES[:1]}})
    run = import_all(project, {"one": trace(call("pay"))})
    assert run.coverage().frame["broken"].to_list() == [0]
    edit(project, "checks.py", "< 2", "< 1")
    assert run.coverage().frame["broken"].to_list() == [1]
