import json
import re
from datetime import date
from functools import reduce

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runthrough.spec.config import Config
from runthrough.spec.folder import Spec
from runthrough.traces.privacy import Masker
from runthrough.traces.stand_ins import StandIns, passes_luhn
from support.production import add, airline, needs_shared

PROFILE = {
    "user_id": "mia_lopez_3668",
    "name": {"first_name": "Mia", "last_name": "López"},
    "address": {"address1": "975 Sunset Drive", "city": "Austin", "zip": "78750"},
    "phone": 4155550142,
    "dob": "1990-04-05",
}


def masker(*documents, private=(), salt=b"salt", public=""):
    config = Config(name="Test", traces={"private": list(private)}, records={"loads": {"key": "id"}})
    return Masker(config, salt=salt, public=public).learn(json.dumps(each) for each in documents)


@pytest.mark.parametrize(
    ("text", "gone"),
    [
        ("Write to Jo.Bloggs+x@mail.co.uk.", "Bloggs"),
        ("It's +44 20 7946 0958", "0958"),
        ("(212) 555-0187 or so", "0187"),
        ("212.555.0187", "0187"),
        ("My phone number is 2125550187", "0187"),
        ("Or 07700 900123", "900123"),
        ("Card 4111 1111 1111 1111, exp 12/29", "1111 1111"),
        ("4242424242424242", "42424242"),
        ("3782-822463-10005", "822463"),
        ("key sk-proj-Ab3dEf6hIj9kLmN0pQ", "Ab3dEf"),
        ("Authorization: Bearer abc123def456ghi789", "abc123"),
        ("my password is hunter22!", "hunter22"),
        ("SSN 078-05-1120", "1120"),
        ("My name is Dana Whitlock and I need help", "Whitlock"),
        ("hi, my name is dana whitlock", "whitlock"),
        ("I was born on 5 April 1990.", "5 April"),
        ("Send it to 12 Elm Street please", "Elm"),
        ("Send it to 12 Elm Street, Yarrow, CA 90417", "90417"),
    ],
)
def test_values_that_show_themselves_are_replaced(text, gone):
    assert gone not in masker().text(text)


@pytest.mark.parametrize(
    ("text", "gone"),
    [
        ("Thanks, MIA LOPEZ!", "LOPEZ"),
        ("it's mia", "mia"),
        ("lopez's booking", "lopez"),
        ("mia_lopez_3668", "mia"),
        ("mialopez", "lopez"),
        ("975 sunset drive, Austin 78750", "sunset"),
        ("zip 78750", "78750"),
        ("+1 415 555 0142", "0142"),
        ("555-0142", "0142"),
        ("April 5th, 1990", "April 5th"),
        ("04/05/1990", "04/05"),
        ("5.4.90", "5.4."),
    ],
)
def test_learned_values_are_replaced_in_any_spelling(text, gone):
    assert gone not in masker(PROFILE).text(text)


@pytest.mark.parametrize(
    "text",
    [
        "$1,250.00 and 787.50 and $78750",
        "Fly on 2024-05-20 at 11:30, or May 20, 2024, to MIA",
        "Orders #W2378156, 112-1234567-1234567, ORD-78750, MIA4X9 and item 1340995114",
        "Tracking 9400111899223197428490 and 4000123412341235",
        "credit_card_4421486",
        "I will pay the bill in May. Will that do?",
    ],
)
def test_amounts_other_dates_ids_and_everyday_words_are_left_alone(text):
    assert masker(PROFILE, {"first_name": "Will", "last_name": "May"}).text(text) == text


def test_an_order_number_that_looks_like_a_card_is_kept_once_known():
    assert masker({"order_id": "4242424242424242"}).text("Order 4242424242424242") == "Order 4242424242424242"


def test_a_name_that_is_an_everyday_word_is_replaced_where_it_is_a_name():
    assert not re.search("Will|May", masker({"full_name": "Will May"}).text("Will May is here. Thanks, Will."))


def test_a_products_name_is_not_a_persons():
    product = json.dumps({"name": "Water Bottle", "product_id": "77"})
    assert masker().json(product) == product


def test_one_value_has_one_stand_in_in_fields_keys_ids_and_words():
    mask = masker()
    masked = json.loads(mask.json(json.dumps(PROFILE | {"points": {"mia_lopez_3668": 5}})))
    first, last = masked["name"].values()
    assert masked["user_id"] == f"{first}_{last}_3668".lower()
    assert list(masked["points"]) == [masked["user_id"]]
    assert mask.text("Mia Lopez, 415-555-0142").replace("-", "") == f"{first} {last}, {masked['phone']}"
    assert f"{date.fromisoformat(masked['dob']):%m/%d/%Y}" == mask.text("04/05/1990")
    assert masked["dob"].startswith("1990")


def test_private_fields_keep_their_type_and_are_replaced_in_words():
    mask = masker(private=["loads.salary", "memberCode"])
    masked = json.loads(mask.json('{"salary": 52000, "member_code": "ZX-4471", "rate": 1200.10}'))
    assert masked["salary"] != 52000 and masked["member_code"] != "ZX-4471" and masked["rate"] == 1200.1
    assert (
        mask.text("$52,000.00 for zx 4471")
        == f"${masked['salary']:,}.00 for {masked['member_code'].lower().replace('-', ' ')}"
    )


def test_json_inside_a_string_is_masked_too():
    assert "Okafor" not in masker().json(json.dumps({"body": json.dumps({"last_name": "Okafor"})}))


@pytest.mark.parametrize(
    "text",
    [
        "Name: Thaddeus Pym\nAddress: 9 Quokka Rise\nlocker: LK-3344",
        "- **Name:** Thaddeus Pym (gold)\n- **Address**: 9 Quokka Rise\n- Your locker: LK-3344 is free",
        "<user><name>Thaddeus Pym</name><address><line1>9 Quokka Rise</line1></address><locker>LK-3344</locker></user>",
        '<user name="Thaddeus Pym" address="9 Quokka Rise" locker="LK-3344"/>',
        '{"full_name": "Thaddeus Pym", "address": {"line1": "9 Quokka Rise"}, "locker": "LK-3344',
        "{'name': {'first': 'Thaddeus', 'last': 'Pym'}, 'street': '9 Quokka Rise', 'locker': 'LK-3344'}",
        "User(name='Thaddeus Pym', address=Address(line1='9 Quokka Rise'), locker='LK-3344')",
        "name=Thaddeus Pym street=9 Quokka Rise locker=LK-3344",
        "/find?name=Thaddeus%20Pym&street=9%20Quokka%20Rise&locker=LK-3344",
        "user:\n  name: Thaddeus Pym\n  address:\n    line1: 9 Quokka Rise\n  locker: LK-3344",
    ],
)
def test_fields_are_learned_from_text_that_is_not_json(text):
    mask = masker(private=["locker"])
    masked = mask.json(json.dumps(text)) + mask.text("Pym of 9 Quokka Rise has lk 3344")
    assert not re.search("Thaddeus|Pym|Quokka|3344", masked)


@pytest.mark.parametrize(
    "text",
    [
        "Name: Water Bottle\nPrice: 12.50\nStatus: in stock",
        "<product><name>Water Bottle</name></product>",
        "Give me your full name: the one that is on the ticket",
        "Origin city: Austin, order: 1340995114, total=1340995115",
    ],
)
def test_written_fields_that_are_not_personal_stay(text):
    assert masker(PROFILE).text(text) == text


def test_the_words_after_a_written_value_stay():
    masked = masker(private=["locker"]).text("Passenger name: Mia Li and Sam\nlocker: LK-3344 is free")
    assert " and " in masked and masked.endswith(" is free")


def test_values_in_a_url_have_the_stand_ins_they_have_elsewhere():
    mask = masker()
    masked = mask.text("https://x.example/?e=leo.t%40exam.org&api_key=abcDEF123456ghi789&page=2")
    address, key = mask.text("leo.t@exam.org abcDEF123456ghi789").split()
    assert masked == f"https://x.example/?e={address.replace('@', '%40')}&api_key={key}&page=2"
    assert not re.search("leo|abcDEF", masked)


@pytest.mark.parametrize(
    "text",
    ["Call 4155550177", "Call\n4155550177", r"Call\n4155550177", "4155550177", "电话13815550177", "Number: 4155550177"],
)
def test_a_bare_run_of_digits_is_taken_for_a_phone_number(text):
    assert "5550177" not in masker().text(text)


@pytest.mark.parametrize("number", ["call me on 912 345 678", "+351 912 345 678"])
def test_a_figure_that_starts_the_next_sentence_is_no_part_of_a_phone_number(number):
    masked = masker().text(f"{number}. 30 tablets, please.")
    assert masked.endswith(". 30 tablets, please.") and "345 678" not in masked


def test_a_bare_phone_number_has_one_stand_in_in_words_and_fields():
    mask = masker().learn(["4155550177"])
    assert json.loads(mask.json('{"to": 4155550177}'))["to"] == int(mask.text("4155550177")) != 4155550177


@pytest.mark.parametrize("number", ["218-555-0103", "2185550103", 12185550103, "123-45-0103", "4242424242480103"])
@pytest.mark.parametrize("field", ["customer", "customer.id", "sessionid", "account_ref", "uid", "order.user_id"])
def test_someones_id_is_replaced_where_it_looks_personal(field, number):
    document = reduce(lambda inner, key: {key: inner}, reversed(field.split(".")), number)
    mask = masker(document)
    assert "0103" not in mask.json(json.dumps(document)) + mask.text(f"#{number} at x.io/people/{number}")


@pytest.mark.parametrize(
    "document",
    [
        {"id": 2185550103, "email": "ines@mail.org"},
        {"session_id": "sms-2185550103"},
        {"user_id": "447911120103", "reference": "447911120103"},
        {"member_id": "123450103"},
        {"family": {"2185550103": {"plan": "small"}}},
        "Account #2185550103",
        "My customer id is 2185550103",
        "Text the code to 2185550103",
        "It is about my order. 2185550103 is my mobile",
    ],
)
def test_a_personal_number_does_not_pass_for_a_things_id(document):
    assert "0103" not in masker(document).json(json.dumps(document))


@pytest.mark.parametrize("owner", ["phone_numbers", "ssn", "card", "passport", "contact"])
def test_a_number_is_what_the_object_around_it_says(owner):
    assert "345 678" not in masker().json(json.dumps({owner: [{"number": "912 345 678"}]}))


@pytest.mark.parametrize(
    "shown",
    [
        {"item_ids": ["4155550177"]},
        {"order": {"id": 4155550177, "email": "ines@mail.org"}},
        {"loan_id": "4155550177"},
        {"orders": {"4155550177": {"paid": 5}}},
        {"amount": 4155550177},
        "Order number is 4155550177",
        "Order id: 4155550177",
    ],
)
def test_a_bare_run_of_digits_stays_once_shown_to_be_an_id_or_an_amount(shown):
    assert masker(shown).text("Yes, 4155550177") == "Yes, 4155550177"


@pytest.mark.parametrize("mailbox", ["hildegard.b", "hildegard"])
def test_the_start_of_an_email_address_is_replaced_by_itself(mailbox):
    mask = masker({"email": f"{mailbox}@exam.org"})
    made = mask.text(f"{mailbox}@exam.org").partition("@")[0]
    assert mask.text(f'split_part(args.email) = "{mailbox}"') == f'split_part(args.email) = "{made}"'


def test_a_mailbox_that_is_a_word_leaves_the_word_alone():
    assert masker({"email": "orders@exam.org"}).text("Two orders") == "Two orders"


@pytest.mark.parametrize(
    "document",
    [
        {"address": {"line1": "17 Wombat Lane", "city": "Yarrow"}},
        {"address1": "17 Wombat Lane", "city": "Yarrow", "note": "I live in Yarrow, at 17 wombat lane, yarrow"},
        {"address": "Hauptweg 5, Yarrow"},
        "Send it to 17 Wombat Lane, Apt 4, Yarrow please",
        "<address><line1>17 Wombat Lane</line1><city>Yarrow</city></address>",
    ],
)
def test_a_town_is_replaced_in_an_address_and_stays_in_a_journey(document):
    mask = masker(document)
    assert "yarrow" not in mask.json(json.dumps(document)).lower()
    journey = json.dumps({"origin": {"city": "Yarrow"}, "to": "Yarrow", "note": "Fly from Yarrow to Austin"})
    assert mask.json(journey) == journey
    assert "Yarrow" in mask.json(json.dumps({"pickup": {"address": {"line1": "1 Dock Road", "city": "Yarrow"}}}))


def test_a_town_that_a_rule_names_stays():
    assert "Austin" in masker(public="address.city = 'Austin'").json(json.dumps(PROFILE))


def test_the_companys_own_contacts_stay():
    masked = masker(public="Write to help@shop.com.").text("help@shop.com or sam@shop.com")
    assert masked.startswith("help@shop.com or ") and masked.endswith("@shop.com") and "sam@" not in masked


def test_stand_ins_last_within_a_project_and_differ_between_projects(tmp_path):
    def stand_in(name):
        (tmp_path / name).mkdir(exist_ok=True)
        (tmp_path / name / "runthrough.yaml").write_text("name: Test")
        return Masker.of(Spec(tmp_path / name)).text("ines@mail.org")

    assert stand_in("one") == stand_in("one") != stand_in("two")
    assert (tmp_path / "one/data/private/.gitignore").read_text() == "*\n"


def test_a_card_still_passes_its_checksum():
    assert passes_luhn(masker().text("4242424242424242"))


@pytest.mark.parametrize("year", [1990, 2000])
def test_no_two_birth_dates_share_a_stand_in_and_none_keeps_its_own(year):
    days, made = (
        [date.fromordinal(n) for n in range(date(year, 1, 1).toordinal(), date(year + 1, 1, 1).toordinal())],
        StandIns(b"s"),
    )
    assert sorted(map(made.birth_date, days)) == days
    assert all(made.birth_date(day) != day for day in days)


KEYS = st.sampled_from(["name", "first_name", "dob", "phone", "address", "card_number", "pin", "user_id", "note"])
LEAVES = st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False, allow_infinity=False) | st.text()


def shape(value):
    if isinstance(value, dict | list):
        return [shape(each) for each in (value.values() if isinstance(value, dict) else value)]
    return type(value) if not isinstance(value, float) else int


@settings(max_examples=300, derandomize=True, deadline=None)
@given(
    st.dictionaries(
        KEYS, st.recursive(LEAVES, lambda inner: st.lists(inner) | st.dictionaries(KEYS, inner), max_leaves=6)
    )
)
def test_any_document_keeps_its_structure_and_types(document):
    assert shape(json.loads(masker().json(json.dumps(document)))) == shape(document)


@needs_shared
def test_the_airline_rules_give_the_same_verdicts_after_masking(tmp_path):
    project = airline(tmp_path)
    mask = Masker.of(project.spec)
    originals = json.loads((project.root / "conversations.json").read_text(encoding="utf-8"))
    masked = add(project, *(json.loads(mask.fresh().json(json.dumps({"messages": c["traj"]}))) for c in originals))
    assert masked.imported.added == 100 and "mia_li_" not in masked.events.write_json()
    verdicts = "select rule_id, seq, verdict from checks order by conversation_id, rule_id, seq"
    assert masked.sql(verdicts).equals(project.run(project.store.runs()[0].run_id).sql(verdicts))
