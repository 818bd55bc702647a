from concurrent.futures import ThreadPoolExecutor

import pytest

import runthrough as rt


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    project = rt.init(tmp_path_factory.mktemp("views"))
    for name in "one", "two":
        project.rehearse(name=name)
    return project


def test_a_users_statement_leaves_nothing_for_the_next_query(project):
    before = project.run("one").summary
    assert project.sql("create macro any_value(x) as 0; create table mine as select 1; from mine").item() == 1
    assert project.run("one").summary == before
    with pytest.raises(rt.InputError, match='no table "mine"'):
        project.sql("from mine")


def test_queries_at_once_see_only_their_own_run(project):
    def seen(name):
        return project.run(name).sql("select distinct run_id from results").item()

    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(seen, ["one", "two"] * 20)) == ["one", "two"] * 20
