"""An agent at an HTTP address."""

import os
import socket
from typing import Any, Self
from urllib.parse import urlsplit

import aiohttp
import msgspec

from runthrough.errors import InputError
from runthrough.rehearse.addresses import public_address
from runthrough.rehearse.conversation import Conversation
from runthrough.rehearse.failures import CutOff
from runthrough.rehearse.replies import record_reply
from runthrough.rehearse.tool_server import ToolServer
from runthrough.rehearse.values import from_json, to_json
from runthrough.spec.hashes import digest
from runthrough.spec.rehearsal_settings import RehearsalSettings

MAX_REPLY_MB = 20
_SECONDS_TO_CONNECT = 10


class HttpAgent:
    """Posts each turn to the address, and serves the conversation's tools meanwhile. Use it inside `async with`."""

    def __init__(self, address: str, settings: RehearsalSettings) -> None:
        self._address, self._shown = address, public_address(address)
        self.hash = digest(self._shown)
        self._headers = {"Content-Type": "application/json"}
        if variable := settings.agent_token_env:
            if not (token := os.environ.get(variable, "").strip()):
                raise InputError("the variable that rehearsal.agent_token_env names is not set. Set it.")
            self._headers["Authorization"] = f"Bearer {token}"
        self._check_reachable()
        self._server = ToolServer(settings)

    async def __aenter__(self) -> Self:
        await self._server.start()
        # With no cookie jar, one conversation's session cannot carry over into another.
        self._session = aiohttp.ClientSession(
            connector=aiohttp.TCPConnector(limit=0, force_close=True),
            cookie_jar=aiohttp.DummyCookieJar(),
            timeout=aiohttp.ClientTimeout(total=None),
        )
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._session.close()
        await self._server.stop()

    async def reply(self, conversation: Conversation) -> None:
        turn = {
            "conversation_id": conversation.id,
            "text": conversation.line.text,
            "messages": conversation.messages(),
            "context": conversation.scenario.context,
            "now": conversation.now.isoformat(),
            **self._server.addresses(conversation),
        }
        match answer := await self._post(turn):
            case {"messages": [_, *_] as messages}:
                last = messages[-1] if isinstance(messages[-1], dict) else {}
                if (text := answer.get("text")) and not (last.get("role") == "assistant" and last.get("content")):
                    messages.append({"role": "assistant", "content": text})
                record_reply(conversation, messages)
            case {"text": str() | None as text}:
                record_reply(conversation, text)
            case _:
                wanted = 'It should answer {"text": …} or {"messages": […]}.'
                raise CutOff("agent_error", f"The agent answered {repr(answer)[:200]}. {wanted}")

    async def _post(self, turn: dict[str, Any]) -> Any:
        body = bytearray()
        try:
            # A redirect would send the conversation somewhere that the user did not name.
            request = self._session.post(
                self._address, data=to_json(turn), headers=self._headers, allow_redirects=False
            )
            async with request as response:
                async for chunk in response.content.iter_any():
                    body += chunk
                    if len(body) > MAX_REPLY_MB * 2**20:
                        raise CutOff("agent_error", f"The agent's answer is over the limit of {MAX_REPLY_MB} MB.")
        except (aiohttp.ClientError, ValueError) as error:
            raise CutOff("agent_error", f"No answer from {self._shown}: {type(error).__name__}.") from None
        if not 200 <= response.status < 300:
            raise CutOff("agent_error", f"The agent answered {response.status}: {body[:500].decode(errors='replace')}")
        try:
            return from_json(body)
        except msgspec.DecodeError, ValueError, RecursionError:
            return body[:500].decode(errors="replace")

    def _check_reachable(self) -> None:
        parts = urlsplit(self._address)
        port = parts.port or (443 if parts.scheme == "https" else 80)
        try:
            socket.create_connection((parts.hostname, port), _SECONDS_TO_CONNECT).close()
        except (OSError, UnicodeError) as error:
            raise InputError(f"cannot reach {self._shown}: {error}. Start the agent, or check its address.") from None
