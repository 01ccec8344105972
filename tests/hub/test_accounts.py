"""Tokens, sessions, users and the first admin."""

import random
import time
from datetime import UTC, datetime, timedelta
from unittest import mock

import pytest

from unwind_model.hub import NewToken
from unwind_server.hub.accounts.access import authenticate
from unwind_server.hub.accounts.bootstrap import bootstrap, check_strength
from unwind_server.hub.accounts.sessions import SESSION_SECONDS, close_session, open_session, resume_session
from unwind_server.hub.accounts.tokens import issue_token, revoke_token
from unwind_server.hub.errors import HubError, StartError
from unwind_server.hub.storage.folder import open_hub

FIRST, SECOND = (random.Random(seed).randbytes(32).hex() for seed in (1, 2))


@pytest.fixture
def hub(tmp_path):
    with open_hub(tmp_path) as opened:
        bootstrap(opened, FIRST)
        yield opened


def in_days(days):
    return (datetime.now(UTC) + timedelta(days)).isoformat()


def later(seconds):
    return mock.patch("time.time", return_value=time.time() + seconds)


def test_a_token_is_shown_once_and_is_neither_stored_nor_logged(server, dana):
    me = dana.json("GET", "/api/me")
    assert (me["user"], me["displayName"], me["scopes"]) == ("dana", "Dana", ["read", "write"])
    listed = server.admin.get("/api/tokens").content
    assert me["tokenId"].encode() in listed
    stored = b"".join(one.read_bytes() for one in (*server.data.glob("unwind.db*"), server.log))
    assert not any(one.token.encode() in listed + stored for one in (dana, server.admin))
    assert all(one.stat().st_mode & 0o077 == 0 for one in (server.data, *server.data.glob("unwind.db*")))


def test_a_token_gives_no_more_than_it_has(server, dana):
    server.team("danas-other", "dana")
    own = server.issue("dana", "read", projects=[dana.project], expiresAt=in_days(2))
    client = server.client(own["token"])

    def issue(**asked):
        return client.post("/api/tokens", json={"name": "x", "scopes": ["read"], **asked})

    for asked, status in (
        ({"scopes": ["read", "write"]}, 403),
        ({"scopes": ["admin"]}, 403),
        ({"user": "sam"}, 403),
        ({"expiresAt": in_days(3)}, 403),
        ({"projects": ["danas-other"]}, 404),
        ({"projects": []}, 422),
        ({"expiresAt": in_days(-1)}, 422),
        ({"expiresAt": "9999-12-31T23:59:59-23:00"}, 422),
        ({"expires": in_days(1)}, 422),
    ):
        assert issue(**asked).status_code == status, asked
    child = issue(projects=None, expiresAt=None).json()
    assert all(child[key] == own[key] for key in ("user", "scopes", "projects", "expiresAt"))
    assert client.delete(f"/api/tokens/{dana.json('GET', '/api/me')['tokenId']}").status_code == 404
    narrowed = {"name": "x", "scopes": ["admin"], "projects": [dana.project]}
    assert server.admin.post("/api/tokens", json=narrowed).status_code == 422


def test_access_ends_with_the_membership_or_the_user(server):
    kim = server.team("kims", "kim")["kim"]
    assert server.admin.post("/api/projects", json={"name": "kims"}).status_code == 409
    assert server.admin.json("DELETE", f"{kim.home}/members/kim")["members"] == ["admin"]
    assert kim.get(kim.home).status_code == 404
    server.admin.json("DELETE", "/api/users/kim")
    server.admin.json("POST", "/api/users", {"name": "kim"})
    assert kim.get("/api/me").status_code == 401
    assert server.admin.delete("/api/users/admin").status_code == 403


def test_a_session_ends_with_its_token_its_week_or_a_logout(hub):
    admin = authenticate(hub, FIRST)
    brief = authenticate(hub, issue_token(hub, admin, NewToken(name="x", expires_at=in_days(1))).token)
    long, short = open_session(hub, admin), open_session(hub, brief)
    assert (resume_session(hub, long), resume_session(hub, short)) == (admin, brief)
    assert long.encode() not in b"".join(one.read_bytes() for one in hub.folder.glob("unwind.db*"))
    with pytest.raises(HubError, match="does not know"):
        authenticate(hub, long)
    with later(86_401), pytest.raises(HubError, match="expired"):
        resume_session(hub, short)
    with later(SESSION_SECONDS + 1), pytest.raises(HubError, match="ended"):
        resume_session(hub, long)
    revoke_token(hub, admin, brief.token.id)
    close_session(hub, long)
    for secret in (long, short, FIRST):
        with pytest.raises(HubError, match="ended"):
            resume_session(hub, secret)


def test_a_changed_admin_token_replaces_the_old_one(hub):
    session = open_session(hub, authenticate(hub, FIRST))
    issued = issue_token(hub, authenticate(hub, FIRST), NewToken(name="x")).token
    for same in (FIRST, None):
        bootstrap(hub, same)
        assert resume_session(hub, session).may("admin")
    with pytest.raises(StartError, match="has issued"):
        bootstrap(hub, issued)
    bootstrap(hub, SECOND)
    for check, secret in ((authenticate, FIRST), (resume_session, session)):
        with pytest.raises(HubError):
            check(hub, secret)
    assert authenticate(hub, issued).may("write")
    admin = authenticate(hub, SECOND)
    revoke_token(hub, admin, admin.token.id)
    with pytest.raises(StartError, match="has been revoked"):
        bootstrap(hub, SECOND)


def test_a_weak_admin_token_is_refused_and_a_random_one_is_not():
    counting = ("abcdefghijklmnopqrstuvwxyz0123456789", "0123456789abcdef" * 4)
    for weak in ("hunter2", FIRST[:31], "a" * 64, "changeme" * 5, *counting, f"{FIRST} x", f"{FIRST}é"):
        with pytest.raises(StartError, match="UNWIND_ADMIN_TOKEN") as caught:
            check_strength(weak)
        assert weak not in str(caught.value)
    for seed in range(2000):
        check_strength(random.Random(seed).randbytes(16).hex())
