"""A peer of `model_calls.py`: the same four turns as an inspect-ai task, logged and scored."""

import sys

from inspect_ai import Task, eval
from inspect_ai.dataset import Sample
from inspect_ai.model import ChatMessageUser, get_model
from inspect_ai.scorer import includes
from inspect_ai.solver import solver, use_tools
from inspect_ai.tool import ToolDef

scratch, agent, caller, at_once, conversations = sys.argv[1:]
TURNS = 4
SETTINGS = {"responses_api": False}


async def about_order(order_id: str) -> str:
    return f'{{"order_id": "{order_id}", "paid": 40}}'


async def refund(order_id: str, amount: float) -> str:
    return f'{{"order_id": "{order_id}", "refunded": {amount}}}'


@solver
def talk():
    async def solve(state, generate):
        for _ in range(TURNS):
            state = await generate(state)
            said = await get_model(f"openai/{caller}", **SETTINGS).generate(state.output.completion)
            state.messages.append(ChatMessageUser(content=said.completion))
        return state

    return solve


order = {"order_id": "The order."}
tools = [ToolDef(about_order, name, "Act on an order.", order) for name in ("get_order", "send_receipt")]
tools.append(ToolDef(refund, "refund", "Refund an order.", order | {"amount": "How much."}))
samples = [Sample("Order A1 is broken.", target="refund") for _ in range(int(conversations))]
(log,) = eval(
    Task(samples, solver=[use_tools(tools), talk()], scorer=includes()),
    model=f"openai/{agent}",
    model_args=SETTINGS,
    max_connections=int(at_once),
    log_dir=scratch,
    display="none",
)
assert log.status == "success", log.error
