"""A mistake in a project's files is one message with its file and line, and nothing is stored."""

import pytest

from runthrough.errors import InputError
from runthrough.spec.yaml import read_yaml
from support.grading import edit


@pytest.mark.parametrize(
    ("name", "old", "new", "message"),
    [
        ("rules.yaml", "    tool: renew", "    tool: renw", 'rules.yaml:5: no tool "renw". Did you mean "renew"?'),
        (
            "rules.yaml",
            "last: get_loan",
            "last: get_lone",
            'rules.yaml:7: no tool "get_lone". Did you mean "get_loan"?',
        ),
        ("rules.yaml", "severity:", "severty:", 'rules.yaml:13: unknown key "severty". Did you mean "severity"?'),
        ("rules.yaml", "critical", "critcal", 'rules.yaml:13: severity cannot be "critcal". Did you mean "critical"?'),
        (
            "rules.yaml",
            "id: two-renewals",
            "id: look-up-first",
            'rules.yaml:10: the rule id "look-up-first" is repeated',
        ),
        ("rules.yaml", "severity: critical", "text: Again.", 'rules.yaml:13: the key "text" is repeated from line 11'),
        ("rules.yaml", "loan.renewals", "lone.renewals", 'rules.yaml:17: must: no name "lone". Did you mean "loan"?'),
        ("rules.yaml", "renewals < 2", "renewals <", "rules.yaml:17: must: it is not valid SQL"),
        (
            "rules.yaml",
            "record: loans",
            "record: loan",
            'rules.yaml:16: loan: no records "loan". Did you mean "loans"?',
        ),
        ("rules.yaml", "    must: lookup is not null\n", "", "rules.yaml:2: a rule needs exactly one of must"),
        ("rules.yaml", "rules:", "rule:", 'rules.yaml:1: unknown key "rule". Did you mean "rules"?'),
        ("rules.yaml", "same: [loan_id]}", "same: [loan_id]", "rules.yaml:8: this is not valid YAML"),
        ("rules.yaml", "twice at most.}", "twice, at most.}", 'rules.yaml:12: unknown key "at most.". If it is part'),
        ("scenarios.yaml", "records: loans", "records: loanz", 'scenarios.yaml:7: no records "loanz"'),
        ("scenarios.yaml", "renewals = 1", "renewals = = 1", "scenarios.yaml:7: must: it is not valid SQL"),
        ("scenarios.yaml", "critical: true", "critical: very", "scenarios.yaml:14: critical should be a valid boolean"),
        (
            "scenarios.yaml",
            "    opening: Could you renew L1 for me?\n",
            "",
            'scenarios.yaml:2: the key "opening" is missing',
        ),
        (
            "runthrough.yaml",
            "procedure.md",
            "procedures.md",
            'runthrough.yaml:3: no file "procedures.md". Did you mean',
        ),
        (
            "runthrough.yaml",
            "\nagent:",
            "timezone: Europe/Pariss\nagent:",
            'runthrough.yaml:5: no time zone "Europe/Pariss"',
        ),
        ("tools.py", "import runthrough as rt", "import runthrough as rt\n1 / 0", "tools.py:4: ZeroDivisionError"),
    ],
)
def test_a_mistake_is_named_by_file_and_line(starter, cli, name, old, new, message):
    edit(starter, name, old, new)
    finished = cli(starter, "run")
    assert (finished.code, finished.out) == (2, "")
    assert message in finished.err
    assert not (starter.root / "data").exists()


def test_files_saved_on_windows_and_in_folders_read_the_same(starter):
    rules, scenarios = starter.spec.rules, starter.spec.scenarios
    for stem in "rules", "scenarios":
        text = (starter.root / f"{stem}.yaml").read_text()
        (starter.root / f"{stem}.yaml").unlink()
        for name in f"{stem}/all.YML", f"{stem}/.ipynb_checkpoints/all.yml":
            (starter.root / name).parent.mkdir(parents=True)
            (starter.root / name).write_text("---\n" + text, encoding="utf-8-sig", newline="\r\n")
    assert [each.model_dump() for each in starter.spec.rules] == [each.model_dump() for each in rules]
    assert [each.play_hash for each in starter.spec.scenarios] == [each.play_hash for each in scenarios]


def parse(tmp_path, text):
    (tmp_path / "x.yaml").write_text(text)
    return read_yaml(tmp_path / "x.yaml", label="x.yaml")[0]


def test_words_codes_and_dates_stay_as_typed(tmp_path):
    text = "a: &a {said: [no, On, 007, 12:30, 2026-03-04, '1', 1, 1.5, True, ~]}\nb: {<<: *a, more: 1}"
    assert parse(tmp_path, text)["b"] == {
        "said": ["no", "On", "007", "12:30", "2026-03-04", "1", 1, 1.5, True, None],
        "more": 1,
    }


def test_nesting_and_aliases_are_limited(tmp_path):
    with pytest.raises(InputError, match="nest"):
        parse(tmp_path, "[" * 100_000)
    bomb = "a0: &a0 [1, 1]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 40))
    with pytest.raises(InputError, match="with its aliases"):
        parse(tmp_path, bomb)
