"""An agent's address, and the credentials in it."""

import re
from urllib.parse import parse_qsl, unquote, urlsplit, urlunsplit

from runthrough.errors import InputError

_SECRET_PARAMETER = re.compile("key|token|secret|pass|auth|sig|code", re.IGNORECASE)


def is_address(agent: str) -> bool:
    return agent.lower().startswith(("http://", "https://"))


def public_address(address: str) -> str:
    """The address as it is stored and shown: its user, password and query values are hidden."""
    try:
        parts = urlsplit(address)
        if not parts.hostname or parts.port == 0:
            raise ValueError
    except ValueError:
        raise InputError("the agent's address is not valid. Write it as http://HOST:PORT/PATH.") from None
    user, _, host = parts.netloc.rpartition("@")
    query = "&".join(f"{pair.partition('=')[0]}=…" if "=" in pair else "…" for pair in parts.query.split("&") if pair)
    return urlunsplit((parts.scheme, f"…@{host}" if user else host, parts.path, query, ""))


def credentials(address: str) -> list[str]:
    """The parts of the address that may be secret, as an agent might echo them."""
    parts = urlsplit(address)
    secret = parts.password or parts.username or ""
    in_query = [value for name, value in parse_qsl(parts.query) if _SECRET_PARAMETER.search(name)]
    return [secret, unquote(secret), *in_query]
