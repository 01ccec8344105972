"""Serve ihatemoney on loopback, and print its port. The application can open no connection of its own.

This runs in a Python that has the application's dependencies. It is given the folder that holds the package,
and a new SQLite file. With `--as-tested` it has its tests' settings, and `POST /reset` empties its database.
"""

import logging
import sys
from importlib import import_module
from types import SimpleNamespace
from typing import Any


def main() -> None:
    sys.path[0], database, *options = sys.argv[1:]
    sys.addaudithook(_refuse_connections)
    logging.disable()
    settings = SimpleNamespace(
        SECRET_KEY="benchmark",
        SQLALCHEMY_DATABASE_URI=f"sqlite:///{database}",
        PASSWORD_HASH_METHOD="pbkdf2:sha256:1",
        MAIL_SUPPRESS_SEND=True,
    )
    run = import_module("ihatemoney.run")
    app = _as_tested(run, settings) if "--as-tested" in options else run.create_app(settings)
    server = import_module("werkzeug.serving").make_server("127.0.0.1", 0, app)
    print(server.server_port, flush=True)
    server.serve_forever()


def _as_tested(run: Any, settings: SimpleNamespace) -> Any:
    settings.SESSION_COOKIE_SECURE = settings.WTF_CSRF_ENABLED = False
    converter = import_module("ihatemoney.currency_convertor").CurrencyConverter()
    converter.get_rates = lambda: {"USD": 1, "EUR": 0.8, "CAD": 1.2, "PLN": 4, "XXX": 1}
    app = run.create_app(settings)

    def reset() -> str:
        run.db.drop_all()
        run.db.create_all()
        import_module("ihatemoney.utils").limiter.reset()
        return ""

    app.add_url_rule("/reset", view_func=reset, methods=["POST"])
    return app


def _refuse_connections(event: str, arguments: tuple[Any, ...]) -> None:
    is_lookup = event == "socket.getaddrinfo" and arguments[0] != "127.0.0.1"
    if is_lookup or event in ("socket.connect", "socket.sendto"):
        raise OSError("the benchmark allows no connection")


if __name__ == "__main__":
    main()
