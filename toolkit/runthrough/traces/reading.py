"""Each record of an import, handed to its format's reader."""

from pathlib import Path

import polars as pl

from runthrough.errors import InputError
from runthrough.spec.config import Config
from runthrough.traces.events import EventBuilder
from runthrough.traces.imported import LeftOut
from runthrough.traces.json_values import as_text, first
from runthrough.traces.messages import MessageReader
from runthrough.traces.parts import PartWriter
from runthrough.traces.sources import File, file_records, frame_records
from runthrough.traces.times import Clock
from runthrough.traces.trace import Trace, Unreadable


class Reading:
    def __init__(self, config: Config, parts: PartWriter, scratch: Path) -> None:
        self.parts, self.builder = parts, EventBuilder(config.traces)
        self.messages = MessageReader(Clock(config), dict(config.traces.roles))
        self.formats = {"openai_chat"}
        self.left_out: list[LeftOut] = []
        self.left_out_count = 0

    def read(self, sources: list[File | pl.DataFrame]) -> None:
        for source in sources:
            records = file_records(source, int) if isinstance(source, File) else frame_records(source, "frame")
            for origin, record in records:
                try:
                    if isinstance(record, Unreadable):
                        raise record
                    record = record if isinstance(record, dict) else {"messages": record}
                    messages = first(record, ("messages", "traj", "history"))
                    rest = {key: value for key, value in record.items() if value is not messages and key != "id"}
                    trace = Trace(self.messages.read(messages or []), as_text(record.get("id")), rest)
                    if not (events := self.builder.build(trace)):
                        raise Unreadable("it holds no messages")
                    self.parts.add(trace, events, origin)
                except Unreadable as error:
                    self.left_out.append(LeftOut(origin.file, origin.line, str(error)))
                    self.left_out_count += 1
        if not self.parts.count:
            raise InputError("no conversation was found.")
        self.parts.flush()
