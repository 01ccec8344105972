"""Load a fixture's WSGI application, call it in-process, and print each status and middleware trail."""

import json
import runpy
import sys

from werkzeug.test import Client

sys.path.insert(0, ".")


def ask(app, method, path):
    from kit import TRAIL

    TRAIL.clear()
    return Client(app).open(path, method=method).status_code, list(TRAIL)


def main():
    app = runpy.run_path("main.py", run_name="main")["app"]
    print(json.dumps([ask(app, *request) for request in json.loads(sys.argv[1])]))


if __name__ == "__main__":
    main()
