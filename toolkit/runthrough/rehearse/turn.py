"""What a Python agent is handed each time the caller speaks."""

import inspect
import threading
import time
from collections.abc import Callable, Iterator
from functools import cached_property
from typing import Any

from runthrough.rehearse.conversation import Call, Conversation
from runthrough.rehearse.failures import ToolError
from runthrough.rehearse.values import from_json, plain

# Frameworks run the calls that a model made together on threads or requests of their own, and a mock returns before
# the next has started. Holding such a result back lets them overlap, so none is credited with a sibling's result.
LINGER_SECONDS = 0.03


def named_arguments(signature: inspect.Signature, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
    """All the arguments by name. Extra ones are named by position, for the tool to refuse."""
    if not args:
        return kwargs
    names = [name for name, each in signature.parameters.items() if each.kind <= each.POSITIONAL_OR_KEYWORD]
    names += [f"argument_{number + 1}" for number in range(len(names), len(args))]
    return dict(zip(names, args, strict=False)) | kwargs


def hand_over(conversation: Conversation, call: Call) -> Any:
    """Give the agent its own copy of the result, or raise the error."""
    conversation.answer(call)
    if call.error:
        raise ToolError(str(call.error), status=call.error.status)
    return from_json(call.result or "null")


class Tools:
    """The project's tools as recorded functions: `tools.refund(...)`, `tools["refund"]`, or `list(tools)`."""

    def __init__(self, turn: Turn) -> None:
        self._turn, self._toolbox = turn, turn._conversation.toolbox

    def __getitem__(self, name: str) -> Callable[..., Any]:
        """A name that is no tool gives a function too: calling it is recorded, and raises `rt.ToolError`."""
        return self._function(name, errors_as_text=False)

    def __getattr__(self, name: str) -> Callable[..., Any]:
        if name.startswith("_"):
            raise AttributeError(name)
        if name not in self._toolbox and name in ("keys", "values", "items", "get"):
            return getattr({name: self[name] for name in self._toolbox}, name)  # type: ignore[no-any-return]
        return self[name]

    def __iter__(self) -> Iterator[Callable[..., Any]]:
        return (self[name] for name in self._toolbox)

    def __len__(self) -> int:
        return len(self._toolbox)

    def __contains__(self, name: object) -> bool:
        return name in self._toolbox

    def for_model(self) -> list[Callable[..., Any]]:
        """The tools for a framework to give its model: a failed call returns "Error: …" and does not raise."""
        return [self._function(name, errors_as_text=True) for name in self._toolbox]

    def _function(self, name: str, *, errors_as_text: bool) -> Callable[..., Any]:
        turn, tool = self._turn, self._toolbox.get(name)
        conversation, signature = turn._conversation, tool.signature if tool else inspect.Signature()

        def function(*args: Any, **kwargs: Any) -> Any:
            call = conversation.begin(name, named_arguments(signature, args, kwargs))
            conversation.perform(call)
            turn._linger()
            try:
                return hand_over(conversation, call)
            except ToolError as error:
                if errors_as_text:
                    return f"Error: {error}"
                raise

        function.__name__ = function.__qualname__ = name
        function.__doc__ = tool.description if tool else None
        function.__signature__ = signature  # type: ignore[attr-defined]
        function.__annotations__ = tool.annotations if tool else {}
        return function


class Turn:
    """One turn of a conversation, as a Python agent sees it.

    `text` is the caller's last message, `state` a dict that lasts the conversation, and `now` the rehearsal's clock.
    """

    def __init__(self, conversation: Conversation) -> None:
        self._conversation = conversation
        self._thread: int | None = None
        self.conversation_id = conversation.id
        self.text = conversation.line.text
        self.state = conversation.agent_state
        self.now = conversation.now

    @property
    def tools(self) -> Tools:
        return Tools(self)

    @cached_property
    def messages(self) -> list[dict[str, Any]]:
        """The conversation up to the caller's last message, OpenAI-style, with earlier calls and any files."""
        return self._conversation.messages()

    @cached_property
    def context(self) -> dict[str, Any]:
        """The scenario's context."""
        return plain(self._conversation.scenario.context)  # type: ignore[no-any-return]

    def _linger(self) -> None:
        if threading.get_ident() != self._thread:
            time.sleep(LINGER_SECONDS)
