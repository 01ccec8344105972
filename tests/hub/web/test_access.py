"""Every route of the web UI, as the application lists them, against each caller that it must turn away."""

import sqlite3
from contextlib import closing
from types import SimpleNamespace

import pytest

from tests.hub.sample import ORDERS, PROJECT
from tests.hub.web.browsing import Browser, Page
from unwind_server.hub.app import create_app

PUBLIC = {"/login", "/assets/style.css", "/assets/icon.svg"}
ROUTES = [
    (method.upper(), path)
    for path, methods in create_app(None).openapi()["paths"].items()
    for method in methods
    if not path.startswith(("/api/", "/health")) and path not in PUBLIC
]
FORMS = [one for one in ROUTES if one[0] == "POST"]
OF_A_PROJECT = [one for one in ROUTES if "{project}" in one[1]]


def scope_of(method, path):
    """Any session may end itself, and manage tokens that can do no more than its own."""
    if path.startswith("/admin"):
        return "admin"
    return "write" if method == "POST" and path != "/logout" and "revoke" not in path else "read"


@pytest.fixture(scope="module")
def site(server):
    owner = server.team("guarded", "owner")["owner"]
    outsider = server.team("elsewhere", "outsider")["outsider"]
    lapsing = server.issue("owner", "admin")
    site = SimpleNamespace(
        server=server,
        nobody=Browser(server),
        expired=Browser(server, lapsing["token"]),
        read=Browser(server, server.issue("owner", "read")["token"]),
        write=Browser(server, owner.token),
        admin=Browser(server, server.admin.token),
        outsider=Browser(server, outsider.token),
        lapsed=lapsing["token"],
        values={
            "project": "guarded",
            "slice_id": "orders",
            "path": "layers/api.md",
            "revision": owner.push(PROJECT)["revision"],
            "token_id": server.issue("owner")["id"],
            "user": "owner",
        },
    )
    narrowed = server.team("narrow", "owner") and server.issue("owner", projects=["narrow"])
    site.narrowed = Browser(server, narrowed["token"])
    with closing(sqlite3.connect(server.data / "unwind.db")) as database, database:
        database.execute("UPDATE tokens SET expires_at = 1 WHERE id = ?", (lapsing["id"],))
    before = state_of(server)
    yield site
    assert state_of(server) == before


def state_of(server):
    tokens = server.admin.json("GET", "/api/tokens")["tokens"]
    return server.admin.json("GET", "/api/projects/guarded"), [
        one for one in tokens if one["user"] == "owner"
    ]


def ask(site, browser, method, path, **more):
    address = path.format(**site.values)
    if method == "GET":
        return browser.open(address, id=ORDERS)
    return browser.send(
        address, **{"name": "made", "user": "outsider" * ("admin" in path), "scope": "write"} | more
    )


def test_the_routes_are_found():
    assert len(ROUTES) > 20 and ("POST", "/projects/{project}/slices/{slice_id}/claim") in ROUTES


@pytest.mark.parametrize(("method", "path"), ROUTES)
def test_no_session_and_an_expired_token_lead_to_the_login(site, method, path):
    for browser in (site.nobody, site.expired):
        page = ask(site, browser, method, path)
        assert (page.status, page.text) == (303, "") and page.headers["location"].startswith("/login")


@pytest.mark.parametrize(("method", "path"), ROUTES)
def test_a_route_needs_its_scope(site, method, path):
    needed = scope_of(method, path)
    for scope in {"read": [], "write": ["read"], "admin": ["read", "write"]}[needed]:
        page = ask(site, getattr(site, scope), method, path)
        assert page.status == 403 and f"scope {needed}" in page.text
    if method == "GET":
        page = ask(site, getattr(site, needed), method, path)
        policy = page.headers["content-security-policy"]
        assert page.status == 200 and "default-src 'none'" in policy and "unsafe" not in policy
        assert page.headers["cache-control"] == "no-store"


@pytest.mark.parametrize(("method", "path"), OF_A_PROJECT)
def test_another_project_looks_like_none(site, method, path):
    for browser in (site.outsider, site.narrowed):
        page = ask(site, browser, method, path)
        assert page.status == (403 if path.startswith("/admin") else 404)
        assert page.text == ask(site, browser, method, path.replace("{project}", "no-such-project")).text


@pytest.mark.parametrize(("method", "path"), FORMS)
def test_a_form_must_come_from_the_sessions_own_page(site, method, path):
    for forged in (
        {"csrf": ""},
        {"csrf": "é"},
        {"csrf": site.write.proof},
        {"headers": {"sec-fetch-site": "same-site"}},
        {"headers": {"origin": "http://elsewhere.test"}},
    ):
        page = ask(site, site.admin, method, path, **forged)
        assert page.status == 403 and "from another site" in page.text


def test_others_see_neither_the_project_nor_its_tokens(site):
    assert "guarded" not in site.outsider.open("/").text + site.outsider.open("/tokens").text
    for browser in (site.outsider, site.read):
        assert ask(site, browser, "POST", "/tokens/{token_id}/revoke").status == 404


def test_an_expired_token_cannot_log_in(site):
    page = Browser(site.server).log_in(site.lapsed)
    assert page.status == 403 and "This token is expired" in page.text and "set-cookie" not in page.headers


def test_a_session_is_no_key_to_the_api_nor_a_token_to_the_pages(site):
    assert site.admin.client.get("/api/me").json()["error"]["code"] == "unauthenticated"
    assert Page(site.server.admin.get("/tokens")).status == 303
