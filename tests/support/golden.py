"""The made-up bike hire project, with a scenario that can be published."""

import json

from support import model_project

AGENTS = """
def careful(turn):
    if turn.text.startswith("Yes"):
        turn.tools["return_deposit"](hire_id="H1")
        return "It is on its way."
    turn.tools["get_hire"](hire_id="H1")
    return "Shall I return the 50?"

def hasty(turn):
    turn.tools["return_deposit"](hire_id="H1")
    return "Done."

def echo(turn):
    return json.dumps([str(turn.now), turn.tools["get_hire"](hire_id="H1"), turn.messages[0]["content"]])

import json
"""
REFERENCE = [
    {"get_hire": {"hire_id": "H1"}},
    {"say": "Shall I return the 50?"},
    {"return_deposit": {"hire_id": "H1"}},
    {"say": "It is on its way."},
]
SCENARIO = model_project.SCENARIO | {"reference": REFERENCE}
CAREFUL = "scripted:careful"


def hire_shop(folder, **keys):
    folder.mkdir(exist_ok=True)
    project = model_project.make_project(folder, **{"reference": REFERENCE} | keys)
    (folder / "agents.py").write_text(AGENTS, encoding="utf-8")
    return project


def write(project, name, value):
    (project.root / name).write_text(value if isinstance(value, str) else json.dumps(value), encoding="utf-8")


def write_scenarios(project, *changes):
    write(project, "scenarios.yaml", {"scenarios": [SCENARIO | change for change in changes]})


def publish(project, *ids):
    """Without validating, which the tests of validation cover."""
    from runthrough.author.moves import move

    for state in "validating", "awaiting_review", "published":
        move(project.spec, ids or ["deposit"], state, by="Ada", validate=lambda scenarios: [])


def states(project):
    return project.versions.select("version", "state").rows()


def files_of(root):
    return {
        file.relative_to(root).as_posix(): file.read_bytes()
        for file in root.rglob("*")
        if file.is_file() and file.suffix != ".lock"
    }
