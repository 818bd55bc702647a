"""Anthropic, Bedrock and Gemini through litellm, each against a stand-in that speaks its own protocol."""

import json

import pytest

from runthrough.errors import InputError
from runthrough.grade.judging.votes import SCHEMAS
from runthrough.llm.door import Door
from runthrough.llm.loop import run_sync
from runthrough.spec.model_settings import ModelSettings
from support.stand_in import Response, StandIn, completion

KEY = "made-up-key-0123456789"
SIGNATURE = "c2lnbmVkLXRob3VnaHQ="
ASK = [{"role": "system", "content": "Help."}, {"role": "user", "content": "Look up A1 and A2."}]
PARAMETERS = {
    "type": "object",
    "properties": {"order_id": {"type": "string"}, "note": {"anyOf": [{"type": "string"}, {"type": "null"}]}},
    "required": ["order_id"],
    "additionalProperties": False,
}
TOOLS = [{"type": "function", "function": {"name": "get_order", "description": "Look up.", "parameters": PARAMETERS}}]
ORDERS = ("A1", "A2")

ANTHROPIC = {
    "id": "msg_1",
    "type": "message",
    "role": "assistant",
    "model": "claude-sonnet-4-5",
    "stop_reason": "tool_use",
    "content": [
        {"type": "thinking", "thinking": "Both at once.", "signature": SIGNATURE},
        *({"type": "tool_use", "id": f"t{o}", "name": "get_order", "input": {"order_id": o}} for o in ORDERS),
    ],
    "usage": {"input_tokens": 100, "output_tokens": 10},
}
BEDROCK = {
    "output": {
        "message": {
            "role": "assistant",
            "content": [
                {"reasoningContent": {"reasoningText": {"text": "Both at once.", "signature": SIGNATURE}}},
                *({"toolUse": {"toolUseId": f"t{o}", "name": "get_order", "input": {"order_id": o}}} for o in ORDERS),
            ],
        }
    },
    "stopReason": "tool_use",
    "usage": {"inputTokens": 100, "outputTokens": 10, "totalTokens": 110},
}
GEMINI = {
    "candidates": [
        {
            "content": {
                "role": "model",
                "parts": [
                    {"functionCall": {"name": "get_order", "args": {"order_id": "A1"}}, "thoughtSignature": SIGNATURE},
                    {"functionCall": {"name": "get_order", "args": {"order_id": "A2"}}},
                ],
            },
            "finishReason": "STOP",
        }
    ],
    "usageMetadata": {"promptTokenCount": 100, "candidatesTokenCount": 10, "totalTokenCount": 110},
}
ANSWERS = {
    "anthropic/claude-sonnet-4-5": ANTHROPIC,
    "bedrock/us.anthropic.claude-sonnet-4-5-20250929-v1:0": BEDROCK,
    "gemini/gemini-2.5-pro": GEMINI,
}
CLAUDE, CLAUDE_ON_BEDROCK, GEMINI_PRO = ANSWERS


@pytest.fixture(autouse=True)
def dummy_credentials(monkeypatch):
    for name in "ANTHROPIC_API_KEY", "GEMINI_API_KEY", "AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY":
        monkeypatch.setenv(name, KEY)
    monkeypatch.setenv("AWS_REGION_NAME", "us-east-1")
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    monkeypatch.setenv("no_proxy", "127.0.0.1")


def door_to(server, model, **options):
    return Door({model: ModelSettings(api_base=server.origin, retries=1)}, **options)


def chat(door, model, messages=ASK, **options):
    async def call():
        async with door:
            return await door.chat(model, messages, tools=TOOLS, **options)

    return run_sync(call())


@pytest.mark.parametrize("model", ANSWERS)
def test_parallel_calls_are_read_and_signed_reasoning_is_sent_back(model):
    with StandIn(Response(ANSWERS[model])) as server:
        door = door_to(server, model, budget=1)
        reply = chat(door, model)
        results = [{"role": "tool", "tool_call_id": call.id, "content": "found"} for call in reply.calls]
        chat(door, model, [*ASK, reply.message, *results])
    assert [json.loads(call.arguments) for call in reply.calls] == [{"order_id": order} for order in ORDERS]
    assert reply.text == ""
    assert (reply.usage.input_tokens, reply.usage.output_tokens) == (100, 10)
    assert 0 < reply.usage.cost < 0.01
    first, second = server.requests
    assert "order_id" in first.text
    assert SIGNATURE in second.text
    assert second.text.count("found") == 2
    assert PARAMETERS["additionalProperties"] is False


@pytest.mark.parametrize("model", ANSWERS)
def test_retry_after_is_respected(model):
    limited = Response({"error": {"message": "Slow down"}, "message": "Slow down"}, 429, {"Retry-After": "0.3"})
    with StandIn([limited, Response(ANSWERS[model])]) as server:
        chat(door_to(server, model), model)
    first, second = server.requests
    assert 0.3 <= second.time - first.time < 1.4  # with no Retry-After the pause is 1.5 seconds or more


@pytest.mark.parametrize(
    ("model", "status", "message", "advice"),
    [
        (CLAUDE, 401, f"invalid x-api-key {KEY}", "credentials for anthropic"),
        (CLAUDE, 404, "model: claude-sonnet-4-5", "model's name"),
        (CLAUDE_ON_BEDROCK, 403, "The security token included in the request is invalid.", "credentials for bedrock"),
        (CLAUDE_ON_BEDROCK, 400, "The provided model identifier is invalid.", "model's name"),
        (GEMINI_PRO, 400, "API key not valid. Please pass a valid API key.", "credentials for gemini"),
    ],
)
def test_a_wrong_key_or_name_is_one_message_without_the_key(model, status, message, advice, capfd):
    refusal = Response({"error": {"message": message}, "message": message}, status)
    with StandIn(refusal) as server, pytest.raises(InputError, match=advice) as refused:
        chat(door_to(server, model), model)
    assert len(server.requests) == 1
    assert KEY not in str(refused.value)
    assert capfd.readouterr().out == ""


def test_an_overloaded_provider_is_tried_again():
    overloaded = Response({"type": "error", "error": {"type": "overloaded_error", "message": "Overloaded"}}, 529)
    with StandIn([overloaded, Response(ANTHROPIC)]) as server:
        assert len(chat(door_to(server, CLAUDE), CLAUDE).calls) == 2


@pytest.mark.parametrize(
    ("model", "answer"),
    [
        (CLAUDE, ANTHROPIC | {"stop_reason": "max_tokens"}),
        (CLAUDE_ON_BEDROCK, BEDROCK | {"stopReason": "max_tokens"}),
        (GEMINI_PRO, {"candidates": [{"content": {"parts": [{"text": "I"}]}, "finishReason": "MAX_TOKENS"}]}),
    ],
)
def test_a_reply_that_hit_the_token_limit_is_known_to_be_cut_off(model, answer):
    with StandIn(Response({"usageMetadata": GEMINI["usageMetadata"]} | answer)) as server:
        assert chat(door_to(server, model), model).cut_off == "the token limit"


@pytest.mark.parametrize("model", ANSWERS)
@pytest.mark.parametrize("form", SCHEMAS)
def test_a_judges_schema_reaches_the_provider(model, form):
    with StandIn(Response(ANSWERS[model])) as server:
        chat(door_to(server, model), model, schema=SCHEMAS[form])
    assert "events" in server.requests[0].text


def test_litellms_own_cache_never_answers(monkeypatch):
    with StandIn(Response(ANTHROPIC)) as server:
        door = door_to(server, CLAUDE)
        door.preflight(CLAUDE)
        import litellm  # after the door has set it to stay offline

        monkeypatch.setattr(litellm, "cache", litellm.Cache())
        for _ in range(4):
            chat(door, CLAUDE)
    assert len(server.requests) == 4


def test_a_model_that_litellm_does_not_list_has_no_cost():
    model = "anthropic/in-house"
    with StandIn(Response(ANTHROPIC | {"model": "in-house"})) as server:
        assert chat(door_to(server, model), model).usage.cost is None
        with pytest.raises(InputError, match="no known price"):
            door_to(server, model, budget=1).preflight(model)


def test_a_missing_key_and_a_misspelt_provider_are_refused_with_no_request(monkeypatch):
    monkeypatch.delenv("ANTHROPIC_API_KEY")
    monkeypatch.delenv("ANTHROPIC_AUTH_TOKEN", raising=False)
    with pytest.raises(InputError, match="ANTHROPIC_API_KEY"):
        Door().preflight(CLAUDE)
    with pytest.raises(InputError, match='Did you mean "anthropic"'):
        Door().preflight("antropic/claude-sonnet-4-5")


def test_the_lean_route_prices_as_litellm_does(monkeypatch):
    with StandIn() as server:
        server.point_openai_here(monkeypatch)
        for name, read in ("gpt-4.1", 1000), ("gpt-4o-mini", 1000), ("gpt-5.2", 1000):
            server.answer = completion("Hi", tokens=(read, 50))
            server.answer.body["model"] = name
            server.answer.body["usage"]["prompt_tokens_details"] = {"cached_tokens": 400}
            lean, through_litellm = (chat(Door(), model).usage.cost for model in (f"openai/{name}", name))
            assert lean == pytest.approx(through_litellm)
