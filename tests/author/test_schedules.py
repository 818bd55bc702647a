from datetime import UTC, datetime, timedelta

import pytest

from runthrough.author.schedule import run_due, schedules_table
from runthrough.errors import InputError
from support.golden import CAREFUL, hire_shop, write


def scheduled(tmp_path, cron, **keys):
    project = hire_shop(tmp_path)
    write(project, "schedules.yaml", {"schedules": [{"name": "nightly", "cron": cron, "agent": CAREFUL} | keys]})
    return project


def tick(project, now, rehearse=lambda schedule, name: 0):
    rows = run_due(project.spec, project.store, rehearse, now=datetime.fromisoformat(now).astimezone(UTC))
    return [(f"{at:%d %H:%M}", status) for at, status in rows.select("due_at", "status").iter_rows()]


def test_a_time_runs_once_and_missed_ones_are_shown(tmp_path):
    project = scheduled(tmp_path, "0 2 * * *", timezone="Asia/Tokyo", since="2026-01-01T12:00:00")
    assert tick(project, "2026-01-01T16:59:59Z") == []
    assert tick(project, "2026-01-01T17:00:00Z") == [("01 17:00", "ran")]
    assert tick(project, "2026-01-01T17:00:30Z") == []
    later = "2026-01-04T18:00:00Z"
    waiting = schedules_table(project.spec, project.store, now=datetime.fromisoformat(later))
    assert waiting.select("due", "missed", "next").rows() == [(True, 2, "2026-01-06T02:00+09:00")]
    assert tick(project, later) == [("02 17:00", "missed"), ("03 17:00", "missed"), ("04 17:00", "ran")]


@pytest.mark.parametrize(("cron", "day"), [("30 2 * * *", "2026-03-08"), ("30 1 * * *", "2026-11-01")])
def test_a_change_of_clocks_neither_skips_nor_doubles_a_run(tmp_path, cron, day):
    project = scheduled(tmp_path, cron, timezone="America/New_York", since=f"{day}T00:00:00Z")
    times = (datetime.fromisoformat(f"{day}T04:00Z") + timedelta(minutes=15 * n) for n in range(24))
    assert [status for now in times for _, status in tick(project, now.isoformat())] == ["ran"]


def test_runs_never_overlap_and_a_killed_one_is_not_started_again(tmp_path):
    project = scheduled(tmp_path, "* * * * *")

    def killed(schedule, name):
        assert tick(project, "2026-01-01T00:01:00Z") == []
        raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        tick(project, "2026-01-01T00:00:00Z", killed)
    assert tick(project, "2026-01-01T00:00:40Z") == []
    assert project.schedule_log["status"].to_list() == ["started"]


def test_the_command_rehearses_what_is_due_and_exits_as_the_run_does(tmp_path, cli):
    project = scheduled(tmp_path, "0 0 1 1 *", agent="scripted:nobody")
    assert cli(project, "schedule", "run").code == 2
    assert "nobody" in project.schedule_log["why"].item()
    scheduled(tmp_path, "0 0 1 1 *", name="yearly")
    [row] = cli(project, "schedule", "run", "--format", "json").rows
    assert project.run(row["run_id"]).summary.scenarios_passed == 1
    assert cli(project, "schedule", "run", "--format", "json").rows == []


def test_adding_checks_first(tmp_path, cli):
    project = hire_shop(tmp_path)
    for cron, keys, message in [
        ("61 * * * *", {}, "not a cron"),
        ("0 0 31 2 *", {}, "not a cron"),
        ("0 2 * * *", {"timezone": "Europe/Pari"}, "Europe/Paris"),
        ("0 2 * * *", {"suite": "smoke"}, "no suite"),
        ("0 2 * * *", {}, "name the agent"),
    ]:
        with pytest.raises(InputError, match=message):
            project.add_schedule("nightly", cron, **keys)
    assert cli(project, "schedule", "add", "nightly", "--cron", "0 2 1 1 *", "--agent", CAREFUL).code == 0
    assert [row["due"] for row in cli(project, "schedule", "--format", "json").rows] == [False]


@pytest.mark.parametrize(("name", "agent"), [("Nightly", CAREFUL), ("weekly", "scripted:nobody")])
def test_a_schedule_that_could_not_run_is_not_added(tmp_path, cli, name, agent):
    project = scheduled(tmp_path, "0 2 * * *")
    assert cli(project, "schedule", "add", name, "--cron", "0 3 * * *", "--agent", agent).code == 2
    assert project.schedules["schedule"].to_list() == ["nightly"]
