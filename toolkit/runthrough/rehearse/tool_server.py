"""Each conversation's tools, served to an HTTP agent as plain POSTs and over MCP."""

import asyncio
import secrets
import socket
from collections.abc import Awaitable, Callable
from weakref import WeakValueDictionary

from aiohttp import web

from runthrough.errors import InputError
from runthrough.rehearse.conversation import Call, Conversation
from runthrough.rehearse.failures import CutOff, Over, ToolError
from runthrough.rehearse.mcp import answer_mcp
from runthrough.rehearse.threads import in_thread
from runthrough.rehearse.turn import LINGER_SECONDS
from runthrough.spec.rehearsal_settings import RehearsalSettings

MAX_REQUEST_MB = 10
_Handler = Callable[[web.Request, Conversation], Awaitable[web.Response]]


class ToolServer:
    """Each conversation has a random token in its addresses, which stops working when it ends."""

    def __init__(self, settings: RehearsalSettings) -> None:
        host, port = settings.tools_host, settings.tools_port
        try:
            self._socket = socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET)
        except OSError as error:
            raise InputError(
                f"cannot serve the tools on {host}:{port}: {error.strerror}. Check rehearsal.tools_host and tools_port."
            ) from None
        own = f"http://{f'[{host}]' if ':' in host else host}:{self._socket.getsockname()[1]}"
        self._base = (settings.tools_url or own).rstrip("/")
        self._conversations: WeakValueDictionary[str, Conversation] = WeakValueDictionary()

    async def start(self) -> None:
        app = web.Application(client_max_size=MAX_REQUEST_MB * 2**20)
        app.router.add_get("/{token}/tools", self._in_conversation(_list_tools))
        app.router.add_post("/{token}/tools/{name}", self._in_conversation(_call_tool))
        app.router.add_post("/{token}/mcp", self._in_conversation(_mcp))
        self._runner = web.AppRunner(app, access_log=None, shutdown_timeout=0.1)
        await self._runner.setup()
        await web.SockSite(self._runner, self._socket).start()

    async def stop(self) -> None:
        await self._runner.cleanup()

    def addresses(self, conversation: Conversation) -> dict[str, str]:
        token = conversation.agent_state.setdefault("token", secrets.token_urlsafe(24))
        self._conversations[token] = conversation
        return {"tools_url": f"{self._base}/{token}/tools", "mcp_url": f"{self._base}/{token}/mcp"}

    def _in_conversation(self, handler: _Handler) -> Callable[[web.Request], Awaitable[web.Response]]:
        async def handle(request: web.Request) -> web.Response:
            conversation = self._conversations.get(request.match_info["token"])
            if conversation is None or conversation.over:
                return web.json_response({"error": "There is no such conversation, or it is over."}, status=404)
            return await handler(request, conversation)

        return handle


async def _make_call(conversation: Conversation, name: str, arguments: object) -> Call:
    try:
        call = conversation.begin(name, arguments)
        await in_thread(lambda: conversation.perform(call))
    except (CutOff, Over) as failure:
        raise ToolError(failure, status=500) from None
    await asyncio.sleep(LINGER_SECONDS)
    conversation.answer(call)
    if call.error:
        raise call.error
    return call


async def _list_tools(request: web.Request, conversation: Conversation) -> web.Response:
    return web.json_response(conversation.toolbox.schemas)


async def _call_tool(request: web.Request, conversation: Conversation) -> web.Response:
    name = request.match_info["name"]
    try:
        call = await _make_call(conversation, name, (await request.read()).decode(errors="replace"))
    except ToolError as error:
        headers = {"Retry-After": "1"} if error.status == 429 else None
        return web.json_response({"error": str(error)}, status=error.status, headers=headers)
    return web.json_response(text=call.result, status=conversation.toolbox[name].status)


async def _mcp(request: web.Request, conversation: Conversation) -> web.Response:
    answer = await answer_mcp(await request.read(), conversation.toolbox, lambda *call: _make_call(conversation, *call))
    return web.Response(status=202) if answer is None else web.json_response(answer)
