"""The lean route, for endpoints that speak OpenAI's protocol."""

import os
import ssl
from typing import Any
from urllib.parse import urlsplit
from urllib.request import getproxies, proxy_bypass

import aiohttp
import certifi
import msgspec

from runthrough.llm.errors import AttemptFailed, ModelRefused
from runthrough.llm.keys import redact
from runthrough.llm.pace import retry_after
from runthrough.llm.prices import cost_at, listed_prices, listing
from runthrough.spec.model_settings import ModelSettings

MAX_REPLY_MB = 32


def speaks_chat(name: str, settings: ModelSettings) -> bool:
    """False where the model may need OpenAI's Responses protocol, to which litellm translates.

    On OpenAI's own servers, the later reasoning models take tools in no other way.
    """
    entry = listing(name)
    if name.startswith("responses/") or entry.get("mode") == "responses":
        return False
    return not (entry.get("supports_reasoning") and "api.openai.com" in _base(settings))


def _base(settings: ModelSettings) -> str:
    base = settings.api_base or os.getenv("OPENAI_BASE_URL") or os.getenv("OPENAI_API_BASE")
    return (base or "https://api.openai.com/v1").strip().rstrip("/")


class DirectRoute:
    """Reads the same variables as litellm does, once."""

    def __init__(self, model: str, settings: ModelSettings) -> None:
        self._name = model.removeprefix("openai/")
        self._settings = settings
        self._prices = listed_prices(listing(self._name))
        self.priced = bool(self._prices)
        self.key_name = settings.api_key_env or "OPENAI_API_KEY"
        key = os.environ.get(self.key_name, "").strip()
        if not key and not settings.api_base:
            raise ModelRefused(
                f"{model} needs a key, and {self.key_name} is not set. Set it; for a server with no keys, to any text."
            )
        if not (key.isascii() and key.isprintable()):
            raise ModelRefused(f"{self.key_name} has characters that no key has. Copy the key again.")
        self._url = f"{_base(settings)}/chat/completions"
        self._proxy = _proxy_for(self._url, model)
        headers = {
            "Content-Type": "application/json",
            "Authorization": key and f"Bearer {key}",
            "OpenAI-Organization": os.getenv("OPENAI_ORGANIZATION") or os.getenv("OPENAI_ORG_ID"),
            "OpenAI-Project": os.getenv("OPENAI_PROJECT_ID"),
        }
        self._headers = {name: value for name, value in headers.items() if value}
        self._session: aiohttp.ClientSession | None = None

    async def send(self, request: dict[str, Any]) -> Any:
        body = msgspec.json.encode({"model": self._name, **request})
        try:
            async with self._open().post(self._url, data=body, proxy=self._proxy, allow_redirects=False) as response:
                answer = bytearray()
                async for chunk in response.content.iter_any():
                    answer += chunk
                    if len(answer) > MAX_REPLY_MB * 2**20:
                        raise AttemptFailed(f"the answer is over the limit of {MAX_REPLY_MB} MB", 413)
        except aiohttp.ClientError as error:
            raise AttemptFailed(f"no answer from {self._url}: {error}") from None
        if response.status != 200:
            raise AttemptFailed(_complaint(answer), response.status, retry_after(response.headers))
        try:
            return msgspec.json.decode(answer)
        except ValueError, RecursionError:
            raise AttemptFailed(f"the answer from {self._url} is not JSON: {_complaint(answer)}") from None

    def cost(self, completion: Any) -> float | None:
        return cost_at(self._prices, completion["usage"]) if self._prices else None

    async def close(self) -> None:
        if session := self._session:
            self._session = None
            await session.close()

    def _open(self) -> aiohttp.ClientSession:
        if self._session is None:
            trusted: ssl.SSLContext | bool = True
            if self._url.startswith("https"):
                trusted = ssl.create_default_context(cafile=os.getenv("SSL_CERT_FILE") or certifi.where())
            self._session = aiohttp.ClientSession(
                headers=self._headers,
                connector=aiohttp.TCPConnector(limit=0, ssl=trusted),
                cookie_jar=aiohttp.DummyCookieJar(),
                timeout=aiohttp.ClientTimeout(sock_connect=30),  # the door times the whole request
            )
        return self._session


def _proxy_for(url: str, model: str) -> str | None:
    """Looked up once: aiohttp's own `trust_env` would do so in a thread for each request."""
    try:
        address = urlsplit(url)
        usable = address.scheme in ("http", "https") and address.hostname and address.port != 0
    except ValueError:
        usable = False
    if not usable:
        base = redact(url.removesuffix("/chat/completions"))
        raise ModelRefused(f'{model}: "{base}" is not an address. Write it like http://localhost:8080/v1.')
    proxies = getproxies()
    proxy = proxies.get(address.scheme) or proxies.get("all")
    if not proxy or proxy_bypass(address.netloc):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _complaint(answer: bytearray) -> str:
    try:
        error = msgspec.json.decode(answer)["error"]
        return f"{error['message']} ({error['code']})" if isinstance(error.get("code"), str) else str(error["message"])
    except ValueError, LookupError, TypeError, AttributeError, RecursionError:
        return answer[:2000].decode(errors="replace")
