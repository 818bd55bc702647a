"""Keeping keys out of what is recorded, even where an agent or a tool repeats one."""

import os

from runthrough.llm.keys import redact
from runthrough.rehearse.addresses import credentials, is_address
from runthrough.rehearse.played import Played
from runthrough.rehearse.values import to_json
from runthrough.spec.config import Config


class Secrets:
    """The keys in the environment, and the credentials in the agent's address."""

    def __init__(self, config: Config, agent: str) -> None:
        named = [config.rehearsal.agent_token_env, *(model.api_key_env for model in config.models.values())]
        keys = [value.strip() for name, value in os.environ.items() if name in named or redact(value) == "[key]"]
        own = [each for each in credentials(agent) if each] if is_address(agent) else []
        self._in_data = sorted({key for key in (*keys, *own) if _looks_like_a_key(key)}, key=len, reverse=True)
        self._in_json = [to_json(key)[1:-1] for key in self._in_data]
        self._in_failures = [*self._in_data, *own]

    def remove_from(self, played: Played) -> None:
        if played.failure:
            played.failure = redact(_without(played.failure, self._in_failures) or "")
        if not self._in_data:
            return
        for event in played.events:
            event.text, event.error = _without(event.text, self._in_data), _without(event.error, self._in_data)
            event.args, event.result = _without(event.args, self._in_json), _without(event.result, self._in_json)
        for change in played.changes:
            change.before, change.after = _without(change.before, self._in_json), _without(change.after, self._in_json)


def _looks_like_a_key(value: str) -> bool:
    """A setting such as SORT_KEY=order_id is no key, and replacing it would falsify the record."""
    varied = len(value) >= 20 or (len(value) >= 8 and any(each.isdigit() or each == "-" for each in value))
    return varied and any(map(str.isalpha, value))


def _without(text: str | None, keys: list[str]) -> str | None:
    for key in keys:
        text = text and text.replace(key, "[key]")
    return text
