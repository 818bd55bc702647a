"""From the names that users type to the agent and the caller of a run."""

from runthrough.errors import InputError, did_you_mean
from runthrough.llm.door import Door
from runthrough.llm.names import model_name
from runthrough.rehearse.addresses import is_address, public_address
from runthrough.rehearse.code_agent import CodeAgent
from runthrough.rehearse.files import Files
from runthrough.rehearse.model_agent import ModelAgent
from runthrough.rehearse.model_caller import ModelCaller
from runthrough.rehearse.parties import Agent, Caller
from runthrough.rehearse.reference import Reference
from runthrough.rehearse.simple_parties import NoopAgent, ScriptedCaller
from runthrough.spec.folder import Spec
from runthrough.spec.hashes import digest
from runthrough.spec.scenarios import Scenario
lazy from runthrough.rehearse.http_agent import HttpAgent

KINDS = (
    "An agent is noop, scripted:NAME, python:module:function, an http(s) address, or a model such as openai/gpt-4.1."
)


def is_model(agent: str) -> bool:
    return not (agent in ("noop", "reference") or agent.startswith(("scripted:", "python:")) or is_address(agent))


def agent_name(typed: str) -> str:
    """The one spelling under which an agent is stored and shown. It holds no credential."""
    typed = typed.strip()
    return public_address(typed) if is_address(typed) else model_name(typed) if is_model(typed) else typed


def agent_hash(agent: Agent, version: str | None) -> str:
    return digest(agent.hash, version)


def current_agent_hash(spec: Spec, agent: str, version: str | None = None) -> str | None:
    """Today's hash of a code agent, as a run's `hashes` has it. None for any other kind."""
    address = _code_address(spec, agent)
    return agent_hash(CodeAgent(spec, address), version) if address else None


def make_agent(
    spec: Spec,
    typed: str,
    scenarios: list[Scenario],
    door: Door,
    *,
    without_policy: bool,
    without_rule: str | None = None,
) -> Agent:
    if (without_policy or without_rule is not None) and not is_model(typed):
        option, what = ("--without-policy", "the procedure") if without_policy else ("--without-rule", "the rule")
        raise InputError(
            f"{option} takes {what} out of a model's prompt, and {agent_name(typed)} is not a model: "
            f"its prompt is its own. Make a version of it that lacks {what}, and run that with --careless."
        )
    if typed in ("noop", "reference"):
        return NoopAgent() if typed == "noop" else Reference(Files(spec, scenarios))
    if address := _code_address(spec, typed):
        return CodeAgent(spec, address)
    if is_address(typed):
        return HttpAgent(typed, spec.config.rehearsal)
    try:
        door.preflight(typed)
    except InputError as error:
        provider = model_name(typed).partition("/")[0]
        meant = did_you_mean(provider, ("noop", "scripted", "python"))
        if "Did you mean" in meant or "/" not in model_name(typed):
            raise InputError(f"{error}\n{KINDS}{meant if 'Did you mean' in meant else ''}") from None
        raise
    return ModelAgent(spec, door, model_name(typed), without_policy=without_policy, without_rule=without_rule)


def make_caller(spec: Spec, model: str | None, scenarios: list[Scenario], door: Door) -> Caller:
    files = Files(spec, scenarios)
    door.preflight(model)
    return ModelCaller(door, model, files) if model else ScriptedCaller(files)


def _code_address(spec: Spec, agent: str) -> str | None:
    kind, _, address = agent.partition(":")
    if kind == "python":
        if ":" not in address:
            raise InputError(f'"{agent}" should be written python:module:function.')
        return address
    if kind != "scripted":
        return None
    if not (spec.root / "agents.py").is_file():
        raise InputError(f"{agent} is a function in agents.py, and the project has no such file.")
    return f"agents:{address}"
