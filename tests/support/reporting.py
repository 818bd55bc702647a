"""Text and traces for the tests of the reports."""

import json

AWKWARD = "<script>alert(1)</script><img src=x> **bold** [a](http://a.example) $x^2$ {{ 7*7 }} {% raw %} &amp; é"


def refund_trace(amount, *, said="A refund, please.", before=(), answered=True, **about):
    arguments = json.dumps({"order_id": "A2", "amount": amount})
    call = {"id": "1", "type": "function", "function": {"name": "refund", "arguments": arguments}}
    result = {"role": "tool", "tool_call_id": "1", "content": json.dumps({"first_name": "Marguerite", "n": "x" * 9000})}
    ending = [result, {"role": "assistant", "content": "Done, Marguerite."}] if answered else []
    messages = [*before, {"role": "user", "content": said}, {"role": "assistant", "tool_calls": [call]}, *ending]
    return {"messages": messages, **about}
