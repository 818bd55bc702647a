import os

import pytest

from runthrough.errors import InputError


def rules(limit):
    rule = f"id: limit, text: Stay under it., source: {{asked: Go}}, tool: pay, must: args.amount < {limit}"
    return f"rules:\n  - {{{rule}}}\n"


def test_an_edit_is_seen_though_the_file_keeps_its_size_and_time(make_project):
    project = make_project({"rules.yaml": rules(10)})
    assert project.spec.rules[0].must == "args.amount < 10"
    before = (file := project.root / "rules.yaml").stat()
    file.write_text(rules(20), encoding="utf-8")
    os.utime(file, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert project.spec.rules[0].must == "args.amount < 20"


def test_a_file_that_is_moved_or_copied_is_named_as_it_now_is(make_project):
    project = make_project({"rules/a.yaml": rules(10)})
    assert str(project.spec.rules[0].place) == "rules/a.yaml:2"
    (project.root / "rules/a.yaml").rename(project.root / "rules/b.yaml")
    assert str(project.spec.rules[0].place) == "rules/b.yaml:2"
    (project.root / "rules/c.yaml").write_text(rules(10), encoding="utf-8")
    with pytest.raises(InputError, match=r"repeated from rules/b\.yaml:2"):
        len(project.spec.rules)


def test_changing_the_list_of_rules_changes_no_later_reading(make_project):
    project = make_project({"rules.yaml": rules(10)})
    project.spec.rules.clear()
    assert [rule.id for rule in project.spec.rules] == ["limit"]
