"""Tools and records drafted from OpenAPI. The API is made up."""

import json

import pytest

from runthrough.author.openapi import draft_from_openapi
from runthrough.errors import InputError

API = """
openapi: 3.1.0
paths:
  /boats:
    get:
      operationId: listBoats
      parameters:
        - {name: kind, in: query, schema: {type: string}}
        - {name: page-size, in: query, schema: {type: integer}}
        - {name: X-Api-Key, in: header, required: true, schema: {type: string}}
      responses:
        200: {content: {application/json: {schema: {type: array, items: {$ref: '#/components/schemas/Boat'}}}}}
    post:
      operationId: addBoat
      requestBody: {content: {application/json: {schema: {$ref: '#/components/schemas/Boat'}}}}
  /boats/{boatId}:
    parameters: [{name: boatId, in: path, required: true, schema: {type: integer}}]
    get:
      operationId: getBoat
      responses: {200: {content: {application/json: {schema: {$ref: '#/components/schemas/Boat'}}}}}
    delete: {operationId: remove a boat}
  /boats/{boatId}/launch:
    post: {operationId: launchBoat}
  /health:
    get:
      responses: {200: {content: {application/json: {schema: {$ref: 'elsewhere.yaml#/Health'}}}}}
components:
  schemas:
    Boat:
      allOf:
        - $ref: '#/components/schemas/Boat'
        - required: [kind]
          properties:
            id: {type: integer, readOnly: true}
            kind: {type: string, enum: [sail, motor]}
            from: {type: [string, 'null']}
            api_key: {type: string, example: plainvalue}
            tender: {$ref: '#/components/schemas/Boat'}
"""
AGENT = """
def clerk(turn):
    tools = turn.tools
    tools["addBoat"](kind="motor", from_="Hull")
    tools["launchBoat"](boatId="1")
    tools["remove_a_boat"](boatId=3)
    motors = [str(boat["id"]) for boat in tools["listBoats"](kind="motor", page_size=9)]
    return f"{motors} {len(tools['listBoats']())} {tools['getBoat'](boatId=1)['last_action']} {tools['get_health']()}"
"""


def drafted(tmp_path, name, text):
    (tmp_path / name).write_text(text)
    return draft_from_openapi(tmp_path / name)


def test_each_operation_is_a_tool_that_works_on_the_records(tmp_path, make_project):
    draft = drafted(tmp_path, "api.yaml", API)
    assert draft.tools == ["listBoats", "addBoat", "getBoat", "remove_a_boat", "launchBoat", "get_health"]
    config, scenarios = {"name": "Test", "records": draft.records}, {"scenarios": [{"id": "a", "opening": "Hello"}]}
    project = make_project(draft.files | {"runthrough.yaml": config, "scenarios.yaml": scenarios, "agents.py": AGENT})
    project.rehearse("scripted:clerk")
    assert project.sql("select text from events where kind = 'agent'").item() == "['2', '4'] 3 launch ok"
    assert "elsewhere.yaml#/Health" in draft.notes[-1]
    assert "plainvalue" not in str(draft.files)
    assert "X_Api_Key" not in draft.files["tools.yaml"]


def test_swagger_bodies_become_arguments(tmp_path):
    body = {"name": "body", "in": "body", "schema": {"$ref": "#/definitions/Fee"}}
    api = {
        "swagger": "2.0",
        "paths": {"/fees": {"post": {"operationId": "charge", "parameters": [body]}}},
        "definitions": {"Fee": {"required": ["amount"], "properties": {"amount": {"type": "number"}}}},
    }
    draft = drafted(tmp_path, "api.json", json.dumps(api))
    assert "amount: number" in draft.files["tools.yaml"]
    assert "create: fees" in draft.files["tools.yaml"]


@pytest.mark.parametrize(
    ("text", "message"),
    [("{", "api.json:1: this is not valid JSON"), ("[]", "not an OpenAPI"), ('{"openapi": "3.0.0"}', "no operations")],
)
def test_what_is_no_api_is_refused(tmp_path, text, message):
    with pytest.raises(InputError, match=message):
        drafted(tmp_path, "api.json", text)


def test_envelopes_nested_collections_and_custom_verbs_work_on_the_records(tmp_path, make_project):
    def gives(name, schema):
        return {"operationId": name, "responses": {"200": {"content": {"application/json": {"schema": schema}}}}}

    pet = {"properties": {"id": {"type": "integer"}, "last-seen": {"type": "string", "format": "date"}}}
    visits = {"type": "array", "items": {"properties": {"id": {"type": "string"}, "vet": {"type": "string"}}}}
    paths = {
        "/pets/{petId}": {"get": gives("getPet", {"properties": {"data": pet, "meta": {"type": "object"}}})},
        "/pets/{petId}:archive": {"post": {"operationId": "archive"}},
        "/pets/{petId}/visits": {"get": gives("visits", visits)},
        "/pets/{petId}/visits/{visitId}": {"delete": {"operationId": "cancel"}},
    }
    draft = drafted(tmp_path, "api.json", json.dumps({"openapi": "3.0.0", "paths": paths}))
    agent = "def clerk(turn):\n    turn.tools.archive(petId='2')\n"
    agent += "    return str([turn.tools.getPet(petId='2'), turn.tools.visits(petId='2')])"
    config, scenarios = {"name": "Test", "records": draft.records}, {"scenarios": [{"id": "a", "opening": "Hello"}]}
    project = make_project(draft.files | {"runthrough.yaml": config, "scenarios.yaml": scenarios, "agents.py": agent})
    project.rehearse("scripted:clerk")
    assert project.sql("select text from events where kind = 'agent'").item() == str(
        [{"id": "2", "last_seen": "2027-01-02", "last_action": "archive"}, [{"id": "2", "vet": "vet 2", "petId": "2"}]]
    )
