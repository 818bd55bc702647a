"""The chat in a notebook. It works in a thread, so that the notebook can still hear Pause."""

import asyncio
import ctypes
import queue
import threading
from contextlib import suppress
from html import escape

import ipywidgets as widgets  # type: ignore[import-untyped]

from runthrough.present.chat import as_html, last_words
from runthrough.shape.chat import Chat
from runthrough.shape.chat.words import plain


class ChatWidget:
    """A message that is sent while a run is under way pauses the run, and is taken next."""

    def __init__(self, chat: Chat) -> None:
        self.chat, self._messages, self._lock = chat, queue.Queue[str](), threading.Lock()
        self._working, self._interruptible = False, 0
        self.log = widgets.VBox()
        self.text = widgets.Text(
            placeholder='Say what to change, ask a question, or say "help"',
            layout={"flex": "1 1 auto", "width": "auto"},
        )
        self.yes, self.no, self.pause = (widgets.Button(description=d, disabled=True) for d in ("Yes", "No", "Pause"))
        self.box = widgets.VBox([self.log, widgets.HBox([self.text, self.yes, self.no, self.pause])])
        self.text.on_msg(self._entered)
        for button in self.yes, self.no, self.pause:
            button.on_click(lambda clicked: self.send(clicked.description.lower()))

    def _entered(self, _: object, content: dict[str, object], __: object) -> None:
        """Only Enter sends. A change of value would also come from clicking elsewhere, half-way through a sentence."""
        if content.get("event") == "submit" and (text := self.text.value.strip()):
            self.text.value = ""
            self.send(text)

    def send(self, text: str) -> None:
        """Take a message as if it had been typed. It returns at once: `wait` waits for the answer."""
        self._add(f'<p class="tex2jax_ignore mathjax_ignore"><b>&gt; {escape(text)}</b></p>')
        with self._lock:
            if self._interruptible:
                # What Ctrl-C is to the main thread. A rehearsal stops cleanly on it, and keeps what it played.
                thread, self._interruptible = ctypes.c_ulong(self._interruptible), 0
                ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, ctypes.py_object(KeyboardInterrupt))
                if plain(text) == "pause":
                    return
            self._messages.put(text)
            if not self._working:
                self._working = True
                threading.Thread(target=lambda: asyncio.run(self._work()), daemon=True).start()

    def wait(self) -> None:
        self._messages.join()

    async def _work(self) -> None:
        """Under a running loop, as in a cell, a rehearsal plays in a thread of its own and this one only waits."""
        while True:
            with self._lock:
                self._working = not self._messages.empty()
                if not self._working:
                    return
            try:
                with suppress(KeyboardInterrupt):  # it came just as the turn ended
                    self._answer(self._messages.get())
            except Exception as error:  # a thread's traceback would reach no cell
                self._show(f"That failed: {error!r}")
            finally:
                self.pause.disabled = True
                self._messages.task_done()

    def _answer(self, text: str) -> None:
        self.yes.disabled, self.no.disabled, self.pause.disabled = True, True, False
        try:
            self._interruptible = threading.get_ident()
            turn = self.chat.say(text, self._show)
        finally:
            with self._lock:
                self._interruptible = 0
        for line in last_words(turn):
            self._show(line)
        self.yes.disabled = self.no.disabled = not turn.question

    def _show(self, part: object) -> None:
        self._add(as_html(part))

    def _add(self, html: str) -> None:
        self.log.children = (*self.log.children, widgets.HTML(html))

    def _repr_mimebundle_(self, **options: object) -> object:
        return self.box._repr_mimebundle_(**options)
