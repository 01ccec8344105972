"""Serve ihatemoney on loopback with the settings and exchange rates of its tests, and print its port.

It is given the folder that holds the package, and can open no connection. `POST /reset` empties its database.
"""

import logging
import sys
from importlib import import_module
from types import SimpleNamespace
from typing import Any


def main() -> None:
    sys.path[0] = sys.argv[1]
    sys.addaudithook(_refuse_connections)
    logging.disable()
    run = import_module("ihatemoney.run")
    settings = SimpleNamespace(
        SECRET_KEY="benchmark",
        SQLALCHEMY_DATABASE_URI="sqlite://",
        PASSWORD_HASH_METHOD="pbkdf2:sha256:1",
        SESSION_COOKIE_SECURE=False,
        WTF_CSRF_ENABLED=False,
        MAIL_SUPPRESS_SEND=True,
    )
    converter = import_module("ihatemoney.currency_convertor").CurrencyConverter()
    converter.get_rates = lambda: {"USD": 1, "EUR": 0.8, "CAD": 1.2, "PLN": 4, "XXX": 1}
    app = run.create_app(settings)

    def reset() -> str:
        run.db.drop_all()
        run.db.create_all()
        import_module("ihatemoney.utils").limiter.reset()
        return ""

    app.add_url_rule("/reset", view_func=reset, methods=["POST"])
    server = import_module("werkzeug.serving").make_server("127.0.0.1", 0, app)
    print(server.server_port, flush=True)
    server.serve_forever()


def _refuse_connections(event: str, arguments: tuple[Any, ...]) -> None:
    is_lookup = event == "socket.getaddrinfo" and arguments[0] != "127.0.0.1"
    if is_lookup or event in ("socket.connect", "socket.sendto"):
        raise OSError("the benchmark allows no connection")


if __name__ == "__main__":
    main()
