"""An agent that is a Python function of a `Turn`, plain or async."""

import inspect
import threading
from annotationlib import Format
from collections.abc import Awaitable, Callable
from typing import Any

from runthrough.errors import InputError
from runthrough.rehearse.conversation import Conversation
from runthrough.rehearse.failures import CutOff
from runthrough.rehearse.replies import record_reply
from runthrough.rehearse.threads import agent_loop, in_thread
from runthrough.rehearse.turn import Turn
from runthrough.rehearse.wrap import current_turn, open_turns, rehearsing
from runthrough.spec.code import code_hash, load_function, load_module
from runthrough.spec.folder import Spec
from runthrough.spec.hashes import digest


class CodeAgent:
    """The function at `module:function`."""

    def __init__(self, spec: Spec, address: str) -> None:
        with rehearsing():  # a module can call its wrapped tools as it is imported
            self._function: Callable[[Turn], Any] = load_function(spec.root, address)
        module, _, name = address.rpartition(":")
        self.hash = digest(code_hash(spec.root, load_module(spec.root, module.removesuffix(".py"))), name)
        try:
            inspect.signature(self._function, annotation_format=Format.FORWARDREF).bind(None)
        except TypeError, ValueError:
            raise InputError(f"{address} should take one argument: def {name}(turn).") from None
        self._is_async = inspect.iscoroutinefunction(self._function)

    async def reply(self, conversation: Conversation) -> None:
        turn = Turn(conversation)
        try:
            reply = None if self._is_async else await in_thread(lambda: self._call(turn))
            if self._is_async or inspect.isawaitable(reply):
                reply = await agent_loop.run(self._await(turn, reply))
        except CutOff:
            raise
        except Exception as error:
            raise CutOff("agent_error", f"The agent raised {conversation.stage.describe(error)}") from error
        record_reply(conversation, reply)

    def _call(self, turn: Turn) -> Any:
        _enter(turn)
        try:
            reply = self._function(turn)
            return list(reply) if inspect.isgenerator(reply) else reply  # which is the agent's code too
        finally:
            open_turns.discard(turn)

    async def _await(self, turn: Turn, reply: Awaitable[Any] | None) -> Any:
        _enter(turn)
        try:
            return await (self._function(turn) if reply is None else reply)
        finally:
            open_turns.discard(turn)


def _enter(turn: Turn) -> None:
    turn._thread = threading.get_ident()
    current_turn.set(turn)
    open_turns.add(turn)
