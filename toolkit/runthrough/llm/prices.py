"""Prices: the project's own, else litellm's list."""

import re
from functools import cache
from importlib.metadata import distribution
from pathlib import Path
from typing import Any

import msgspec

from runthrough.spec.model_settings import Price

_TIER = re.compile(r"input_cost_per_token(_above_(\d+)k_tokens)")


def listing(name: str) -> dict[str, Any]:
    """litellm's entry for an OpenAI model, or an empty one. Reading its file spares 3 seconds of importing it."""
    entry: dict[str, Any] = msgspec.json.decode(_listings().get(name, b"{}"))
    return entry if entry.get("litellm_provider") == "openai" else {}


@cache
def _listings() -> dict[str, msgspec.Raw]:
    file = distribution("litellm").locate_file("litellm/model_prices_and_context_window_backup.json")
    return msgspec.json.decode(Path(str(file)).read_bytes(), type=dict[str, msgspec.Raw])


def listed_prices(entry: dict[str, Any]) -> dict[int, Price]:
    """An entry's prices, by the number of input tokens above which each applies."""
    tiers = {0: ""} | {int(match[2]) * 1000: match[1] for match in map(_TIER.fullmatch, entry) if match}
    keys = {"input": "input_cost_per_token", "output": "output_cost_per_token"}
    if any(entry.get(key) is None for key in keys.values()):
        return {}
    keys["cached_input"] = "cache_read_input_token_cost"
    return {
        start: Price(**{name: entry.get(key + tier, entry[key]) * 1e6 for name, key in keys.items() if key in entry})
        for start, tier in tiers.items()
    }


def cost_at(prices: dict[int, Price], tokens: dict[str, Any]) -> float:
    """The cost of an OpenAI-style `usage` that has both its counts."""
    read, written = tokens["prompt_tokens"], tokens["completion_tokens"]
    price = prices[max(start for start in prices if start < read)]
    cached = min(read, (tokens.get("prompt_tokens_details") or {}).get("cached_tokens") or 0)
    cached_price = price.input if price.cached_input is None else price.cached_input
    return float((read - cached) * price.input + cached * cached_price + written * price.output) / 1e6
