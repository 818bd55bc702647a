"""Past each limit in docs/limits.md there is a refusal, within 2 GB of memory and 10 seconds of CPU."""

import gzip
import io
import json
import zipfile

import pytest

from runthrough.author.bundle_archive import MAX_FILES
from support.grading import rule
from support.hardship import command, run
from support.library import conversation

IMPORT = "traces", "import", "calls.jsonl"


def nested(form, times, inner):
    for _ in range(times):
        inner = form.replace("@", inner)
    return inner


def deep(levels):
    return '{"a": ' * levels + "1" + "}" * levels


def aliases(first, form, times):
    return f"a0: &a0 {first}\n" + "".join(f"a{n + 1}: &a{n + 1} {form.replace('@', f'*a{n}')}\n" for n in range(times))


def must(condition, doubling=None):
    steps = {f"v{n + 1}": {"value": doubling.replace("@", f"v{n}")} for n in range(40)} if doubling else {}
    return json.dumps({"rules": [rule(tool="renew", must=condition, with_={"v0": {"value": "args.a"}} | steps)]})


def zipped(files):
    with zipfile.ZipFile(packed := io.BytesIO(), "w") as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()


def said_to_unpack_to(mb):
    content = bytearray(zipped({"a.md": "x"}))
    at = content.rindex(b"PK\x01\x02") + 24
    content[at : at + 4] = (mb * 2**20).to_bytes(4, "little")
    return content


def of_size(mb):
    def grow(file):
        with file.open("ab") as opened:
            opened.truncate(mb * 2**20)

    return grow


def long_pdf(file):
    import pypdfium2

    document = pypdfium2.PdfDocument.new()
    for _ in range(2001):
        document.new_page(10, 10)
    document.save(file)


def in_a_loop(form):
    return must(f"len([x for x in args.l if {nested(form, 15, 'x')} > 1]) > 0")


STRAY = {"xl/worksheets/sheet1.xml": '<worksheet><dimension ref="A1:XFD1048576"/></worksheet>'}
WIDE = "loan_id," + ",".join(map(str, range(10_000))) + "\n" + "L1\n" * 10_000
PAST = {
    "YAML size": ("rules.yaml", of_size(51), "limit of 50 MB"),
    "YAML depth": ("rules.yaml", "[\n" * 100 + "]" * 100, "more than 64 deep"),
    "YAML depth by aliases": ("rules.yaml", aliases("1", "[[[[@]]]]", 500), "more than 64 deep"),
    "YAML values by aliases": ("rules.yaml", aliases("1", "[@, @]", 60), "1,000,000 values"),
    "YAML size by aliases": ("rules.yaml", aliases("x" * 100_000, "[@, @]", 17), "limit of 50 MB"),
    "condition length": ("rules.yaml", must("true or " * 3000 + "true"), "20,000 characters"),
    "condition brackets": ("rules.yaml", must(nested("not (@)", 80, "true")), "nested more than"),
    "condition depth": ("rules.yaml", must(" + ".join("1" * 150) + " > 1"), "nested more than"),
    "doubling reasons": ("rules.yaml", must("v40", "@ and @"), "bindings written out"),
    "doubling text": ("rules.yaml", must("v40 = ''", "@ || @"), "bindings written out"),
    "coalesce in a loop": ("rules.yaml", in_a_loop("coalesce(@, 1)"), "too large"),
    "case in a loop": ("rules.yaml", in_a_loop("case when @ > 1 then 1 else 2 end"), "inside one loop"),
    "greatest in a loop": ("rules.yaml", in_a_loop("greatest(@, x.a)"), "inside one loop"),
    "document size": ("procedure.md", of_size(21), "limit of 20 MB"),
    "document depth": ("procedure.md", "> " * 500 + "Be kind.", "more than 40 deep"),
    "Word unpacked": ("procedure.docx", said_to_unpack_to(201), "limit of 200 MB"),
    "PDF pages": ("procedure.pdf", long_pdf, "2,000 pages"),
    "records size": ("loans.csv", of_size(501), "limit of 500 MB"),
    "records cells": ("loans.csv", WIDE, "50,000,000 cells"),
    "workbook unpacked": ("loans.xlsx", said_to_unpack_to(501), "limit of 500 MB"),
    "workbook cells": ("loans.xlsx", zipped(STRAY), "XFD1048576"),
    "record depth": ("loans.json", f'[{{"loan_id": "L1", "a": {deep(64)}}}]', "more than 64 deep"),
    "JSON depth": ("loans.json", deep(100_000), "nested too deeply"),
    "trace depth": ("calls.jsonl", deep(100_000), "nested too deeply"),
    "trace size": ("calls.jsonl", gzip.compress(b'{"a": "') + gzip.compress(b"x" * 2**20) * 2000, "limit of 256 MB"),
    "chat log unzipped": ("calls.jsonl", gzip.compress(b"a,b\n" * 2**18) * 2000, "limit of 500 MB"),
    "bundle unpacked": ("in.zip", said_to_unpack_to(201), "limit of 200 MB"),
    "bundle files": (
        "in.zip",
        lambda file: file.write_bytes(zipped({f"{n}": "" for n in range(MAX_FILES + 1)})),
        "20,000",
    ),
}
COMMANDS = {"calls": IMPORT, "in": ("bundle", "import", "in.zip"), "procedure": ("sql", "from procedure_coverage")}


@pytest.mark.parametrize("limit", PAST)
def test_past_a_limit_there_is_a_quick_refusal(starter, monkeypatch, limit):
    name, content, message = PAST[limit]
    file, settings = starter.root / name, starter.root / "runthrough.yaml"
    content(file) if callable(content) else file.write_bytes(content.encode() if isinstance(content, str) else content)
    if usual := {"loans": "loans.csv", "procedure": "procedure.md"}.get(file.stem):
        settings.write_text(settings.read_text("utf-8").replace(usual, name), "utf-8")
    monkeypatch.chdir(starter.root)
    ended = run(command, starter.root, *COMMANDS.get(file.stem, ["run"]), seconds=10)
    assert (ended.code, message in ended.said) == (2, True), ended.said


def test_deep_json_in_a_trace_never_passes_what_is_broken(starter):
    traces = [conversation(1, metadata=json.loads(deep(500)))]
    for number, levels in (3, 500), (7, 100_000):
        result = f'{{"loan_id": "L{number}", "renewals": 2, "a": {deep(levels)}}}'
        traces += [conversation(number, result=result), conversation(number + 2, args=deep(levels))]
    (starter.root / "calls.jsonl").write_text("\n".join(map(json.dumps, traces)), "utf-8")
    for arguments in IMPORT, ["traces", "failures"]:
        ended = run(command, starter.root, *arguments, seconds=10)
        assert ended.code == 0, ended.said
    verdicts = starter.sql("select verdict from scores where rule_id = 'two-renewals'")["verdict"]
    assert len(verdicts) == 5
    assert set(verdicts) == {"broken", "unknown"}


def test_the_sentences_of_a_deep_list_are_all_read(make_project):
    steps = "".join(f"{'  ' * n}- Take step {n}.\n" for n in range(40))
    project = make_project({"runthrough.yaml": "{name: Deep, procedure: steps.md}", "steps.md": steps})
    assert project.sql("from procedure_coverage").height == 40
