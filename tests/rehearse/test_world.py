import copy
from datetime import UTC, datetime

from hypothesis import given, settings
from hypothesis import strategies as st

from runthrough.rehearse.world import SeedTable, World

NOW = datetime(2026, 1, 1, tzinfo=UTC)


def seeds(size=3):
    return {"t": SeedTable("t", ["id"], {str(n): {"id": n, "n": 0, "tags": [{"a": 1}]} for n in range(size)})}


def act(table, action, key):
    if action == "add" and key in table:
        table[key]["n"] += 1
    elif action == "set":
        table[key] = {"id": int(key), "n": 7, "tags": [{"a": 0}]}
    elif action == "delete":
        table.pop(key, None)
    elif action == "search":
        for record in table.values():
            if record["id"] == int(key):
                record["tags"][0]["a"] += 1
                record["tags"].append({"a": 5})


steps = st.lists(st.tuples(st.sampled_from(["add", "set", "delete", "search"]), st.sampled_from("01234")), max_size=5)


@settings(derandomize=True, max_examples=200, deadline=None)
@given(st.lists(st.tuples(st.integers(0, 1), steps, st.booleans()), max_size=8))
def test_each_world_acts_as_its_own_dict_in_which_failed_calls_never_happened(calls):
    shared = seeds()
    worlds = [World(shared, NOW, {}), World(shared, NOW, {})]
    plain = [copy.deepcopy(shared["t"].records) for _ in worlds]
    for which, actions, succeeds in calls:
        world, draft = worlds[which], copy.deepcopy(plain[which])
        for action, key in actions:
            act(world["t"], action, key)
            act(draft, action, key)
        world.end_call(world.edits() if succeeds else [])
        plain[which] = draft if succeeds else plain[which]
    for world, wanted in zip(worlds, plain, strict=True):
        assert dict(world["t"].items()) == wanted
        assert len(world["t"]) == len(wanted)
    assert shared["t"].records == seeds()["t"].records


def test_searches_by_many_conversations_share_one_copy_of_a_table():
    shared, seen = seeds(1000), []
    for _ in range(2):
        world = World(shared, NOW, {})
        seen.append([world["t"][key] for key in world["t"]][-1])
        assert world.edits() == []
        world.end_call([])
    assert seen[0] is seen[1]


def test_the_order_of_additions_does_not_show():
    def total(amounts):
        world = World(seeds(), NOW, {})
        for amount in amounts:
            world["t"][1]["n"] += amount
            world.end_call(world.edits())
        return world["t"]["1.0"]["n"]

    assert total([0.1, 0.2, 0.3]) == total([0.3, 0.2, 0.1]) == 0.6


def test_a_long_float_that_nothing_touched_is_not_rounded_into_a_change():
    world = World({"t": SeedTable("t", ["id"], {"1": {"id": 1, "x": 0.1 + 0.2, "n": 0}})}, NOW, {})
    world["t"][1]["n"] = 1
    assert world.edits()[0].after == {"id": 1, "x": 0.1 + 0.2, "n": 1}
