"""Whatever our own parsers are given, nothing but an InputError leaves them. FUZZ=50 tries 50 times as much."""

import json
import os
import shutil
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import polars as pl
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import runthrough as rt
from runthrough.assets import EXAMPLES
from runthrough.author.bundle_archive import pack, unpack
from runthrough.author.openapi import draft_from_openapi
from runthrough.rehearse.tools import load_tools
from runthrough.spec.flows import read_flows
from runthrough.spec.hashes import digest
from runthrough.spec.knowledge_documents import knowledge_documents
from runthrough.spec.procedure import Document
from runthrough.spec.values import date_readings, number_readings
from runthrough.spec.yaml import read_yaml
from runthrough.traces.importer import import_traces
from runthrough.verify.wiring import check_rules, check_scenarios
from support.grading import rule
from support.library import conversation


def tries(count):
    return settings(max_examples=count * int(os.environ.get("FUZZ", "1")), suppress_health_check=list(HealthCheck))


def text_of(*pieces, joint=""):
    return st.lists(st.sampled_from(pieces), max_size=14).map(joint.join)


ODD = [None, True, 0, -1, 1.5, 10**30, "", " ", "x", "é", "\0", "a\nb", "'", "../none such", ".", "**x", "[", "x" * 300]
ODD += ["0001-01-01T00:00:00+14:00", "9999-12-31T23:59:59-14:00", [], {}, [None], [[]], [{}], {"": None}, {"x": []}]
BAD_JSON = ["\ud83d", float("nan"), 1e308]


def spots(value, steps=()):
    members = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    return [steps, *(spot for step, member in members for spot in spots(member, (*steps, step)))]


def put(value, steps, new):
    if not steps:
        return new
    copy = value.copy()
    copy[steps[0]] = put(value[steps[0]], steps[1:], new)
    return copy


def garbled(value, odd=ODD):
    """The value as JSON, with one of its parts replaced."""
    return st.builds(put, st.just(value), st.sampled_from(spots(value)), st.sampled_from(odd)).map(json.dumps)


@contextmanager
def starter_with(files):
    with TemporaryDirectory() as folder, suppress(rt.InputError):
        shutil.copytree(EXAMPLES / "starter", folder, dirs_exist_ok=True)
        for name, text in files.items():
            Path(folder, name).write_bytes(text.encode() if isinstance(text, str) else text)
        yield rt.open(folder)


def of_starter(name):
    return read_yaml(EXAMPLES / "starter" / name, label=name)[0]


def with_settings(**keys):
    return {"runthrough.yaml": json.dumps(of_starter("runthrough.yaml") | keys)}


@tries(150)
@given(
    text_of(*"\n:-[]{},\"'#|>?\t\0é1", ": ", "  ", "a", "&a ", "*a", "<<", "---", "...", "!x ", "%YAML", '"\\ud83d"')
)
def test_yaml(tmp_path, text):
    (tmp_path / "any.yaml").write_text(text, "utf-8")
    with suppress(rt.InputError):
        digest(read_yaml(tmp_path / "any.yaml", label="any.yaml")[0])


FILES = {name: of_starter(name) for name in ("runthrough.yaml", "rules.yaml", "scenarios.yaml")}
FILES["runthrough.yaml"] |= {"knowledge": ["*.md"], "timezone": "Asia/Tokyo"}
FILES["suites.yaml"] = {"suites": [{"name": "s", "scenarios": ["first-renewal", {"id": "third-renewal", "weight": 2}]}]}
FILES["flows.yaml"] = read_yaml(EXAMPLES / "freight" / "flows.yaml", label="")[0]
FILES["tools.yaml"] = {
    "tools": [
        {"name": "find", "args": {"n": {"type": "number"}}, "search": "loans", "where": "record.renewals > args.n"}
    ]
}


@pytest.mark.parametrize("name", FILES)
@tries(15)
@given(st.data())
def test_the_files_of_a_project(name, data):
    with starter_with({name: data.draw(garbled(FILES[name]))}) as project:
        spec = project.spec
        digest(spec.config.now and spec.config.in_zone(spec.config.now), spec.procedure, spec.seeds, spec.suites)
        digest(knowledge_documents(spec), spec.rules, load_tools(spec).names, read_flows(spec))
        check_scenarios(spec)


CELLS = *'\n\n,,;\t" -.0', "L1", "loan_id", "1.5", "1,234", "1e999", "$", "n/a", "31/02/2027", "^a$", "*", "__line__"


@tries(100)
@given(text_of(*CELLS), text_of(*CELLS))
def test_sheets(head, body):
    with starter_with({"loans.csv": f"loan_id,{head}\nL1,{body}"}) as project:
        json.dumps(project.spec.seeds, allow_nan=False)


@tries(60)
@given(garbled([{"loan_id": "L1", "text": "Tide Tables"}], ODD + BAD_JSON) | st.just('[{"loan_id": 1, "text": 1e999}]'))
def test_json_records_and_knowledge(text):
    settings = with_settings(records={"loans": {"file": "a.json", "key": "loan_id"}}, knowledge="a.json")
    for read in (lambda spec: spec.seeds), knowledge_documents:
        with starter_with(settings | {"a.json": text}) as project:
            json.dumps(read(project.spec), allow_nan=False, ensure_ascii=False).encode()


@tries(100)
@given(st.lists(text_of(*"0123/-.:, t+(", "2027", "99", "may", "pm", "z", "€", "e+99", "٣"), min_size=1, max_size=3))
def test_numbers_and_dates(cells):
    column = pl.Series(cells, dtype=pl.String).replace("", None)
    for reading in number_readings(column).values():
        assert reading.cast(pl.Float64).count() == column.count()
    assert all(len(reading) == len(cells) for reading in date_readings(column).values())


@tries(150)
@given(text_of(*"\n\n .>#|-*`[]()•ﬁ½", "Pay", "1.", "e.g.", "|-|", "    ", "```", "<!-- page 1 -->", "。", "払"))
def test_each_sentence_of_a_procedure_can_be_quoted(text):
    document = Document(text)
    for sentence in document.sentences:
        found = document.find(sentence.text)
        assert found or "Pay" not in sentence.text
        assert all(document.quoted(index, words) for index, words in found.items() if words)


ATOMS = (
    "args.a",
    "args.a[0]",
    "args.l[-1]",
    "result",
    "now",
    "null",
    "''",
    "'('",
    "1",
    "1e99",
    "0",
    "true",
    "[]",
    "[1, 'a']",
)
FORMS = "{} + {}", "{} % {}", "{} < {}", "{} in {}", "{} || {}", "{} like {}", "{} ~ {}", "{} and {}", "{} is not {}"
FORMS += (
    "coalesce({}, {})",
    "[x for x in {} if {}]",
    "case when {} then {} end",
    "({})[{}]",
    "round({}, {})",
    "[{}, {}]",
)
FORMS += (
    "({})::date - {}",
    "list_sum({}) = {}",
    "greatest({}, {})",
    "len({}) = {}",
    "{} - interval ({}) day",
    "{} ->> {}",
)
CONDITIONS = st.recursive(
    st.sampled_from(ATOMS), lambda inner: st.builds(str.format, st.sampled_from(FORMS), inner, inner), max_leaves=4
)


@tries(30)
@given(CONDITIONS | text_of(*ATOMS, *"()[].,:*?$", "not", "case", "select", "interval", "->", "::", "for", joint=" "))
def test_conditions(condition):
    rules = {"rules": [rule(tool="renew", must=f"({condition}) is not null")]}
    with starter_with({"rules.yaml": json.dumps(rules)}) as project:
        check_rules(project.spec, production=True)


SAID = '[{"role": "user", "parts": [{"type": "text", "content": "Hello"}]}]'
SPAN = {"trace_id": "t", "span_id": "s", "name": "chat", "start_time": 1.8e9, "end_time": "2027-03-01T09:00:00Z"}
TRACES = [
    conversation(1, timestamp="2027-03-01T09:00:00", team="north"),
    {"conversation_id": "c", "role": "user", "text": "Hello", "time": 1_800_000_000},
    SPAN | {"attributes": {"gen_ai.operation.name": "chat", "gen_ai.input.messages": SAID}},
]


@tries(50)
@given(st.one_of(garbled(trace, ODD + BAD_JSON) for trace in TRACES))
def test_traces(line):
    with starter_with({"traces.jsonl": line}) as project:
        import_traces(project.spec, project.store, "traces.jsonl")


THING = {"type": "object", "properties": {"id": {"type": "string", "enum": ["a"]}}, "required": ["id"]}
BODY = {"content": {"application/json": {"schema": {"allOf": [{"$ref": "#/components/schemas/Thing"}]}}}}
OPERATION = {"operationId": "x", "parameters": [{"name": "id", "in": "path", "schema": {"type": "string"}}]}
API = {
    "openapi": "3.1.0",
    "paths": {"/things/{id}": {"put": OPERATION | {"requestBody": BODY, "responses": {"200": BODY}}}},
    "components": {"schemas": {"Thing": THING}},
}


@tries(80)
@given(garbled(API, ODD + BAD_JSON))
def test_openapi(text):
    with starter_with({"api.json": text}) as project:
        "".join(draft_from_openapi(project.root / "api.json").files.values()).encode()


@pytest.fixture(scope="module")
def bundle(tmp_path_factory):
    project = rt.init(tmp_path_factory.mktemp("bundled"))
    for state in "validating", "awaiting_review", "published":
        project.move("first-renewal", state)
    project.export_bundle(project.root / "all.zip")
    return project.root / "all.zip"


@tries(40)
@given(st.data())
def test_bundles(bundle, data):
    files, packed = unpack(bundle), bytearray(bundle.read_bytes())
    if name := data.draw(
        st.sampled_from([None, *(name for name in files if name.endswith(("json", "jsonl", "h.yaml")))])
    ):
        first, *rest = files[name].splitlines() if name.endswith("l") else [files[name]]
        packed = pack(files | {name: b"\n".join([data.draw(garbled(json.loads(first))).encode(), *rest])}, project="x")
    else:
        packed[data.draw(st.integers(0, len(packed) - 1))] = data.draw(st.integers(0, 255))
    with starter_with({"all.zip": bytes(packed)}) as project:
        project.import_bundle(project.root / "all.zip")
