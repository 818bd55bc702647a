"""What a tool's name says about it. Traces carry no declarations, so the name is all there is to go on."""

import re
from functools import lru_cache

READS = (
    r"(^|_)(get|list|search|find|look_?up|fetch|read|retrieve|query|check|show|view|describe|verify|validate|"
    r"calculate|compute|think|quote|estimate|track|pull|status|details|info)(_|$)"
)
_WRITE_FIRST = r"^(update|set|change|modify|edit|create|add|remove|delete|cancel|send|log|book|pay|issue|submit)_"
HANDS_OVER = r"hand_?(over|off)|escalat|transfer_(to|call)|human|^transfer$"
KNOWLEDGE = r"knowledge|(^|_)(kb|faqs?|docs?|articles?)(_|$)|retriever"


def words_of(tool: str) -> str:
    """`getOrder` and `get-order` as `get_order`."""
    return re.sub(r"[\W_]+", "_", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", tool)).strip("_").lower()


@lru_cache(maxsize=2**14)
def is_named(tool: str, pattern: str) -> bool:
    return bool(re.search(pattern, words_of(tool)))


def only_reads(tool: str) -> bool:
    return is_named(tool, READS) and not is_named(tool, _WRITE_FIRST)
