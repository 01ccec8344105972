"""Load a fixture's Quart application, call it in-process, and print each status and middleware trail."""

import asyncio
import json
import runpy
import sys


async def ask(app, method, path):
    from kit import TRAIL

    TRAIL.clear()
    return (await app.test_client().open(path, method=method)).status_code, list(TRAIL)


sys.path.insert(0, ".")
loaded = runpy.run_path("main.py", run_name="main")["app"]
print(json.dumps([asyncio.run(ask(loaded, *request)) for request in json.loads(sys.argv[1])]))
