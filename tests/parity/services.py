"""Small services on loopback, and the commands that run scenarios against them."""

import contextlib
import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import Any
from unittest import mock
from urllib.parse import parse_qsl, urlsplit

from typer.testing import CliRunner

from tests.support import write_files
from unwind_play.scenarios.files import SCENARIO_FOLDER
from unwind_server.cli.commands import app
from unwind_server.cli.errors import UsageError


@dataclass
class Asked:
    method: str
    path: str
    query: dict
    headers: Any
    data: bytes
    stream: Any

    @property
    def json(self):
        return json.loads(self.data)


@dataclass
class Service:
    url: str
    asked: list = field(default_factory=list)

    @property
    def requests(self):
        return [f"{one.method} {one.path}" for one in self.asked]


@contextlib.contextmanager
def serving(answer):
    """`answer` gives a status, a body and perhaps headers, or None if it has written to the stream itself.

    In its place, a dictionary may have those by `METHOD /path`.
    """

    class Handler(BaseHTTPRequestHandler):
        def handle_any(self):
            url = urlsplit(self.path)
            data = self.rfile.read(int(self.headers.get("content-length") or 0))
            asked = Asked(self.command, url.path, dict(parse_qsl(url.query)), self.headers, data, self.wfile)
            service.asked.append(asked)
            given = answer(asked) if callable(answer) else answer.get(service.requests[-1], (404, {}))
            if given is None:
                return
            status, body, headers = (*given, {})[:3]
            data = body if isinstance(body, bytes) else json.dumps(body).encode()
            self.send_response(status)
            for name, value in ({"content-type": "application/json"} | headers).items():
                self.send_header(name, value)
            self.send_header("content-length", str(len(data)))
            self.end_headers()
            self.wfile.write(data)

        do_GET = do_POST = do_PUT = do_PATCH = do_DELETE = handle_any

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.handle_error = lambda *_: None
        service = Service(f"http://127.0.0.1:{server.server_port}")
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        try:
            yield service
        finally:
            server.shutdown()


@dataclass
class Ran:
    code: int
    text: str
    notes: str = ""

    @property
    def data(self):
        return json.loads(self.text)

    @property
    def verdicts(self):
        return {one["id"]: one["verdict"] for one in self.data["scenarios"]}

    @property
    def differences(self):
        found = (one for scenario in self.data["scenarios"] for one in scenario["differences"])
        return [(one["subject"], one.get("expected"), one.get("actual")) for one in found]


def run(*arguments):
    """Run a command in this process. A refusal's message is in the `notes`."""
    with mock.patch("gc.disable"), mock.patch("gc.freeze"):
        result = CliRunner().invoke(app, list(map(str, arguments)))
    if isinstance(result.exception, UsageError):
        return Ran(2, result.stdout, result.stderr + str(result.exception))
    if not isinstance(result.exception, SystemExit | None):
        raise result.exception
    return Ran(result.exit_code, result.stdout, result.stderr)


def write_scenarios(root, **files):
    write_files(root / SCENARIO_FOLDER, {f"{name}.yaml": text for name, text in files.items()})


def observe(root, answer, *options):
    with serving(answer) as service:
        return run("observe", root, "--base-url", service.url, "--sandbox", *options)


def parity(root, answer, *options):
    with serving(answer) as service:
        return run("play", "parity", "--target", root, "--base-url", service.url, "--sandbox", *options)


def goldens(root):
    """Return the `then` of each step, by scenario."""
    stored = (json.loads(one.read_text()) for one in (root / SCENARIO_FOLDER / "goldens").glob("*.json"))
    return {one["scenario"]: [step["then"] for step in one["steps"]] for one in stored}
