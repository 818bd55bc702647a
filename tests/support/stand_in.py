"""A stand-in model server on loopback, for the real clients to talk to.

    with StandIn(lambda request: "Hello") as server:
        server.point_openai_here(monkeypatch)

`answer` gets each request and returns text, `calls(...)`, `completion(...)`, `failure(...)` or a `Response`.
A list of those is played in order, and its last item repeats.

For the `server` fixture, name this module in `pytest_plugins`. It asserts nothing: PYTEST_DONT_REWRITE.
"""

import json
import threading
import time
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

KEY = "sk-stand-in-0123456789abcdef"


@dataclass
class Request:
    path: str
    headers: dict
    body: dict
    time: float = field(default_factory=time.monotonic)

    @property
    def model(self):
        return self.body["model"]

    @property
    def messages(self):
        return self.body["messages"]

    @property
    def last(self):
        return self.messages[-1]

    @property
    def text(self):
        """Everything that was sent."""
        return json.dumps(self.body, ensure_ascii=False)


@dataclass
class Response:
    body: object
    status: int = 200
    headers: dict = field(default_factory=dict)


def completion(text=None, *, finish="stop", tokens=(100, 10), **message):
    choice = {"index": 0, "finish_reason": finish, "message": {"role": "assistant", "content": text, **message}}
    body = {"id": "chatcmpl-1", "object": "chat.completion", "created": 1, "model": "stand-in", "choices": [choice]}
    if tokens:
        body["usage"] = {"prompt_tokens": tokens[0], "completion_tokens": tokens[1], "total_tokens": sum(tokens)}
    return Response(body)


def calls(*pairs, text=None, finish="tool_calls", **message):
    """Tool calls made together, each a name and its arguments. Text is sent as it is, to be malformed."""
    functions = [{"name": name, "arguments": a if isinstance(a, str) else json.dumps(a)} for name, a in pairs]
    made = [{"id": f"call_{n}", "type": "function", "function": function} for n, function in enumerate(functions)]
    return completion(text, finish=finish, tool_calls=made, **message)


def failure(status, message="Something went wrong", *, code=None, retry_after=None):
    headers = {} if retry_after is None else {"Retry-After": str(retry_after)}
    return Response({"error": {"message": message, "code": code}}, status, headers)


class StandIn(ThreadingHTTPServer):
    request_queue_size = 256

    def __init__(self, answer="Hello."):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.answer = answer
        self.requests = []
        self.origin = f"http://127.0.0.1:{self.server_port}"
        self.url = f"{self.origin}/v1"
        self._lock = threading.Lock()

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    @property
    def env(self):
        """The variables that send `openai/…` models here."""
        return {"OPENAI_BASE_URL": self.url, "OPENAI_API_KEY": KEY, "no_proxy": "127.0.0.1"}

    def point_openai_here(self, monkeypatch):
        for name, value in self.env.items():
            monkeypatch.setenv(name, value)

    def requests_to(self, model):
        return [request for request in self.requests if request.model == model]

    def respond(self, request):
        with self._lock:
            self.requests.append(request)
            number = len(self.requests)
        answer = self.answer[min(number, len(self.answer)) - 1] if isinstance(self.answer, list) else self.answer
        answer = answer(request) if callable(answer) else answer
        return answer if isinstance(answer, Response) else completion(answer)


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        headers = {name.lower(): value for name, value in self.headers.items()}
        response = self.server.respond(Request(self.path, headers, body))
        data = response.body if isinstance(response.body, bytes) else json.dumps(response.body).encode()
        self.send_response(response.status)
        for name, value in {
            "Content-Type": "application/json",
            "Content-Length": len(data),
            **response.headers,
        }.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(data)

    def handle(self):
        try:
            super().handle()
        except ConnectionError:
            return  # the client gave up, as some tests mean it to

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch):
    """A stand-in that serves every `openai/…` model. Set its `answer`."""
    with StandIn() as server:
        server.point_openai_here(monkeypatch)
        yield server
