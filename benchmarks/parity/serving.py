"""Serve ihatemoney on loopback, and print its port.

`benchmarks.parity` runs this with a Python that has the application's dependencies, and gives it the folder
that holds the package and a new SQLite file. The application can open no connection of its own.
"""

import logging
import sys
from importlib import import_module
from types import SimpleNamespace
from typing import Any


def main() -> None:
    sys.path[0] = sys.argv[1]
    sys.addaudithook(_refuse_connections)
    settings = SimpleNamespace(
        SECRET_KEY="benchmark",
        SQLALCHEMY_DATABASE_URI=f"sqlite:///{sys.argv[2]}",
        PASSWORD_HASH_METHOD="pbkdf2:sha256:1",
        MAIL_SUPPRESS_SEND=True,
    )
    logging.disable()
    app = import_module("ihatemoney.run").create_app(settings)
    server = import_module("werkzeug.serving").make_server("127.0.0.1", 0, app)
    print(server.server_port, flush=True)
    server.serve_forever()


def _refuse_connections(event: str, arguments: tuple[Any, ...]) -> None:
    is_lookup = event == "socket.getaddrinfo" and arguments[0] != "127.0.0.1"
    if is_lookup or event in ("socket.connect", "socket.sendto"):
        raise OSError("the benchmark allows no connection")


if __name__ == "__main__":
    main()
