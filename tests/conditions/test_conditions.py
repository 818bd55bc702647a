import json
from decimal import Decimal

import pytest
from hypothesis import given
from hypothesis import strategies as st

from runthrough.conditions.compiler import compile_condition
from runthrough.conditions.explain import why
from runthrough.conditions.parse import ConditionError
from runthrough.conditions.sandbox import connect
from runthrough.conditions.scope import Scope
from runthrough.conditions.terms import Term, document
from runthrough.spec.keys import key_text

ARGS = {
    "tiny": -1e-20,
    "clock": "9:00",
    "n": 150,
    "big": "1000",
    "word": "all",
    "tenth": 0.1,
    "over": 200.004,
    "nan": float("nan"),
    "none": None,
    "id": 77,
    "id_text": "77",
    "code": "077",
    "long": 1234567890123456789,
    "long_too": "1234567890123456788",
    "forty": 40.0,
    "forty_text": "40.00",
    "yes": True,
    "day": "2026-03-03",
    "time": "2026-03-10T03:00:00Z",
    "list": [1, 2, "3"],
    "garbled": [1, "x"],
    "empty": [],
    "object": {"k": 1, "a b": 2},
    "key": "k",
    "items": [{"price": 1, "tags": ["x"]}, {"price": 2, "tags": ["y"]}],
}
NAMES = {
    "args": document("given", "args"),
    "now": Term("timestamptz '2026-03-10 09:00'", "time", "now"),
    "text": Term("'I recommend the window seat.'", "text", "text"),
}
CONNECTION = connect("America/Chicago")


def evaluate(condition, args=ARGS):
    scope = Scope("(select ?::varchar as given)", NAMES.__getitem__)
    term = compile_condition(scope, condition)
    reason = (
        f"case when not {term.sql} then {why(term, False)} when {term.sql} is null then {scope.why_unknown('')} end"
    )
    return CONNECTION.execute(f"select {term.sql}, {reason} from {scope.rows()}", [json.dumps(args)]).fetchone()


def test_connections_share_neither_a_time_zone_nor_a_table():
    with connect("Asia/Tokyo") as tokyo, connect("UTC") as utc:
        tokyo.execute("create temp table found as select 1")
        hour = "select hour(timestamptz '2026-03-10 00:00Z'), (select count(*) from duckdb_tables())"
        assert [each.execute(hour).fetchone() for each in (tokyo, utc, CONNECTION)] == [(9, 1), (0, 0), (19, 0)]


@pytest.mark.parametrize(
    "condition",
    [
        "not args.big <= 200",
        "not args.over <= 200",
        "args.clock < '17:00'",
        "args.tenth + 0.2 = 0.3 and args.tenth * 3 = 0.3 and 0.3 / args.tenth = 3 and args.n * args.n = 22500",
        "args.id = args.id_text and args.id != args.code and args.long != args.long_too",
        "args.forty = args.forty_text and args.id = '77' and args.id_text = 77",
        "args.n < args.big and args.day < args.time and args.day > '2026-01-01' and args.big > '200'",
        "args.list[1] = 1 and args.list[-1] = 3 and args.items[2].price = 2 and args.list[1:2] = [1, 2]",
        "args.object[args.key] = 1 and args.object['a b'] = 2 and args.key in json_keys(args.object)",
        "args->>'n' = 150 and json_extract(args, '$.list[0]') = 1",
        "len([x for x in args.list if x > 1]) = 2 and list_filter(args.list, x -> x > 2) = [3]",
        "list_bool_and([len([t for t in i.tags if t != 'z' and i.price > 0]) > 0 for i in args.items])",
        "list_sum(args.list) = 6 and list_sum(args.empty) = 0 and list_avg(args.list) = 2 and list_max(args.list) = 3",
        "list_sort([args.big, args.n])[1] = 150 and list_unique([args.id, args.id_text]) = 1",
        "list_has_all(args.list, [1, 3]) and not list_has_any(args.list, [9]) and 3 in args.list",
        "flatten([i.tags for i in args.items]) = ['x', 'y'] and array_to_string(args.list, '-') = '1-2-3'",
        "args.missing is null and args.none is null and args.missing.deeper is null and args.n is not null",
        "coalesce(args.missing, 0) = 0 and coalesce(args.n, 0) = 150 and coalesce(list_max(args.empty), 7) = 7",
        "args.missing is not true and args.yes and args.n is distinct from args.missing",
        "try_cast(args.word as double) is null and args.tenth::int = 0 and args.over::decimal = 200.004",
        "greatest(args.n, args.big) = 1000 and least(args.n, 3) = 3",
        "case args.word when 'all' then args.n else 0 end = 150 and if(args.yes, 1, 2) = 1",
        "args.word > 5 or args.n > 5",
        "not (args.word > 5 and args.n < 5)",
        "args.time::date = '2026-03-09' and hour(now) = 9 and now::time between '08:00' and '17:00'",
        "args.day >= now::date - interval 7 days and now::date - args.day = 7 and now - args.day < interval 8 days",
        "args.time - args.day > interval '6 days' and date_diff('day', args.day, now) = 7",
        "args.day + interval (args.n) day > now and strptime('03/04/2026', '%d/%m/%Y') > now",
        "text like 'I %' and 'window' in text and text.lower().starts_with('i') and length(args.word) = 3",
        "contains(args.list, 3) and contains(args.word, 'l')",
        "'it''s; -- fine' = 'it''s; -- fine'",
    ],
)
def test_a_field_is_read_as_its_use_needs(condition):
    assert evaluate(condition) == (True, None)


@pytest.mark.parametrize(
    ("condition", "reason"),
    [
        ("args.word <= 200", 'word "all" is not a number'),
        ("args.missing <= 200", "missing is missing"),
        ("args.tiny >= 0", "is not a number"),
        ("not args.nan > 200", "is not a number"),
        ("args.n < args.day", "neither two numbers nor two dates"),
        ("args.list != 'x'", "is not text"),
        ("args.word < now", "is not a date or time"),
        ("args.n / (args.n - 150) > 1", "nothing divides by that"),
        ("args.long * args.long > 1", ""),
        ("len(args.word) <= 5", "length() measures text"),
        ("len([x for x in args.garbled if x > 5]) = 0", "cannot be read for an item of args.garbled"),
        ("list_sum(args.garbled) < 5", "an item of args.garbled is not a number"),
        ("list_max(args.garbled) < 5", ""),
        ("9 not in args.garbled", "is not a number"),
        ("args.n not in (1, args.missing)", "is missing"),
        ("[args.missing] = [args.missing]", ""),
        ("coalesce(args.word, 0) <= 200", "is not a number"),
        ("coalesce(args.word > 200, false) = false", "is not a number"),
        ("(args.word > 200) is not true", "is not a number"),
        ("case when args.word > 200 then false else true end", "is not a number"),
        ("greatest(args.word, 1) < 5", "is not a number"),
        ("concat(args.missing, 'x') = 'x'", "is missing"),
        ("args.word.deeper is null", ""),
        ("len(json_keys(args.word)) = 0", "has no keys"),
    ],
)
def test_what_cannot_be_read_is_unknown(condition, reason):
    held, said = evaluate(condition)
    assert held is None
    assert reason in said


@pytest.mark.parametrize(
    ("condition", "reason"),
    [
        ("args.n + args.n <= 200", "n 150 + n 150 is not <= 200"),
        ("args.n > 1 and args.word = 'none'", "word \"all\" is not 'none'"),
        ("args.n in (50, 100) or args.id < 5", "n 150 is not in (50, 100), and id 77 is not < 5"),
        (
            "args.day >= now::date - interval 3 days",
            "day 2026-03-03 is not >= now::date - interval 3 days (2026-03-07)",
        ),
        ("not regexp_matches(text, 'I rec\\w+')", "text has \"I recommend\", which matches 'I rec\\w+'"),
    ],
)
def test_a_false_condition_says_why_with_the_values(condition, reason):
    assert evaluate(condition) == (False, reason)


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("random() > 0", 'cannot use the function "random"'),
        ("now() > args.day", "today's clock"),
        ("current_date > args.day", "today's clock"),
        ("age(args.day) > interval 1 day", "takes 2 arguments"),
        ("now > 'today'", "where a date or time is needed"),
        ("len(read_text('runthrough.yaml')) > 0", "cannot use the function"),
        ("getenv('HOME') = ''", "cannot use the function"),
        ("current_setting('TimeZone') = ''", "cannot use the function"),
        ("(select count(*) from events) > 0", "cannot hold a query"),
        ("args.n in (select 1)", "cannot hold a query"),
        ("true; drop table events", "one SQL expression"),
        ("args.n <", "not valid SQL"),
        ("args.n + 1", "where true or false is needed"),
        ("args.n = null", "is null"),
        ("args.list[0] = 1", "count from 1"),
        ("regexp_matches(text, '(')", "not a pattern"),
        ("lenn(args.list) > 1", 'Did you mean "len"'),
        ("(" * 500 + "true" + ")" * 500, "nested more than"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_a_condition_reaches_nothing_outside_and_mistakes_are_named(condition, message):
    with pytest.raises(ConditionError, match=message):
        evaluate(condition)


amounts = st.decimals(-(10**7), 10**7, places=4)


@given(amounts, amounts)
def test_sums_and_products_are_exact(a, b):
    args = {"a": float(a), "b": str(b), "sum": str(a + b), "product": str(a * b), "more": str(a * b + Decimal("1e-8"))}
    exact = "args.a + args.b = args.sum and args.a * args.b = args.product and args.a * args.b < args.more"
    assert evaluate(exact, args)[0] is True


@given(st.one_of(st.integers(), st.booleans(), amounts.map(float), amounts.map(str), st.text('0123.-aé "', max_size=6)))
def test_a_key_has_the_same_text_in_python_and_in_sql(key):
    assert CONNECTION.execute("select rt_id(?::json)", [json.dumps(key)]).fetchone() == (key_text(key),)


BROKEN_BY = {"a": 300, "b": [100, 150], "c": "2020-01-01"}
BROKEN = [
    "args.a <= 200",
    "not (args.a > 200)",
    "coalesce(args.a, 0) <= 200",
    "case when args.a > 200 then false else true end",
    "least(args.a, 500) not between 250 and 350",
    "list_sum(args.b) <= 200 and list_max(args.b) < 150",
    "len([x for x in args.b if x > 120]) = 0",
    "150 not in args.b",
    "not list_bool_or([x > 120 for x in args.b])",
    "args.c > now - interval 1 year",
]
junk = st.sampled_from(
    ["", "many", "12 x", "NaN", float("inf"), float("nan"), {"value": 1}, [[]], ["?"], True, "1e400"]
)


@given(st.sampled_from(BROKEN), junk, st.booleans())
def test_garbling_a_value_never_turns_broken_into_kept(condition, garbage, inside_the_list):
    assert evaluate(condition, BROKEN_BY)[0] is False
    garbled = {"a": garbage, "b": [100, garbage] if inside_the_list else garbage, "c": garbage}
    assert evaluate(condition, garbled)[0] is not True


@pytest.mark.parametrize(
    ("said", "matches"), [("Yes.", True), ("eyes", False), ("eyes, yes", True), ("no", True), ("", False), (None, None)]
)
def test_a_pattern_that_opens_with_a_word_boundary_keeps_it(said, matches):
    assert evaluate(r"regexp_matches(args.said, '(?i)\byes|no')", {"said": said})[0] is matches
