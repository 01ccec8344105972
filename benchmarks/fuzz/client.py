"""The real language server in this process. Messages pass as JSON, as they would over stdio."""

import asyncio
import itertools
import json
import logging
import traceback
from pathlib import Path
from typing import Any

from unwind_server.lsp import build_server

_CAPABILITIES = Path(__file__).parents[2] / "tests/lsp/neovim-0.12.json"
# What an editor that agrees to everything answers. It takes no edit, so the files stay as they are.
_ANSWERS = {"workspace/applyEdit": {"applied": True}, "window/showDocument": {"success": True}}


class Client(logging.Handler):
    """`faults` has each request that failed, and each error that anything logged."""

    def __init__(self) -> None:
        super().__init__(logging.ERROR)
        self.faults: list[str] = []
        self.requests = 0
        self.diagnostics: dict[str, list[Any]] = {}
        self._server = build_server()
        self._server.protocol.set_writer(self, include_headers=False)
        self._sent: set[str] = set()
        self._ids = itertools.count()
        self._waiting: dict[int, asyncio.Future[Any]] = {}
        logging.getLogger().addHandler(self)

    async def start(self) -> None:
        capabilities = json.loads(_CAPABILITIES.read_text())
        capabilities["general"]["positionEncodings"] = ["utf-16"]
        capabilities["experimental"] = {"unwindSummary": True}
        options = {"watchFiles": False}
        await self.request("initialize", capabilities=capabilities, initializationOptions=options)
        self.notify("initialized")

    def unasked(self) -> set[str]:
        """Return the server's features that no message has reached."""
        return self._server.protocol.fm.features.keys() - self._sent

    async def request(self, method: str, **params: Any) -> Any:
        number = next(self._ids)
        answer = self._waiting[number] = asyncio.get_running_loop().create_future()
        self.requests += 1
        self._sent.add(method)
        self._send(id=number, method=method, params=params)
        return await answer

    def notify(self, method: str, **params: Any) -> None:
        self._sent.add(method)
        self._send(method=method, params=params)

    def write(self, data: bytes) -> None:
        message = json.loads(data)
        if "method" not in message:
            # An internal error is logged too, with its traceback.
            self._waiting.pop(message["id"]).set_result(message.get("result"))
        elif "id" in message:
            result = _ANSWERS.get(message["method"])
            asyncio.get_running_loop().call_soon(lambda: self._send(id=message["id"], result=result))
        elif message["method"] == "textDocument/publishDiagnostics":
            self.diagnostics[message["params"]["uri"]] = message["params"]["diagnostics"]

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[1] if record.exc_info else None
        # pygls raises these for a request that the server turns down with a reason.
        if not hasattr(error, "to_response_error") or "Internal" in type(error).__name__:
            told = traceback.format_exception(error, limit=-3)[1:] if error else [record.getMessage()]
            self.faults.append("".join(told))

    def _send(self, **message: Any) -> None:
        protocol = self._server.protocol
        text = json.dumps({"jsonrpc": "2.0", **message})
        protocol.handle_message(json.loads(text, object_hook=protocol.structure_message))
