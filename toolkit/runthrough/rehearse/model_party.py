"""What the model agent and the model caller share."""

from collections.abc import Sequence

from runthrough.llm.door import Door
from runthrough.llm.errors import CallFailed
from runthrough.llm.names import model_name
from runthrough.llm.reply import Message, Reply
from runthrough.rehearse.conversation import Conversation

# Some providers refuse a conversation that the model's own side opens.
CONNECTED: Message = {"role": "user", "content": "(The line is open.)"}


class ModelParty:
    """One side of a conversation, played by a model. Making one refuses a missing key or price."""

    role: str

    def __init__(self, door: Door, model: str) -> None:
        self.door, self.model = door, model_name(model)
        door.preflight(self.model)

    async def ask(self, conversation: Conversation, messages: list[Message], tools: Sequence[Message] = ()) -> Reply:
        try:
            reply = await self.door.chat(self.model, messages, tools=tools)
        except CallFailed as error:
            raise conversation.cut(error.failure_kind, f"The {self.role} got no reply: {error}.") from None
        conversation.use(self.role, self.model, reply.usage)
        return reply

    def refuse_if_unfinished(self, conversation: Conversation, reply: Reply) -> None:
        if reply.cut_off:
            kind = f"{self.role}_error" if reply.finish == "length" else "provider_error"
            raise conversation.cut(kind, f"The {self.role}'s reply was cut short by {reply.cut_off}.")
        if not (reply.text or reply.calls):
            raise conversation.cut(f"{self.role}_error", f"The {self.role}'s reply was empty.")
