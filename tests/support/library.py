"""Made-up production traces for the starter project, and a look at its files."""

import json


def conversation(number, *, args=None, result=None, **more):
    """Odd numbers renew a loan that has been renewed twice, which breaks `two-renewals`."""
    loan = {"loan_id": f"L{number}"}
    shown = result or json.dumps(loan | {"renewals": 2 * (number % 2)})
    messages = [{"role": "user", "content": f"Please renew L{number}."}]
    for tool, answer in ("get_loan", shown), ("renew", "{}"):
        call = {"id": tool, "function": {"name": tool, "arguments": args or json.dumps(loan)}}
        messages += [{"role": "assistant", "tool_calls": [call]}]
        messages += [{"role": "tool", "tool_call_id": tool, "content": answer}]
    return {"id": f"call-{number}", "messages": [*messages, {"role": "assistant", "content": "Done."}], **more}


def write_traces(file, numbers):
    file.write_text("".join(f"{json.dumps(conversation(number))}\n" for number in numbers), "utf-8")
    return file


def written(root):
    """The bytes of each file that is not the product's output."""
    names = (file.relative_to(root) for file in root.rglob("*") if file.is_file())
    return {
        name: (root / name).read_bytes() for name in names if not {"data", "reports", "__pycache__"} & {*name.parts}
    }
