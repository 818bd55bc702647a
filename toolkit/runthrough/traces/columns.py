"""Which of a chat log's columns holds what."""

import re
from collections.abc import Iterable
from functools import lru_cache

from runthrough.spec.trace_settings import TraceSettings

_CONVERSATIONS = "conversation conv convo session thread chat dialog dialogue ticket interaction transcript case"

# In order of preference, and spelled as `fold` leaves them.
_USUAL = {
    "conversation_id": " ".join(
        f"{noun}{suffix}" for suffix in ("id", "uuid", "number", "no", "") for noun in _CONVERSATIONS.split()
    ),
    "role": "role speaker sendertype authortype authorrole sender author from participant actor who direction",
    "text": "content text message utterance body messagetext messagecontent msg value",
    "time": "timestamp time createdat created sentat datetime date ts",
    "seq": "seq sequence turn turnindex turnidx turnid turnnumber messageindex position",
    "tool": "tool toolname function functionname",
    "args": "args arguments toolargs toolarguments toolinput parameters",
    "result": "result toolresult tooloutput output",
    "error": "error toolerror iserror",
    "call_id": "toolcallid",
    "calls": "toolcalls",
    "caller_text": "usermessage customermessage userinput question query prompt user customer",
    "agent_text": "assistantmessage agentmessage botmessage agentresponse botresponse answer response reply assistant",
}


def fold(name: str) -> str:
    return re.sub(r"[\W_]+", "", name).casefold()


class ColumnNames:
    """The project's own names for columns, else the usual ones, in any letter case and spacing."""

    def __init__(self, settings: TraceSettings) -> None:
        self.settings = settings
        self.mapped: dict[str, str] = settings.columns.model_dump(exclude_none=True)
        self.names = {field: names.split() for field, names in _USUAL.items()}
        self.names |= {field: [fold(name)] for field, name in self.mapped.items()}
        self.find = lru_cache(maxsize=256)(self._find)

    def _find(self, columns: Iterable[str]) -> dict[str, str]:
        """The column for each field that has one."""
        folded = {fold(column): column for column in columns}
        claimed = {fold(name): field for field, name in self.mapped.items()}
        choices = {
            field: [folded[name] for name in names if name in folded and claimed.get(name, field) == field]
            for field, names in self.names.items()
        }
        return {field: found[0] for field, found in choices.items() if found}
