"""`rt.wrap`: an agent's own tools, real in production and recorded in a rehearsal."""

import asyncio
import functools
import inspect
from annotationlib import Format
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, overload

from runthrough.errors import did_you_mean
from runthrough.rehearse.conversation import NEVER_LIVE, Call
from runthrough.rehearse.failures import CutOff, ToolError
from runthrough.rehearse.threads import DaemonExecutor
from runthrough.rehearse.turn import LINGER_SECONDS, Turn, hand_over, named_arguments
from runthrough.rehearse.values import storable, to_json

current_turn: ContextVar[Turn | None] = ContextVar("current_turn", default=None)
open_turns: set[Turn] = set()
"""Turns whose agent is still running, even after its conversation was cut off."""
_open_runs: set[object] = set()

_NO_CONVERSATION = (
    "{} was called outside any conversation, so it was not run. Call it from the agent, and start the agent's "
    "threads with contextvars.copy_context().run or asyncio.to_thread, or use --concurrency 1."
)
_FRAMEWORK_CONTEXTS = ("RunContext", "RunContextWrapper", "ToolContext", "ToolRuntime", "RunnableConfig")


@contextmanager
def rehearsing() -> Iterator[None]:
    """Meanwhile, as while any turn is open, a wrapped function that belongs to no conversation refuses to run."""
    _open_runs.add(mark := object())
    try:
        yield
    finally:
        _open_runs.discard(mark)


@overload
def wrap[F: Callable[..., Any]](function: F, /, *, name: str | None = None, live: bool = False) -> F: ...
@overload
def wrap[F: Callable[..., Any]](*, name: str | None = None, live: bool = False) -> Callable[[F], F]: ...
def wrap(function: Any = None, /, *, name: str | None = None, live: bool = False) -> Any:
    """Outside a rehearsal the function runs as before. In one, a call is recorded and the mock of its name answers.

    It runs for real only if it is marked `live`: in the project's tools or, if it is not among them, here. With no
    mock and no such mark, the conversation is `blocked`. `name` is the tool's name where that is not the function's.
    """
    if function is None:
        return functools.partial(wrap, name=name, live=live)
    if not (inspect.isroutine(function) or (name and callable(function))):
        raise TypeError("rt.wrap takes a function. Put it under the framework's own decorator, next to the def.")
    signature = inspect.signature(function, annotation_format=Format.FORWARDREF)  # some names are only for mypy
    wrapped = _Wrapped(name or function.__name__, signature, live)

    @functools.wraps(function)
    def plain(*args: Any, **kwargs: Any) -> Any:
        if (turn := wrapped.turn()) is None:
            return function(*args, **kwargs)
        with wrapped.call(turn, args, kwargs) as call:
            if call.for_real:
                call.returned(function(*args, **kwargs))
            else:
                call.mock()
            turn._linger()
        return call.outcome()

    @functools.wraps(function)
    async def awaited(*args: Any, **kwargs: Any) -> Any:
        if (turn := wrapped.turn()) is None:
            return await function(*args, **kwargs)
        with wrapped.call(turn, args, kwargs) as call:
            if call.for_real:
                call.returned(await function(*args, **kwargs))
            else:
                await asyncio.wrap_future(DaemonExecutor().submit(call.mock))
            await asyncio.sleep(LINGER_SECONDS)
        return call.outcome()

    return awaited if inspect.iscoroutinefunction(function) else plain


class _Wrapped:
    def __init__(self, name: str, signature: inspect.Signature, live: bool) -> None:
        self.name, self.signature, self.live = name, signature, live
        self.hidden = {"self", "cls"} | {
            parameter
            for parameter, each in signature.parameters.items()
            if any(context in str(each.annotation) for context in _FRAMEWORK_CONTEXTS)
        }

    def turn(self) -> Turn | None:
        """The turn that this call belongs to, or None outside a rehearsal."""
        turns = list(open_turns)
        if (turn := current_turn.get()) or not (turns or _open_runs):
            return turn
        # A thread that the agent started itself does not know its conversation, and a guess could mix two worlds.
        if len(turns) == len(_open_runs) == 1 and turns[0]._conversation.stage.alone:
            return turns[0]
        for turn in turns:
            turn._conversation.cut("blocked", _NO_CONVERSATION.format(self.name))
        raise CutOff("blocked", _NO_CONVERSATION.format(self.name))

    def call(self, turn: Turn, args: tuple[Any, ...], kwargs: dict[str, Any]) -> _WrappedCall:
        given = named_arguments(self.signature, args, kwargs)
        tool = turn._conversation.toolbox.get(self.name)
        taken = tool.signature.parameters if tool else {}
        defaults = {
            n: p.default for n, p in self.signature.parameters.items() if p.default is not p.empty and n in taken
        }
        arguments = {name: value for name, value in (defaults | given).items() if name not in self.hidden}
        return _WrappedCall(turn, turn._conversation.begin(self.name, arguments), tool.live if tool else self.live)


class _WrappedCall:
    """One call of a wrapped function. As a context, it records whatever the real function raises."""

    def __init__(self, turn: Turn, call: Call, live: bool) -> None:
        self._conversation, self._call = turn._conversation, call
        if live and call.error is None and not self._conversation.stage.allow_live:
            raise self._conversation.refuse(call, "blocked", f"{call.event.tool} is a live tool, and {NEVER_LIVE}.")
        self.for_real = live and call.error is None
        self._returned: Any = None

    def __enter__(self) -> _WrappedCall:
        return self

    def __exit__(self, _: object, error: BaseException | None, __: object) -> None:
        if isinstance(error, Exception):
            self._call.error = self._call.error or ToolError(f"{type(error).__name__}: {error}")
            self._call.result = None
            self._conversation.answer(self._call)

    def mock(self) -> None:
        name, toolbox = self._call.event.tool or "", self._conversation.toolbox
        if name not in toolbox and self._call.error is None:
            advice = f"Add a mock of that name to the project's tools, or mark it live.{did_you_mean(name, toolbox)}"
            raise self._conversation.refuse(self._call, "blocked", f"{name} has no mock, so it was not run. {advice}")
        self._conversation.perform(self._call)

    def returned(self, value: Any) -> None:
        self._returned = value
        try:
            result = to_json(value)
        except TypeError, ValueError:
            result = to_json(storable(repr(value)))
        self._conversation.succeed(self._call, result)

    def outcome(self) -> Any:
        copy = hand_over(self._conversation, self._call)
        return self._returned if self.for_real else copy
