import json
import zipfile
from datetime import date
from decimal import Decimal

import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from runthrough.errors import InputError
from runthrough.spec.folder import Spec
from runthrough.spec.values import date_readings, number_readings

CLEAN = "order_id,zip,paid,due,gift\n7,02134,1480.5,2026-03-04,true\n8,60601,40,2026-02-23,\n"
RECORDS = {
    "7": {"order_id": "7", "zip": "02134", "paid": 1480.5, "due": "2026-03-04", "gift": True},
    "8": {"order_id": "8", "zip": "60601", "paid": 40, "due": "2026-02-23", "gift": None},
}


@pytest.fixture
def read(tmp_path):
    def read(content=None, file="orders.csv", settings="key: order_id"):
        if content is not None:
            (tmp_path / file).write_bytes(content.encode())
        (tmp_path / "runthrough.yaml").write_text(f"name: x\nrecords:\n  orders: {{file: {file}, {settings}}}\n")
        return Spec(tmp_path).seeds["orders"]

    return read


@pytest.mark.parametrize(
    "content",
    [
        CLEAN,
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " , "),
        CLEAN.replace(",", ";").replace("1480.5", "1.480,50 €"),
        CLEAN.replace("1480.5", '"$1,480.50"'),
        CLEAN.replace("order_id,zip,paid,due,gift", "Order ID,ZIP,Paid,Due,Gift").replace("true", "TRUE"),
        CLEAN.replace("2026-03-04", "04/03/2026").replace("2026-02-23", "23/02/2026"),
        CLEAN.replace("2026-03-04", "3/4/26").replace("2026-02-23", "2/23/26"),
        CLEAN.replace("2026-03-04", '"March 4th, 2026"').replace("2026-02-23", "23-Feb-26"),
        "Orders, March\n\n" + CLEAN.replace("\n", "\n,,,,\n\n"),
        CLEAN.replace("23,\n", "23,N/A\n"),
    ],
)
def test_a_file_as_people_save_it_gives_the_records_of_a_clean_one(read, content):
    assert json.dumps(read(content)) == json.dumps(RECORDS)


@pytest.mark.parametrize(
    ("file", "content"),
    [
        ("o.json", json.dumps(list(RECORDS.values()))),
        ("o.json", json.dumps(RECORDS)),
        ("o.json", json.dumps({"total": 2, "data": list(RECORDS.values())})),
        ("o.jsonl", "\n\n".join(json.dumps(row | {"order_id": int(key)}) for key, row in RECORDS.items())),
    ],
)
def test_json_gives_the_same_records(read, file, content):
    assert read(content, file) == RECORDS


def test_parquet_gives_plain_json_values(read, tmp_path):
    typed = {"order_id": [7, 8], "paid": [Decimal("1480.5"), Decimal(40)], "due": [date(2026, 3, 4), date(2026, 2, 23)]}
    pl.DataFrame(list(RECORDS.values())).with_columns(pl.DataFrame(typed)).write_parquet(tmp_path / "o.parquet")
    assert json.dumps(read(file="o.parquet")) == json.dumps(RECORDS)


def write_workbook(path, **sheets):
    """The least that is an xlsx file. A date is a number of days with the date style."""

    def cell(value):
        if isinstance(value, date):
            return f'<c s="1"><v>{(value - date(1899, 12, 30)).days}</v></c>'
        if isinstance(value, str):
            return f'<c t="inlineStr"><is><t>{value}</t></is></c>'
        return '<c t="b"><v>1</v></c>' if value is True else f"<c><v>{value}</v></c>"

    kind = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"
    with zipfile.ZipFile(path, "w") as book:
        tabs = "".join(f'<sheet name="{name}" r:id="{name}"/>' for name in sheets)
        links = "".join(f'<Relationship Id="{n}" Type="{kind}/worksheet" Target="worksheets/{n}.xml"/>' for n in sheets)
        root = f'<Relationship Id="book" Type="{kind}/officeDocument" Target="xl/workbook.xml"/>'
        book.writestr("_rels/.rels", f"<Relationships>{root}</Relationships>")
        book.writestr("xl/workbook.xml", f'<workbook xmlns:r="{kind}"><sheets>{tabs}</sheets></workbook>')
        book.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
        book.writestr(
            "xl/styles.xml", '<styleSheet><cellXfs><xf numFmtId="0"/><xf numFmtId="14"/></cellXfs></styleSheet>'
        )
        for name, rows in sheets.items():
            data = "".join(f'<row r="{n}">{"".join(map(cell, row))}</row>' for n, row in enumerate(rows, 1))
            book.writestr(f"xl/worksheets/{name}.xml", f"<worksheet><sheetData>{data}</sheetData></worksheet>")


def test_a_workbook_is_read_from_the_sheet_that_has_the_key(read, tmp_path):
    rows = [[], ["Orders"], list(RECORDS["7"]), [7, "02134", 1480.5, date(2026, 3, 4), True]]
    rows += [[8, "60601", 40, date(2026, 2, 23)]]
    write_workbook(tmp_path / "o.xlsx", Notes=[["Read me"]], March=rows)
    assert json.dumps(read(file="o.xlsx")) == json.dumps(RECORDS)

    write_workbook(tmp_path / "o.xlsx", March=rows, April=[*rows, [8]])
    with pytest.raises(InputError, match="sheets March, April"):
        read(file="o.xlsx")
    with pytest.raises(InputError, match=r'o\.xlsx:6: order_id "8" is already at o\.xlsx:5'):
        read(file="o.xlsx", settings="key: order_id, sheet: April")


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        (
            "o.csv",
            "order_id,due\n\n1,01/02/2026",
            r'o.csv:3: due "01/02/2026" could be 2026-02-01 or 2026-01-02.*dates:',
        ),
        ("o.csv", "order_id;paid\n1;1.480", r'o.csv:2: paid "1.480" could be 1.480 or 1480.*decimal: comma'),
        ("o.csv", "order_id,due\n1,2026-02-03\n2,2026-02-30", 'o.csv:3: due "2026-02-30" is not a date'),
        ("o.csv", "order_id,due\n1,13/02/2026\n2,02/13/2026", "is not a date when read like the rest"),
        ("o.csv", 'order_id,note\n1,"a\nb"\n1,c', 'o.csv:4: order_id "1" is already at o.csv:2'),
        ("o.csv", "order_id,paid\n,4", "o.csv:2: the key order_id has no value"),
        ("o.csv", "Orders\norder_no;paid\n1;4", 'o.csv:2: no column "order_id". Did you mean "order_no"'),
        ("o.csv", "order_id,paid\n1,1,480", "o.csv:2: the row has 3 cells"),
        ("o.csv", 'order_id,note\n1,"open\n2,b', "o.csv:2: a quoted cell"),
        ("o.csv", "order_id,item,paid\n1,desk,4\nTotal,,4", 'o.csv:3: "Total" looks like a row of totals'),
        ("o.csv", 'order_id,seats,rate\n1,"1,2",1.125', 'rate "1.125" could be 1.125 or 1125'),
        ("o.csv", "order_id,a,a\n", 'columns are called "a"'),
        ("o.csv", "", "the file is empty"),
        ("o.jsonl", '{"order_id": 1}\n{"order_id": 2,}', "o.jsonl:2: not valid JSON"),
        ("o.json", '{"1": {}, "1": {}}', '"1" is in one object twice'),
        ("o.json", '[{"orderid": 1}, {"id": 2}]', 'o.json, record 2: the record has no "order_id"'),
        ("o.xlsx", "text", "cannot read it as a workbook"),
        ("o.parquet", "text", "cannot read it as Parquet"),
        ("o.csv", None, 'runthrough.yaml:3: no file "o.csv"'),
    ],
)
def test_what_is_wrong_or_ambiguous_is_named_with_its_place(read, file, content, message):
    with pytest.raises(InputError, match=message):
        read(content, file)


def test_settings_or_another_column_settle_an_ambiguity(read):
    stated = read(
        "order_id;due;n;v\n1;01/02/2026;1.480;1.10", settings="key: order_id, dates: day_first, decimal: comma, text: v"
    )
    shown = read("order_id;due;n;sent;fee\n1;01/02/2026;1.480;30/01/2026;2,5")
    assert (stated["1"]["due"], stated["1"]["n"]) == (shown["1"]["due"], shown["1"]["n"]) == ("2026-02-01", 1480)
    assert stated["1"]["v"] == "1.10"


@pytest.mark.parametrize("code", ["007", "+13125550100", "1234567890123456789", "12E3", "1.2.10", "1234-56-78", "NA"])
def test_codes_stay_text(read, code):
    assert read(f"order_id,code\n1,{code}")["1"]["code"] == code


@pytest.mark.parametrize("spelling", ["-4.5", "−4.5", "(4.50)", "4.5-", "-$4.50"])
def test_negative_amounts_as_ledgers_write_them(read, spelling):
    assert read(f"order_id,paid\n1,{spelling}")["1"]["paid"] == -4.5


def test_a_key_may_have_several_fields(read):
    assert len(read("a,b\n1,1\n1,2", settings="key: [a, b]")) == 2


@pytest.mark.parametrize(
    ("cell", "iso"),
    [
        ("3/14/2026 12:05 AM", "2026-03-14T00:05:00"),
        ("2026-03-14 15:05:09.25+0100", "2026-03-14T15:05:09.25+01:00"),
        ("Sat, 14 Mar 2026 15:05:09 GMT", "2026-03-14T15:05:09Z"),
    ],
)
def test_times_become_iso_text(read, cell, iso):
    assert read(f'order_id,at\n1,"{cell}"')["1"]["at"] == iso


@settings(max_examples=25, derandomize=True, deadline=None)
@given(st.lists(st.tuples(st.integers(-(10**11), 10**11), st.dates(date(1900, 1, 1))), min_size=1, max_size=5))
def test_the_true_reading_is_always_among_a_columns_readings(rows):
    amounts = [f"{cents / 100:,.2f}".translate(str.maketrans(",.", ".,")) for cents, _ in rows]
    assert number_readings(pl.Series(amounts))["comma"].cast(float).to_list() == [cents / 100 for cents, _ in rows]
    days = pl.Series([f"{day:%m/%d/%Y}" for _, day in rows])
    assert date_readings(days)["month_first"].to_list() == [day.isoformat() for _, day in rows]
