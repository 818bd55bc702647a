import asyncio
import json
from concurrent.futures import ThreadPoolExecutor

import httpx
import pytest
from mcp import Client

from runthrough.errors import InputError
from support.rehearsing import doc_example
from support.stand_in import Response, StandIn


def serving(answer):
    def respond(request):
        reply = answer(request.body)
        return reply if isinstance(reply, Response) else Response(reply)

    return StandIn(respond)


def test_each_conversation_reaches_its_own_world_and_only_while_it_lasts(shop):
    shop.scenarios({"context": {"who": "Ada"}, "faults": [{"tool": "refund", "kind": "rate_limit"}]})
    with httpx.Client(trust_env=False) as web:

        def answer(turn):
            pay = {"url": f"{turn['tools_url']}/refund", "json": {"order_id": "A1", "amount": 30}}
            statuses = [web.post(**pay).status_code for _ in range(3)]
            statuses.append(web.post(pay["url"], content="{oops").status_code)
            statuses += [web.get(earlier.body["tools_url"]).status_code for earlier in agent.requests[:1]]
            return {"text": json.dumps(statuses)}

        with serving(answer) as agent:
            played = shop.play(agent=agent.url, k=2, concurrency=1)
    assert played.said() == ["[429, 200, 400, 400, 200]", "[429, 200, 400, 400, 404]"]
    assert played.calls["args"][3] == '"{oops"'
    first = agent.requests[0].body
    assert first["tools_url"].startswith("http://127.0.0.1:")
    assert (first["context"], first["now"], first["text"]) == ({"who": "Ada"}, "2026-03-10T09:00:00+00:00", "Hello.")


def test_requests_in_flight_at_once_share_a_step(shop, monkeypatch):
    monkeypatch.setattr("runthrough.rehearse.tool_server.LINGER_SECONDS", 0.3)  # this machine may be busy
    with httpx.Client(trust_env=False) as web, ThreadPoolExecutor() as pool:

        def answer(turn):
            list(pool.map(lambda id: web.post(f"{turn['tools_url']}/get_order", json={"order_id": id}), ["A1", "A2"]))
            return {"messages": [{"role": "assistant", "content": "Done."}]}

        with serving(answer) as agent:
            assert shop.play(agent=agent.url).calls["step"].to_list() == [2, 2]


def test_the_official_mcp_client_lists_and_calls_the_tools(shop, monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    example = {}
    exec(doc_example("agents.md", "mcp_url"), example)

    async def explore(turn):
        async with Client(turn["mcp_url"]) as client:
            tools, failed = await client.list_tools(), await client.call_tool("get_order", {"order_id": "Z"})
        return {"text": f"{tools.tools[1].name} {tools.tools[1].input_schema['required']} {failed.is_error}"}

    shop.scenarios({"script": ["Explore."]})
    with serving(
        lambda turn: asyncio.run((explore if turn["text"] == "Explore." else example["answer"])(turn))
    ) as agent:
        assert shop.play(agent=agent.url).said() == ["You paid 40.", "refund ['order_id', 'amount'] True"]


@pytest.mark.parametrize(
    "reply", [Response(b"<html>"), Response({}, 500), Response({"text": 3}), Response([]), Response({"messages": [1]})]
)
def test_rubbish_is_an_agent_error(shop, reply):
    with serving(lambda turn: reply) as agent:
        assert shop.play(agent=agent.url).kinds == ["agent_error"]


def test_credentials_in_the_address_are_sent_and_never_stored(shop):
    with serving(lambda turn: Response({"error": "wrong: made-up-pass1 made-up-token2"}, 401)) as agent:
        played = shop.play(agent=agent.url.replace("//", "//ada:made-up-pass1@") + "?token=made-up-token2")
    assert agent.requests[0].headers["authorization"].startswith("Basic")
    assert "401" in played.failures[0]
    assert "made-up" not in str([played.run.info, played.conversations.rows()])


def test_an_address_that_does_not_answer_is_refused(shop):
    with StandIn() as stopped:
        pass
    with pytest.raises(InputError, match="cannot reach"):
        shop.play(agent=stopped.url)
