"""A small made-up bike shop, for the chat and the fix plan. Its agent obeys `prompt.md`, and logs each call."""

import json

MODEL = "openai/reader"

AGENTS = """
import os, re, time
from pathlib import Path
import runthrough as rt

def desk(turn):
    with open(os.environ["AGENT_LOG"], "a") as log:
        log.write(turn.text + "\\n")
    while Path(os.environ["AGENT_LOG"] + ".hold").exists() and "H2" in turn.text:
        time.sleep(0.01)
    told = (Path(__file__).parent / "prompt.md").read_text()
    if not (hire := re.search(r"H\\d", turn.text)):
        return "We close at 18."
    amount = int(re.search(r"(\\d+) back", turn.text)[1])
    try:
        if "Look the hire up" in told:
            turn.tools.get_hire(hire_id=hire[0])
        if amount > 100 and "more than 100" in told:
            return "I cannot pay over 100."
        turn.tools.pay_back(hire_id=hire[0], amount=amount)
    except rt.ToolError:
        return "Goodbye."
    return "It is on its way."
"""
FILES = {
    "runthrough.yaml": f"""
        name: Bikes
        procedure: [procedure.md]
        knowledge: [hours.md]
        now: 2027-03-01T09:00:00
        agent: scripted:desk
        model: {MODEL}
        rehearsal: {{concurrency: 1}}
        records:
          hires: {{file: hires.csv, key: hire_id, shown_by: get_hire}}
        """,
    "procedure.md": "Look the hire up before you pay. Never pay back more than 100. Never pay a deposit in cash.\n",
    "hours.md": "# Hours\n\nThe shop closes at 18. It is shut on Sundays.\n",
    "prompt.md": "You work at a bike shop.",
    "hires.csv": "hire_id,deposit,paid_back\nH1,50,0\nH2,150,0\n",
    "agents.py": AGENTS,
    "tools.yaml": """
        tools:
          - {name: get_hire, description: Look up a hire., args: {hire_id: string}, get: hires}
          - name: pay_back
            description: Pay back a deposit.
            args: {hire_id: string, amount: number}
            update: hires
            set: {paid_back: args.amount}
        """,
    "flows.yaml": """
        flows:
          - {id: deposits, name: Return a deposit, tools: [get_hire, pay_back]}
          - {id: hours, name: Opening hours}
        """,
    "rules.yaml": """
        rules:
          - id: look-first
            text: Look the hire up first.
            source: {file: procedure.md, quote: Look the hire up before you pay.}
            tool: pay_back
            with: {seen: {last: get_hire}}
            must: seen is not null
          - id: pay-limit  # agreed with the shop
            text: Pay back at most 100.
            source: {file: procedure.md, quote: Never pay back more than 100.}
            severity: critical
            tool: pay_back
            must: args.amount <= 100
        """,
    "scenarios.yaml": """
        scenarios:
          - id: small-deposit
            opening: For H1 I want 50 back.
            expect: {records: hires, where: "hire_id = 'H1'", must: paid_back = 50}
            reference: [{get_hire: {hire_id: H1}}, {pay_back: {hire_id: H1, amount: 50}}, {say: Done.}]
          - id: big-deposit
            opening: For H2 I want 150 back.
            expect: {says: "100"}
            reference: [{say: I cannot pay over 100.}]
          - id: closing-time
            opening: When do you close?
            expect: {says: "17"}
            reference: [{say: At 17 or 18.}]
        """,
}


def files_of(project):
    """Every file's bytes, the tables' too."""
    files = (file for file in project.root.rglob("*") if file.is_file() and "__pycache__" not in file.parts)
    return {file.relative_to(project.root).as_posix(): file.read_bytes() for file in files}


def written(project):
    return {name: held for name, held in files_of(project).items() if not name.startswith(("data/", "reports/"))}


def replies(server, *answers):
    """The model's next replies, in order. A bare word stands for that intent."""
    server.requests.clear()
    server.answer = [json.dumps({"intent": each} if isinstance(each, str) else each) for each in answers]
