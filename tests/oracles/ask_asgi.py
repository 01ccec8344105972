"""Load a fixture's application, call it in-process, and print each status and middleware trail."""

import asyncio
import json
import runpy
import sys
from contextlib import nullcontext


async def ask(app, method, path, headers):
    from kit import TRAIL

    TRAIL.clear()
    sent = []
    requests = asyncio.Queue()
    requests.put_nowait({"type": "http.request", "body": b""})

    async def send(message):
        sent.append(message)

    scope = {"type": "http", "method": method, "path": path, "query_string": b"", "headers": headers}
    await app(scope, requests.get, send)
    return sent[0]["status"], list(TRAIL)


async def ask_any_version(app, method, path):
    answers = [await ask(app, method, path, headers) for headers in ([], [(b"x-api-version", b"2024-01-01")])]
    return min(answers)


async def ask_all(app, requests):
    # FastAPI and Starlette run their start-up functions here.
    async with app.router.lifespan_context(app) if hasattr(app, "router") else nullcontext():
        return [await ask_any_version(app, *request) for request in requests]


if __name__ == "__main__":
    sys.path.insert(0, ".")
    loaded = runpy.run_path(sys.argv[1])["app"]
    print(json.dumps(asyncio.run(ask_all(loaded, json.loads(sys.argv[2])))))
