"""The chat's answers, in a terminal and as HTML."""

import sys

import polars as pl

from runthrough.present.changes import StatusPage
from runthrough.present.page import Page
from runthrough.present.terminal import print_frame, say
from runthrough.progress import notice
from runthrough.shape.chat import Chat, Status, Turn
lazy from runthrough.present.display import render


class Answer:
    """What came of one message. `question` awaits an answer, and `problem` is why the request was not met."""

    def __init__(self, turn: Turn) -> None:
        self.parts, self.question, self.problem = [*turn.parts, *last_words(turn)], turn.question, turn.problem

    def _repr_html_(self) -> str:
        return "".join(map(as_html, self.parts))

    def __repr__(self) -> str:
        with pl.Config(fmt_str_lengths=300, tbl_rows=50, tbl_cols=-1, tbl_width_chars=200):
            return "\n\n".join(str(_paged(part)) for part in self.parts)


def last_words(turn: Turn) -> list[str]:
    return list(filter(None, [turn.problem and f"Not done: {turn.problem}", turn.question]))


def _paged(part: object) -> object:
    return StatusPage(part.rows, done=part.done) if isinstance(part, Status) else part


def as_html(part: object) -> str:
    part = _paged(part)
    if isinstance(part, str | pl.DataFrame) or not hasattr(part, "_repr_html_"):
        shown = part if isinstance(part, pl.DataFrame) else str(part)
        laid_out = shown if isinstance(shown, str) and "\n" in shown else None
        return render("change", parts=[shown], diff=laid_out)._repr_html_()
    return str(part._repr_html_())


def print_part(part: object) -> None:
    if isinstance(part := _paged(part), Page):
        part.print()
    elif isinstance(part, pl.DataFrame):
        print_frame(part)
    else:
        say(str(part))
    print(flush=True)


def one_request(chat: Chat, text: str) -> Turn:
    """At a terminal its questions are put to the user. With none they stay open, and nothing is done on them."""
    turn = chat.say(text, print_part)
    while turn.question and not turn.problem and sys.stdin.isatty():
        say(turn.question)
        if not (reply := _read()):
            return turn
        turn = chat.say(reply, print_part)
    if turn.question and not turn.problem:
        say(turn.question)
        notice('That waits for your answer. Give it as the next request: runthrough shape "ANSWER"')
    return turn


def converse(chat: Chat) -> None:
    """Until "done", or the end of the input."""
    say('Say what to change, or ask. "help" gives examples, Ctrl-C pauses a run, and "done" ends.\n')
    while True:
        text = _read()
        if text == "":
            continue
        turn = chat.say(text or "done", print_part)
        for line in last_words(turn):
            print_part(line)
        if turn.ended or text is None:
            return


def _read() -> str | None:
    try:
        return input("> " if sys.stdin.isatty() else "").strip()
    except EOFError, KeyboardInterrupt:
        print()
        return None
