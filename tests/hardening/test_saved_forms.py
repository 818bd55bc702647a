"""Files as people save them."""

import zipfile

import pytest

import runthrough as rt

MAIN = "http://schemas.openxmlformats.org/spreadsheetml/2006/main"
RELATIONS = "http://schemas.openxmlformats.org/officeDocument/2006/relationships"


def write_workbook(file, **sheets):
    with zipfile.ZipFile(file, "w") as book:
        listed = "".join(f'<sheet name="{name}" sheetId="{n}" r:id="{name}"/>' for n, name in enumerate(sheets, 1))
        book.writestr("xl/workbook.xml", f'<workbook xmlns:r="{RELATIONS}"><sheets>{listed}</sheets></workbook>')
        link = '<Relationship Id="{0}" Type="{1}/worksheet" Target="worksheets/{0}.xml"/>'
        links = "".join(link.format(name, RELATIONS) for name in sheets)
        book.writestr("xl/_rels/workbook.xml.rels", f"<Relationships>{links}</Relationships>")
        top = f'<Relationship Id="book" Type="{RELATIONS}/officeDocument" Target="xl/workbook.xml"/>'
        book.writestr("_rels/.rels", f"<Relationships>{top}</Relationships>")
        for name, rows in sheets.items():
            cells = ("".join(f'<c t="inlineStr"><is><t>{cell}</t></is></c>' for cell in row) for row in rows)
            data = "".join(f"<row>{row}</row>" for row in cells)
            book.writestr(
                f"xl/worksheets/{name}.xml", f'<worksheet xmlns="{MAIN}"><sheetData>{data}</sheetData></worksheet>'
            )


def test_a_chat_log_is_found_under_a_title_on_a_later_sheet(starter):
    chats = [["Exported", "Monday"], ["conversation_id", "role", "text"], [1, "customer", "Hi"], [1, "agent", "Hello"]]
    write_workbook(starter.root / "chats.xlsx", About=[["Owner", "Support"]], Chats=chats)
    assert starter.import_traces("chats.xlsx").events["text"].to_list() == ["Hi", "Hello"]


@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "cp1252"])
def test_a_procedure_in_another_encoding_is_refused(starter, encoding):
    (starter.root / "procedure.md").write_text("Say café.", encoding)
    with pytest.raises(rt.InputError, match=r"procedure\.md:1: .* Save it as UTF-8"):
        starter.sql("from procedure_coverage")


@pytest.mark.parametrize(
    ("settings", "message"),
    [("name:\u00a0A\nagent: noop", "no-break space"), ("name: A\nnow: 01/03/2027", "as 2027-03-01")],
)
def test_a_slip_in_yaml_is_named(make_project, settings, message):
    with pytest.raises(rt.InputError, match=message):
        make_project({"runthrough.yaml": settings}).sql("select 1")


def test_half_an_emoji_in_json_is_read_as_a_mark(make_project):
    records = r'[{"id": "A", "half": "\ud83d!", "whole": "\ud83d\ude00", "path": "c:\\ud83d"}]'
    project = make_project({"runthrough.yaml": "{name: A, records: {a: {file: a.json, key: id}}}", "a.json": records})
    assert project.spec.seeds["a"]["A"] == {"id": "A", "half": "\ufffd!", "whole": "😀", "path": "c:\\ud83d"}
