import asyncio
import signal
import threading
import time
from email.utils import formatdate

import pytest

from runthrough.errors import InputError
from runthrough.llm.door import Door
from runthrough.llm.errors import BudgetSpent, CallFailed
from runthrough.llm.loop import run_sync
from runthrough.llm.names import model_name
from runthrough.spec.model_settings import ModelSettings
from support.stand_in import KEY, Response, StandIn, calls, completion, failure

pytest_plugins = ["support.stand_in"]

HELLO = [{"role": "user", "content": "Hello"}]
MODEL = "openai/in-house"
A_CENT_A_CALL = {"input": 100, "output": 0}


def door_with(budget=None, **settings):
    return Door({MODEL: ModelSettings(**settings)}, budget)


def chat(door, model=MODEL, **options):
    async def call():
        async with door:
            return await door.chat(model, HELLO, **options)

    return run_sync(call())


def chat_at_once(door, count):
    async def call():
        async with door:
            return await asyncio.gather(*(door.chat(MODEL, HELLO) for _ in range(count)), return_exceptions=True)

    return run_sync(call())


@pytest.mark.parametrize(
    ("typed", "name"),
    [
        (" OpenAI:gpt-4.1 ", "openai/gpt-4.1"),
        ("ollama:llama3:8b", "ollama/llama3:8b"),
        ("ollama/llama3:8b", "ollama/llama3:8b"),
        ("openai/Qwen/Qwen3-8B", "openai/Qwen/Qwen3-8B"),
        ("anthropic.claude-v2:1", "anthropic.claude-v2:1"),
        ("ft:gpt-4.1:acme::x1", "ft:gpt-4.1:acme::x1"),
    ],
)
def test_model_names(typed, name):
    assert model_name(typed) == name


def test_a_request_carries_the_key_the_name_and_the_params(server):
    reply = chat(door_with(params={"temperature": 0.2, "tool_choice": "auto"}))
    [request] = server.requests
    assert (request.path, request.headers["authorization"]) == ("/v1/chat/completions", f"Bearer {KEY}")
    assert request.body == {"model": "in-house", "temperature": 0.2, "messages": HELLO}
    assert (reply.text, reply.usage.input_tokens, reply.usage.output_tokens) == ("Hello.", 100, 10)


def test_the_older_variable_and_a_models_own_address_and_key_are_honoured(server, monkeypatch):
    monkeypatch.delenv("OPENAI_BASE_URL")
    monkeypatch.setenv("OPENAI_API_BASE", f"{server.origin}/older/")
    monkeypatch.setenv("OWN", "own-key")
    chat(Door())
    chat(door_with(api_base=f"{server.origin}/own", api_key_env="OWN"))
    assert [request.path for request in server.requests] == ["/older/chat/completions", "/own/chat/completions"]
    assert server.requests[1].headers["authorization"] == "Bearer own-key"


def test_a_proxy_is_used_unless_no_proxy_exempts_the_host(server, monkeypatch):
    with StandIn("From the proxy.") as proxy:
        monkeypatch.setenv("http_proxy", proxy.origin)
        assert chat(Door()).text == "Hello."
        monkeypatch.setenv("no_proxy", "elsewhere")
        assert chat(Door()).text == "From the proxy."


def test_a_key_is_needed_except_at_a_models_own_address(server, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    with pytest.raises(InputError, match="OPENAI_API_KEY is not set"):
        Door().preflight(MODEL)
    assert chat(door_with(api_base=server.url)).text == "Hello."
    with pytest.raises(InputError, match="is not an address"):
        door_with(api_base="localhost:8080").preflight(MODEL)


@pytest.mark.parametrize(
    ("answer", "advice"),
    [
        (failure(401, f"Incorrect API key provided: {KEY}, or sk-sta******cdef"), "Check OPENAI_API_KEY"),
        (failure(404, "The model does not exist", code="model_not_found"), "Check the model's name"),
        (failure(429, "You exceeded your quota", code="insufficient_quota"), "credit"),
    ],
)
def test_what_no_retry_can_mend_is_refused_once(server, answer, advice):
    server.answer, door = answer, Door()
    for _ in range(2):
        with pytest.raises(InputError, match=advice) as refused:
            chat(door)
    assert len(server.requests) == 1
    assert "sk-" not in str(refused.value)


def test_a_key_revoked_midway_fails_only_that_call(server):
    server.answer, door = ["Hello.", failure(401)], Door()
    chat(door)
    with pytest.raises(CallFailed, match="401"):
        chat(door)


def test_a_bad_request_is_not_repeated(server):
    server.answer = failure(400, "The context is too long")
    with pytest.raises(CallFailed, match="context is too long"):
        chat(Door())
    assert len(server.requests) == 1


@pytest.mark.parametrize("bad", [failure(503), Response(b"<html>Gateway</html>"), Response({"choices": []})])
def test_an_outage_or_rubbish_is_tried_again(server, bad):
    server.answer = [bad, "Hello."]
    assert chat(Door()).text == "Hello."


def test_a_request_that_hangs_is_given_up(server):
    server.answer = lambda _: time.sleep(1)
    with pytest.raises(CallFailed, match=r"no answer within 0\.1 seconds"):
        chat(door_with(timeout=0.1, retries=0))


def test_a_rate_limit_pauses_every_request(server):
    server.answer = [failure(429, retry_after=0.5), "Hello."]
    door = Door()

    async def one_then_others():
        async with door:
            first = asyncio.create_task(door.chat(MODEL, HELLO))
            while not server.requests:
                await asyncio.sleep(0.01)
            await asyncio.sleep(0.2)
            await asyncio.gather(first, *(door.chat(MODEL, HELLO) for _ in range(3)))

    run_sync(one_then_others())
    refused, *later = server.requests
    assert len(later) == 4
    assert min(request.time for request in later) >= refused.time + 0.5


def test_everyone_gets_through_a_tight_limit(server):
    room = threading.Semaphore(2)

    def two_at_once(_):
        if not room.acquire(blocking=False):
            return failure(429, retry_after=0.03)
        time.sleep(0.01)
        room.release()
        return "Hello."

    server.answer = two_at_once
    assert [reply.text for reply in chat_at_once(Door(), 32)] == ["Hello."] * 32


@pytest.mark.parametrize("wait", [3600, formatdate(time.time() + 3600, usegmt=True)], ids=["seconds", "date"])
def test_an_hours_wait_is_not_waited_for(server, wait):
    server.answer = failure(429, retry_after=wait)
    with pytest.raises(CallFailed, match=r"a wait of 3\d\d\d seconds"):
        chat(Door())


def test_requests_made_at_once_do_not_overshoot_the_budget(server):
    door = door_with(budget=0.055, price=A_CENT_A_CALL)
    outcomes = chat_at_once(door, 32)
    assert len(server.requests) == 6
    assert sum(isinstance(outcome, BudgetSpent) for outcome in outcomes) == 26
    assert door.cost == pytest.approx(0.06)


@pytest.mark.parametrize("tokens", [None, (0, 0)])
def test_uncounted_tokens_are_an_unknown_cost_and_end_a_budget(server, tokens):
    server.answer, door = completion("Hello.", tokens=tokens), door_with(budget=1, price=A_CENT_A_CALL)
    assert chat(door).usage.cost is None
    assert door.cost is None
    with pytest.raises(BudgetSpent, match="did not say how many tokens"):
        chat(door)


def test_reasoning_is_not_speech_but_is_sent_back(server):
    server.answer = calls(("look", "{broken"), text="<think>It cost us 12.</think> One moment.", reasoning_content="Hm")
    reply = chat(Door())
    assert reply.text == "One moment."
    assert reply.calls[0].arguments == "{broken"
    assert reply.message["reasoning_content"] == "Hm"
    assert reply.message["tool_calls"][0]["function"]["arguments"] == "{}"


def test_a_server_without_schemas_is_asked_without_one(server):
    refusal = failure(400, "response_format is not supported")
    server.answer = lambda request: refusal if "response_format" in request.body else "```json\n[1]\n```"
    assert chat(Door(), schema={"type": "array"}).typed(list[int]) == [1]


@pytest.mark.parametrize("inside_a_loop", [False, True])
def test_ctrl_c_cancels_and_lets_the_coroutine_tidy_up(inside_a_loop):
    tidied = []

    async def work():
        try:
            await asyncio.sleep(0.05)
            signal.raise_signal(signal.SIGINT)
            await asyncio.sleep(30)
        finally:
            await asyncio.sleep(0.05)
            tidied.append(True)

    async def cell():
        run_sync(work())

    kernel = asyncio.new_event_loop()
    before = signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
    with pytest.raises(KeyboardInterrupt):
        kernel.run_until_complete(cell()) if inside_a_loop else run_sync(work())
    signal.signal(signal.SIGINT, before)
    kernel.close()
    assert tidied
