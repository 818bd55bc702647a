import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

import runthrough as rt
from runthrough.store.folders import Lookup, scan
from runthrough.store.grade_tables import CHECKS
from runthrough.store.run_tables import CONVERSATIONS, EVENTS
from support.production import TOO_MUCH, add, shop, talk


@pytest.fixture
def run(tmp_path, monkeypatch):
    monkeypatch.setattr("runthrough.traces.parts.MAX_CONVERSATIONS", 20)
    run = shop(tmp_path, *(TOO_MUCH | {"id": f"t{n}"} for n in range(70))).run()
    assert len(run.folder.parts()) == 4
    return run


def test_a_lookup_finds_what_reading_everything_does(run):
    [without_range] = run.folder.parts()[1].files(CONVERSATIONS)
    pl.read_parquet(without_range.read_bytes()).write_parquet(without_range)
    stored = {table: scan([run.folder], table).collect() for table in (CONVERSATIONS, EVENTS, CHECKS)}

    @given(st.sets(st.sampled_from(["", "zz", *stored[CONVERSATIONS]["conversation_id"]])))
    def holds(ids):
        for table, rows in stored.items():
            assert Lookup([run.folder], ids).rows(table).equals(rows.filter(pl.col("conversation_id").is_in(list(ids))))

    holds()


@pytest.mark.parametrize(("table", "harm"), [(CONVERSATIONS, "damaged"), (EVENTS, "damaged"), (EVENTS, "missing")])
def test_a_file_that_is_harmed_between_two_lookups_is_named(run, table, harm):
    last = run.conversations["conversation_id"].max()
    run.conversation(last)
    [file] = run.folder.parts()[-1].files(table)
    file.write_bytes(file.read_bytes()[:100]) if harm == "damaged" else file.unlink()
    with pytest.raises(rt.InputError, match=rf"{table.name}\.parquet is {harm}"):
        Lookup([run.folder], [last]).rows(EVENTS)


def test_the_failures_of_every_part_are_found(run):
    assert run.failures.row("rule-at-most-paid")["conversations"] == 70


def test_a_widget_drops_a_conversation_that_a_later_import_replaced(tmp_path):
    project = shop(tmp_path, talk("Hello", "Hi", id="a"), talk("Good day", "Hi", id="b"))
    explorer = project.explore().select(rule="look-first")
    assert explorer.conversations.height == 2
    add(project, talk("Hello", "Hi", "Bye", "Goodbye", id="a"))
    assert explorer.select().conversations.height == 1
