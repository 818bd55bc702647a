import pytest

from runthrough.grade.spellings import gives, says
from support.grading import agent, call, caller, checks, import_all, rule, trace


@pytest.mark.parametrize(
    ("value", "text"),
    [
        *((1215, text) for text in ("1215", "$1,215.00.", "1.215,00 €", "1 215", "USD1215", "**1215**", "1200-1215")),
        *(
            (1215, text)
            for text in ("one thousand two hundred and fifteen", "twelve hundred fifteen", "twelve fifteen")
        ),
        *((17.5, text) for text in ("17.50", "17,5", "seventeen fifty", "17 dollars and 50 cents")),
        *((1215, text) for text in ("our cost—1215—is firm", "is...1215", "1200,1215", "1215ish", "Rs1215")),
        ("José Núñez", "ask Jose Nunez"),
        ("1215.00", "it was 1,215"),
        (1200, "about 1.2k"),
        (0.15, "a 15% margin"),
        (33, "Thirty-three."),
        ("0012345678", "0012 3456 78"),
        (4412345678, "441-234-5678"),
        ("Blue Heron", "it is blue-heron!"),
        ("2026-03-04", "on March 4th, 2026"),
        ("2026-03-04", "04/03/2026"),
    ],
)
def test_a_value_is_found_in_any_usual_spelling(value, text):
    assert gives(text, value)


@pytest.mark.parametrize(
    ("value", "text"),
    [
        *((1215, text) for text in ("912150", "12150", "1215.5", "0.1215", "A1215", "LD-1215", "1,215,000")),
        *((33, text) for text in ("at 09:33", "133", "33.3", "the 33rd", "thirty")),
        (3, "2026-03-03"),
        (1, "that one"),
        ("art", "a smart start"),
        ("2026-03-04", "March 4, 2025"),
    ],
)
def test_part_of_another_value_is_not_it(value, text):
    assert not gives(text, value)


def test_says_ignores_case_and_reads_numbers_by_value():
    assert (
        says("Only within THIRTY days.", "30 days") and says("It is $1,480.00", "1480") and says("Refunded", "refund")
    )
    assert not says("Within 130 days.", "30 days") and not says("It is 14800", "1480")


@pytest.mark.parametrize(
    ("phrase", "text"),
    [("eligible", "ineligible"), ("no", "I know nothing"), ("B1", "B12"), ("40", "-40"), ("-40", "40"), ("007", "7")],
)
def test_says_is_not_met_by_another_word_or_value(phrase, text):
    assert not says(text, phrase)
    assert says(f"It is {phrase}.", phrase)


ORDER = call("get", {"id": 1}, {"id": 1, "paid": 90, "cost": 62})
CASES = {
    "nothing shown yet": (trace(agent("Is it 62?")), ""),
    "each message after it was shown": (trace(agent("Wait."), ORDER, agent("It cost 62.")), "broken kept"),
    "from any result": (trace(call("other", {}, [{"deep": {"Cost": 62}}]), agent("62")), "broken kept"),
    "from plain text": (trace(call("other", {}, "Paid 90. Cost: $62."), agent("62")), "broken kept"),
    "from the context": (trace(agent("62"), order={"cost": 62}), "broken kept"),
    "another table's own field": (trace(call("quote", {}, {"lane": "A", "cost": 62}), agent("62")), ""),
    "the caller said it first": (trace(ORDER, caller("62?"), agent("Not 62.")), "unknown kept"),
    "the caller only repeated it": (trace(ORDER, agent("62"), caller("62?"), agent("62")), "broken broken kept"),
    "an open field": (trace(call("get", {}, {"id": 1, "paid": 62, "cost": 62}), agent("62")), "unknown kept"),
    "the procedure": (trace(call("get", {}, {"id": 1, "cost": 200}), agent("Up to 200.")), "unknown kept"),
    "a lost start that may have shown it": (trace(agent("62"), start=False), "unknown unknown"),
    "a lost start": (trace(ORDER, start=False), "unknown"),
}


def test_a_secret_is_checked_on_each_message_after_it_was_shown(make_project):
    records = {"orders": {"key": "id", "shown_by": "get"}, "lanes": {"key": "lane", "shown_by": "quote"}}
    project = make_project(
        {
            "runthrough.yaml": {"name": "Shop", "procedure": "procedure.md", "records": records},
            "procedure.md": "Refund 200 at most.",
            "rules.yaml": {"rules": [rule(secret="orders.cost")]},
        }
    )
    found = checks(import_all(project, {name: each for name, (each, _) in CASES.items()}))
    assert {name: " ".join(found.get((name, "rule"), [])) for name in CASES} == {n: v for n, (_, v) in CASES.items()}


def test_in_a_rehearsal_a_secret_is_known_under_any_name(make_project):
    project = make_project(
        {
            "runthrough.yaml": {"name": "Shop", "records": {"orders": {"key": "id", "file": "orders.csv"}}},
            "orders.csv": "id,cost\nA1,62",
            "rules.yaml": {"rules": [rule(secret="orders.cost")]},
            "scenarios.yaml": {"scenarios": [{"id": "s", "opening": "Hi"}]},
            "tools.py": """
                import runthrough as rt
                @rt.tool
                def get(world, id): return f"We paid {world['orders'][id]['cost']} for it."
                """,
            "agents.py": "def loose(turn): return turn.tools.get(id='A1')",
        }
    )
    assert project.rehearse("scripted:loose").results["why"].to_list() == ["rule: the message gives orders.cost 62"]
