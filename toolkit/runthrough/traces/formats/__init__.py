"""One reader a format. Each is a subclass of `Format`, listed here in the order in which they are tried."""

from runthrough.traces.formats.abcd import Abcd
from runthrough.traces.formats.base import Format
from runthrough.traces.formats.chat_log import ChatLog
from runthrough.traces.formats.langfuse import Langfuse
from runthrough.traces.formats.langsmith import LangSmith
from runthrough.traces.formats.message_lists import MessageLists
from runthrough.traces.formats.model_calls import ModelCalls
from runthrough.traces.formats.otel import Otel

FORMATS: tuple[type[Format], ...] = (LangSmith, Langfuse, Otel, ModelCalls, Abcd, MessageLists, ChatLog)

__all__ = ["FORMATS", "Format"]
