"""Send a successful request to each REST endpoint of ihatemoney, and print its status and the tables written.

`benchmarks.flows` runs this with a Python that has the application's dependencies, and gives it the folder
that holds the package. It uses Flask's test client and a database in memory, and refuses any connection.
"""

import json
import re
import sys
from importlib import import_module
from types import SimpleNamespace
from typing import Any

_WRITE = re.compile(r'\s*(?:INSERT INTO|UPDATE|DELETE FROM) "?(\w+)', re.IGNORECASE)
# SQLAlchemy-Continuum adds these.
_HISTORY = re.compile(r"transaction|\w+_version")
_SETTINGS = SimpleNamespace(
    TESTING=True,
    SECRET_KEY="benchmark",
    SQLALCHEMY_DATABASE_URI="sqlite://",
    PASSWORD_HASH_METHOD="pbkdf2:sha256:1",
)

_PROJECT = {"id": "trip", "name": "Trip", "password": "code", "contact_email": "ada@example.com"}
_PROJECT |= {"default_currency": "XXX"}
_BILL = {"date": "2024-01-01", "what": "Food", "payer": 1, "payed_for": [1, 2], "amount": 10}
_BILL |= {"bill_type": "Expense", "original_currency": "XXX"}
_ONE = "/api/projects/{project_id}"
# Each has a verb, a template, the id of its member or bill, and a body. Those that come twice count once.
_REQUESTS: list[tuple[str, str, int, dict[str, Any]]] = [
    ("GET", "/api/currencies", 0, {}),
    ("POST", "/api/projects", 0, _PROJECT),
    *(("POST", f"{_ONE}/members", 0, {"name": name}) for name in ("Ada", "Bob", "Cy")),
    ("POST", f"{_ONE}/bills", 0, _BILL),
    *(("GET", f"{_ONE}{end}", 0, {}) for end in ("", "/members", "/bills", "/statistics", "/token")),
    ("GET", f"{_ONE}/members/{{member_id}}", 1, {}),
    ("GET", f"{_ONE}/bills/{{bill_id}}", 1, {}),
    ("PUT", _ONE, 0, _PROJECT | {"name": "Journey", "current_password": "code"}),
    ("PUT", f"{_ONE}/members/{{member_id}}", 1, {"name": "Ada L.", "activated": "true"}),
    ("PUT", f"{_ONE}/bills/{{bill_id}}", 1, _BILL | {"amount": 20, "payed_for": [1]}),
    ("DELETE", f"{_ONE}/bills/{{bill_id}}", 1, {}),
    ("DELETE", f"{_ONE}/members/{{member_id}}", 3, {}),
    ("DELETE", _ONE, 0, {}),
]


def main() -> None:
    sys.path[0] = sys.argv[1]
    sys.addaudithook(_refuse_connections)
    app = import_module("ihatemoney.run").create_app(_SETTINGS)
    statements: list[str] = []
    with app.app_context():
        database = import_module("ihatemoney.models").db
        database.create_all()
        engine = database.engine
    listen = import_module("sqlalchemy.event").listen
    listen(engine, "before_cursor_execute", lambda _, cursor, text, *rest: statements.append(text))
    client, recorded = app.test_client(), {}
    for verb, template, number, body in _REQUESTS:
        statements.clear()
        url = template.format(project_id="trip", member_id=number, bill_id=number)
        response = client.open(url, method=verb, data=body, auth=("trip", "code"))
        if response.status_code >= 300:
            sys.exit(f"{verb} {url} gave {response.status_code}: {response.text[:200]}")
        tables = {found[1] for found in map(_WRITE.match, statements) if found}
        written = sorted(one for one in tables if not _HISTORY.fullmatch(one))
        recorded[f"{verb} {template}"] = {"status": str(response.status_code), "tables": written}
    print(json.dumps(recorded))


def _refuse_connections(event: str, given: tuple[object, ...]) -> None:
    if event in ("socket.connect", "socket.getaddrinfo"):
        raise ConnectionRefusedError("The benchmark makes no connections")


if __name__ == "__main__":
    main()
