"""Chats in the layout of the Action-Based Conversations Dataset: [speaker, text] turns, with actions named apart."""

from collections.abc import Iterator

from runthrough.traces.formats.base import Format
from runthrough.traces.json_values import Json, as_list, as_text, without
from runthrough.traces.trace import Item, Piece, Trace


class Abcd(Format):
    names = ("chat_log",)
    looks_for = "ABCD chats (original and delexed)"

    def recognises(self, record: Json) -> bool:
        return "delexed" in record and "original" in record

    def read(self, record: Json) -> Iterator[Piece]:
        items: list[Item] = []
        for (speaker, text), labelled in zip(as_list(record["original"]), as_list(record["delexed"]), strict=True):
            if speaker == "action":
                _, _, tool, values, *_ = labelled["targets"]
                items += [Item("tool_call", {"values": values}, tool=tool), Item("result", text, tool=tool)]
            else:
                items += self.messages.read([[speaker, text]])
        yield Trace(items, as_text(record.get("convo_id")), without(record, ("convo_id", "original", "delexed")))
