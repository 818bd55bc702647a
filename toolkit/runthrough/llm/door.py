"""The one way to call a model: pacing, retries, the budget and usage, whatever the provider."""

import asyncio
import os
import random
import re
import time
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, Self

from runthrough.errors import InputError
from runthrough.llm.errors import AttemptFailed, CallFailed, ModelRefused
from runthrough.llm.keys import redact
from runthrough.llm.limits import Limits, OwnLimits, Ticket
from runthrough.llm.names import model_name
from runthrough.llm.prices import cost_at
from runthrough.llm.reply import Message, Reply, read_reply
from runthrough.spec.model_settings import ModelSettings
lazy from runthrough.llm.direct import DirectRoute, speaks_chat
lazy from runthrough.llm.through_litellm import LitellmRoute

LONGEST_WAIT = 120
"""Seconds. A provider that asks for longer is out for this run."""

# Gemini answers a wrong key with 400; OpenAI and Bedrock do so for a malformed model name.
_WRONG_KEY = re.compile(r"API key not valid|API_KEY_INVALID|invalid_api_key", re.IGNORECASE)
_WRONG_NAME = re.compile(r"model_not_found|invalid model|model identifier is invalid|not a valid model", re.IGNORECASE)
_NO_CREDIT = re.compile(r"insufficient_quota|credit.balance|spend_limit_reached", re.IGNORECASE)
_NO_SCHEMAS = re.compile(r"response_format|json_schema|structured output", re.IGNORECASE)


class Route(Protocol):
    """A way to reach one model. Making one checks what can be checked without a request."""

    priced: bool
    key_name: str

    async def send(self, request: dict[str, Any]) -> Any: ...
    def cost(self, completion: Any) -> float | None: ...
    async def close(self) -> None: ...


@dataclass
class _Lane:
    model: str
    settings: ModelSettings
    route: Route
    has_answered: bool = False
    takes_schemas: bool = True
    refusal: str | None = None


class Door:
    """Calls models for one run. Use it inside `async with`, on one event loop at a time. No reply is ever cached."""

    def __init__(
        self,
        models: Mapping[str, ModelSettings] | None = None,
        budget: float | None = None,
        *,
        limits: Limits | None = None,
    ) -> None:
        """`limits` that are shared with other processes take the place of a `budget` of its own."""
        self._settings = {model_name(name): settings for name, settings in (models or {}).items()}
        self._limits = limits or OwnLimits(budget)
        self._lanes: dict[str, _Lane] = {}

    async def __aenter__(self) -> Self:
        return self

    async def __aexit__(self, *_: object) -> None:
        for lane in self._lanes.values():
            await lane.route.close()

    @property
    def cost(self) -> float | None:
        """US dollars so far; None once any call's cost is unknown."""
        return self._limits.cost

    def settings(self, model: str) -> ModelSettings:
        return self._settings.get(model_name(model)) or ModelSettings()

    def preflight(self, *models: str | None) -> None:
        """Refuse a missing key, an unknown provider, or a budget that cannot be kept. Sends nothing."""
        for model in filter(None, models):
            self._lane(model)

    async def chat(
        self,
        model: str,
        messages: Sequence[Message],
        *,
        tools: Sequence[Message] = (),
        schema: Mapping[str, Any] | None = None,
    ) -> Reply:
        """One reply to OpenAI-style messages and tools. `schema` is the JSON schema that it should follow.

        Raises CallFailed for this call alone, and ModelRefused if the model has never answered and never will.
        """
        lane = self._lane(model)
        request: dict[str, Any] = {**lane.settings.params, "messages": messages}
        if tools:
            request["tools"] = tools
        else:  # providers refuse these with no tools, and one model may be agent, caller and judge
            request.pop("tool_choice", None)
            request.pop("parallel_tool_calls", None)
        if schema and lane.takes_schemas:
            wanted = {"name": "reply", "strict": True, "schema": schema}
            request["response_format"] = {"type": "json_schema", "json_schema": wanted}
        attempts = 0
        while True:
            try:
                async with self._limits.ticket(lane.model) as ticket:
                    return await _attempt(lane, request, ticket)
            except AttemptFailed as failure:
                if failure.status in (400, 422) and "response_format" in request and _NO_SCHEMAS.search(str(failure)):
                    lane.takes_schemas = False  # the prompt describes the form too, and the reply is checked anyway
                    del request["response_format"]
                    continue
                attempts += 1
                wait = _wait_or_give_up(lane, failure, attempts, ticket)
            await asyncio.sleep(wait)

    def _lane(self, typed: str) -> _Lane:
        if typed not in self._lanes:
            model = model_name(typed)
            self._lanes[typed] = self._lanes.get(model) or self._new_lane(model)
            self._lanes[model] = self._lanes[typed]
        return self._lanes[typed]

    def _new_lane(self, model: str) -> _Lane:
        settings = self.settings(model)
        if settings.api_key_env and not os.environ.get(settings.api_key_env):
            raise ModelRefused(f"{model}: the variable that api_key_env names in runthrough.yaml is not set. Set it.")
        route = _route(model, settings)
        if self._limits.budget is not None and not (settings.price or route.priced):
            raise InputError(
                f"{model} has no known price, so a budget cannot be kept. Give its price in runthrough.yaml, "
                f"in US dollars for a million tokens:\n  models:\n    {model}: {{price: {{input: 2, output: 8}}}}"
            )
        return _Lane(model, settings, route)


def _route(model: str, settings: ModelSettings) -> Route:
    provider, _, name = model.partition("/")
    if not name and (provider == "openai" or not provider or model.endswith("/")):
        raise ModelRefused(f'"{model}" names no model. Write PROVIDER/MODEL, such as openai/gpt-4.1.')
    if provider == "openai" and speaks_chat(name, settings):
        return DirectRoute(model, settings)
    return LitellmRoute(model, settings)


async def _attempt(lane: _Lane, request: dict[str, Any], ticket: Ticket) -> Reply:
    try:
        reply = await _send(lane, request)
    except AttemptFailed as failure:
        if (failure.status == 429 or failure.retry_after is not None) and _may_pass(failure, lane):
            ticket.end, ticket.retry_after = "limited", failure.retry_after
        raise
    ticket.end, ticket.cost = "answered", reply.usage.cost
    return reply


async def _send(lane: _Lane, request: dict[str, Any]) -> Reply:
    if lane.refusal:
        raise ModelRefused(lane.refusal)
    started = time.perf_counter()
    try:
        async with asyncio.timeout(lane.settings.timeout):
            completion = await lane.route.send(request)
    except TimeoutError:
        raise AttemptFailed(f"no answer within {lane.settings.timeout:g} seconds") from None
    reply = read_reply(completion)
    reply.usage.seconds = time.perf_counter() - started
    if reply.usage.input_tokens is not None and reply.usage.output_tokens is not None:
        price = lane.settings.price
        reply.usage.cost = cost_at({0: price}, completion["usage"]) if price else lane.route.cost(completion)
    lane.has_answered = True
    return reply


def _may_pass(failure: AttemptFailed, lane: _Lane) -> bool:
    """Whether another attempt could go better, soon enough."""
    status = failure.status
    if _advice(status, str(failure), lane.route.key_name) or (failure.retry_after or 0) > LONGEST_WAIT:
        return False
    return status is None or status >= 500 or status in (408, 409, 429)


def _wait_or_give_up(lane: _Lane, failure: AttemptFailed, attempts: int, ticket: Ticket) -> float:
    """The seconds before the next attempt."""
    status, retries = failure.status, lane.settings.retries
    said = " ".join(redact(str(failure), also=[lane.route.key_name]).split())[:500].rstrip(".")
    problem = f"{lane.model} answered {status}: {said}" if status else f"{lane.model}: {said}"
    if advice := _advice(status, str(failure), lane.route.key_name):
        if lane.has_answered:
            raise CallFailed(problem)
        lane.refusal = f"{problem}. {advice}"
        raise ModelRefused(lane.refusal)
    if (failure.retry_after or 0) > LONGEST_WAIT:
        raise CallFailed(f"{problem} (it asks for a wait of {failure.retry_after:.0f} seconds)")
    if not _may_pass(failure, lane):
        raise CallFailed(problem)
    if ticket.end == "limited":
        # While other requests get through, the limit is only tight, and this one's turn will come.
        wait, hopeless = 0.0, ticket.pauses > retries or attempts > 4 * retries
    else:
        wait, hopeless = min(2 ** (attempts - 2), 30) * random.uniform(0.75, 1), attempts > retries
    if hopeless:
        raise CallFailed(f"{problem} (tried {attempts} times)" if attempts > 1 else problem)
    return wait


def _advice(status: int | None, complaint: str, key_name: str) -> str | None:
    """What to do about a failure that no retry can mend."""
    if status is None or status >= 500:
        return None
    if status == 402 or _NO_CREDIT.search(complaint):
        return "Check the account's credit."
    if status == 404 or _WRONG_NAME.search(complaint):
        return "Check the model's name and address."
    if status in (401, 403) or _WRONG_KEY.search(complaint):
        return f"Check {key_name}, and that it may use this model."
    return None
