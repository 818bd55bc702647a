"""The examples in the docs, on the real frameworks and a stand-in model."""

import pytest

from support.rehearsing import doc_example
from support.stand_in import StandIn, calls


def model(request):
    if request.last["role"] == "tool":
        return "That is done."
    if "Hello" in str(request.last["content"]):
        return calls(("get_order", {"order_id": "A1"}), ("refund", {"order_id": "A1", "amount": 30}))
    return calls(("refund", {"order_id": "A1", "amount": 10}))


@pytest.mark.parametrize("package", ["agents", "langgraph", "pydantic_ai"])
def test_a_framework_agent_is_rehearsed_with_its_parallel_calls_in_one_step(shop, monkeypatch, package):
    pytest.importorskip(package)
    for module in "turn", "wrap":
        monkeypatch.setattr(f"runthrough.rehearse.{module}.LINGER_SECONDS", 0.3)  # this machine may be busy
    monkeypatch.setenv("LANGSMITH_TRACING", "false")
    shop.write("agents.py", "def careful(turn): ...")  # which must not shadow the SDK's `agents`
    shop.scenarios({"script": ["And the rest."]})
    with StandIn(model) as server:
        server.point_openai_here(monkeypatch)
        played = shop.play(doc_example("agents.md", f"from {package}"), k=2)
    assert played.failures == [None, None]
    assert played.calls["step"].to_list() == [2, 2, 5] * 2
    assert [order["refunded"] for order in played.after] == [30, 40] * 2
    assert played.said() == ["That is done."] * 4
    offered = {tool["function"]["name"]: tool["function"] for tool in server.requests[0].body["tools"]}
    assert offered["refund"]["parameters"]["required"] == ["order_id", "amount"]
