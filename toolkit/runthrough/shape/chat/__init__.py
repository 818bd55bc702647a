"""The chat over typed edits. A model only fills in small forms: code checks them, and decides what is done."""

from runthrough.shape.chat.chat import Chat
from runthrough.shape.chat.turn import Status, Turn

__all__ = ["Chat", "Status", "Turn"]
