"""Every route of the API, as the application lists them, with each kind of caller who may not use it."""

import re
import socket
import sqlite3
from contextlib import closing
from urllib.parse import urlsplit

import pytest
from fastapi.routing import iter_route_contexts

from tests.hub.sample import PROJECT
from tests.support import ROOT
from unwind_server.hub.app import create_app
from unwind_server.hub.pushes import MAX_BODY_BYTES

ROUTES = sorted(
    f"{method} {route.path_format}"
    for route in iter_route_contexts(create_app(None).routes)
    for method in route.methods or ()
    if route.path.startswith("/api")
)
_P = "/api/projects/{project}"
# The least scope of each route, and a body that it takes.
NEEDS = {
    "GET /api/me": ("read", None),
    "GET /api/users": ("admin", None),
    "POST /api/users": ("admin", {"name": "newcomer"}),
    "DELETE /api/users/{user}": ("admin", None),
    "GET /api/tokens": ("read", None),
    "POST /api/tokens": ("read", {"name": "x", "scopes": ["read"]}),
    "DELETE /api/tokens/{id}": ("read", None),
    "GET /api/projects": ("read", None),
    "POST /api/projects": ("admin", {"name": "newcomer"}),
    f"GET {_P}": ("read", None),
    f"PATCH {_P}": ("admin", {"allowsQuotes": True}),
    f"PUT {_P}/members/{{user}}": ("admin", None),
    f"DELETE {_P}/members/{{user}}": ("admin", None),
    f"GET {_P}/files/{{path}}": ("read", None),
    f"POST {_P}/pushes": ("write", {"changes": [{"path": "layers/new.md", "base": None, "content": ""}]}),
    f"POST {_P}/slices/{{id}}/claim": ("write", None),
    f"DELETE {_P}/slices/{{id}}/claim": ("write", None),
    **{
        f"GET {_P}/{one}": ("read", None)
        for one in ("tree", "history", "slices", "spec", "docs", "gaps", "convergence")
    },
}


def change_database(server, statement, *values):
    with closing(sqlite3.connect(server.data / "unwind.db", timeout=30)) as database, database:
        database.execute(statement, values)


@pytest.fixture(scope="module")
def callers(server):
    server.team("vault", "ada")["ada"].push(PROJECT)
    server.team("annex", "ada", "bob")
    tokens = {scope: server.issue("ada", scope) for scope in ("read", "write", "admin")}
    tokens |= {name: server.issue("ada", "admin") for name in ("expired", "revoked")}
    tokens |= {"outsider": server.issue("bob"), "narrowed": server.issue("ada", projects=["annex"])}
    change_database(server, "UPDATE tokens SET expires_at = 1 WHERE id = ?", tokens["expired"]["id"])
    server.admin.json("DELETE", f"/api/tokens/{tokens['revoked']['id']}")
    clients = {name: server.client(one["token"]) for name, one in tokens.items()}
    return clients | {"none": server.client(), "unknown": server.client("uwt_" + "1" * 64)}


def test_each_route_is_listed_here():
    assert sorted(NEEDS) == ROUTES


@pytest.mark.parametrize("route", ROUTES)
def test_a_route_turns_away_all_but_its_own(server, callers, route):
    def ask(caller, project="vault", **body):
        method, path = route.format(project=project, user="guest", path="spec.json", id=identity).split()
        return callers[caller].request(method, path, **body)

    scope, body = NEEDS[route]
    server.admin.post("/api/users", json={"name": "guest"})
    server.admin.json("PUT", "/api/projects/vault/members/guest")
    identity = server.issue("ada", "read")["id"] if "tokens" in route else "orders"
    smaller = {"read": [], "write": ["read"], "admin": ["read", "write"]}[scope]
    # What is wrong with the caller is told before what is wrong with the body.
    for sent in ({"json": body}, {"content": b"{"}):
        for caller in ("none", "unknown", "expired", "revoked"):
            answer = ask(caller, **sent)
            assert (answer.status_code, answer.json()["error"]["code"]) == (401, "unauthenticated"), caller
            assert answer.headers["www-authenticate"] == "Bearer"
        for caller in smaller:
            assert ask(caller, **sent).json()["error"]["code"] == "forbidden", caller
        for caller in ("outsider", "narrowed") if "{project}" in route else ():
            answer = ask(caller, **sent)
            assert (answer.status_code, answer.text) == (404, ask(caller, "absent", **sent).text), caller
    if route == "DELETE /api/tokens/{id}":
        assert ask("outsider").status_code == ask("narrowed").status_code == 404
    assert ask(scope, json=body).is_success


def test_lists_leave_out_the_projects_of_others(callers):
    for caller in (callers["outsider"], callers["narrowed"]):
        assert caller.json("GET", "/api/me")["projects"] == ["annex"]
        assert [one["name"] for one in caller.json("GET", "/api/projects")["projects"]] == ["annex"]
        listed = caller.json("GET", "/api/tokens")["tokens"]
        assert {(one["user"], *(one["projects"] or ())) for one in listed} in (
            {("bob",)},
            {("ada", "annex")},
        )


def status_before_the_end(server, path, token, header, start=b""):
    """Send a request whose body never ends."""
    address = urlsplit(server.url)
    head = f"POST {path} HTTP/1.1\r\nhost: localhost\r\nauthorization: Bearer {token}\r\n{header}\r\n\r\n"
    with socket.create_connection((address.hostname, address.port), timeout=30) as connection:
        connection.sendall(head.encode() + start)
        return int(re.match(rb"HTTP/1.1 (\d+)", connection.recv(1000))[1])


def test_a_body_is_not_awaited_from_a_stranger_nor_past_its_limit(server, callers):
    pushes, large = "/api/projects/vault/pushes", f"content-length: {MAX_BODY_BYTES + 1}"
    for caller, status in (("unknown", 401), ("read", 403), ("outsider", 404), ("write", 413)):
        assert status_before_the_end(server, pushes, callers[caller].token, large) == status
    chunks = b"%x\r\n%b\r\n" % (10_000, b" " * 10_000) * 7
    assert (
        status_before_the_end(
            server, "/api/tokens", callers["read"].token, "transfer-encoding: chunked", chunks
        )
        == 413
    )


def test_only_loopback_names_are_answered(server):
    def status(host):
        return server.admin.get("/api/me", headers={"host": host}).status_code

    assert server.url.startswith("http://127.0.0.1:")
    assert set(map(status, ["localhost", "LOCALHOST.:80", "127.0.0.1:1", "[::1]:8080"])) == {200}
    others = [
        "example.test",
        "localhost.example.test",
        "127.0.0.1.example.test:80",
        "localhost@example.test",
        "",
    ]
    assert set(map(status, others)) == {421}


def test_other_failures_have_the_same_shape(server):
    assert server.admin.get("/api/nothing").json()["error"]["code"] == "not-found"
    assert server.admin.put("/api/me").json()["error"]["code"] == "wrong-method"
    assert server.client().get("/health").json() == {"status": "ok"}


def test_the_manual_has_each_route_with_its_scope():
    rows = re.findall(
        r"^\| `([A-Z]+) (\S+)` \| (\w+) \|", (ROOT / "docs/server.md").read_text(), re.MULTILINE
    )
    documented = {f"{method} {re.sub('^P', _P, path)}": scope for method, path, scope in rows}
    assert documented == {route: scope for route, (scope, _) in NEEDS.items()}
