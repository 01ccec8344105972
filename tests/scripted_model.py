"""A server on loopback that speaks OpenAI's and Anthropic's protocols, and answers from a script."""

import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

from unwind_play.filling.settings import settings_file

# The server holds the request until the client hangs up.
SILENCE = object()


class Raw(NamedTuple):
    status: int
    body: object
    headers: tuple = (("Retry-After-Ms", "1"),)


class Request(NamedTuple):
    path: str
    headers: dict
    body: dict


class ScriptedModel(ThreadingHTTPServer):
    """Each request takes the next step of `script`: a text, a `Raw`, SILENCE or a function that gives one."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.script, self.requests = [], []
        self.is_holding, self.has_hung_up = threading.Event(), threading.Event()
        self.address = f"http://127.0.0.1:{self.server_port}/v1"

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    @property
    def prompts(self):
        return [one.body["messages"][0]["content"] for one in self.requests]

    def settings(self, provider="openai", **others):
        return {"fillProvider": provider, "fillAddress": self.address, "fillModel": "scripted", **others}


def write_settings(**settings):
    settings_file().parent.mkdir(parents=True, exist_ok=True)
    settings_file().write_text("".join(f"{key} = {json.dumps(one)}\n" for key, one in settings.items()))


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        self.server.requests.append(Request(self.path, {k.lower(): v for k, v in self.headers.items()}, body))
        step = self.server.script.pop(0)
        step = step() if callable(step) else step
        if step is SILENCE:
            self.server.is_holding.set()
            self.rfile.read(1)
            self.server.has_hung_up.set()
            return
        status, answer, headers = step if isinstance(step, Raw) else Raw(200, self._message(step))
        data = json.dumps(answer).encode()
        self.send_response(status)
        for header in [("Content-Type", "application/json"), ("Content-Length", len(data)), *headers]:
            self.send_header(*header)
        self.end_headers()
        self.wfile.write(data)

    def _message(self, text):
        if self.path == "/v1/chat/completions":
            return {"choices": [{"message": {"role": "assistant", "content": text}, "finish_reason": "stop"}]}
        return {"type": "message", "content": [{"type": "text", "text": text}], "stop_reason": "end_turn"}

    def log_message(self, *_):
        pass
