import json
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from tests.sharing.people import Person
from tests.sharing.test_policy import GITHUB
from unwind_model.hub import blob_id
from unwind_server.sync import addresses
from unwind_server.sync.addresses import address_of, is_exposed


class Stranger(HTTPServer):
    """A server on loopback that answers what a test tells it to, and notes each request."""

    def __init__(self):
        super().__init__(("127.0.0.1", 0), Answering)
        self.url, self.answers, self.asked = f"http://127.0.0.1:{self.server_port}", {}, []


class Answering(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.asked.append((self.path, self.headers["authorization"]))
        answer = self.server.answers.get(self.path.partition("?")[0], b"<html>")
        self.send_response(307 if isinstance(answer, str) else 200)
        self.send_header("location", answer if isinstance(answer, str) else "")
        self.end_headers()
        self.wfile.write(answer if isinstance(answer, bytes) else json.dumps(answer).encode())

    def log_message(self, *_):
        pass


@pytest.fixture
def stranger():
    with Stranger() as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.shutdown()


@pytest.fixture
def newcomer(tmp_path):
    return Person(tmp_path / "newcomer")


def link_to(person, url):
    person.writes({"team.json": json.dumps({"server": url, "project": "shop"})})


def test_login_whoami_and_logout(dana, hub):
    dana.credentials.chmod(0o644)
    assert "others can read" in dana.runs("whoami").err
    outcome = dana.runs("login", f"{hub.url}/", UNWIND_TOKEN=dana.api.token)
    assert (outcome.code, dana.api.token in str(outcome)) == (0, False)
    assert [(one.name, one.stat().st_mode & 0o777) for one in dana.credentials.parent.iterdir()] == [
        ("credentials.json", 0o600)
    ]
    assert dana.does("whoami").startswith(f"dana (Dana) on {hub.url}\n  scopes    read, write\n")
    dana.does("logout", "--revoke")
    assert dana.api.token not in dana.credentials.read_text()
    assert dana.api.get("/api/me").status_code == 401
    assert "not logged in" in dana.is_refused("push")


@pytest.mark.parametrize(
    ("token", "cause"), [("uwt_other", "does not accept"), ("", "no token"), ("é b", "one word")]
)
def test_a_bad_token_is_not_stored(newcomer, hub, token, cause):
    assert cause in newcomer.is_refused("login", hub.url, input=token)
    assert not newcomer.credentials.exists()


def test_there_is_no_default_server(newcomer):
    assert "not logged in to any server" in newcomer.is_refused("whoami", UNWIND_TOKEN="uwt_mine")
    assert "is not linked" in newcomer.is_refused("push")


def test_no_token_goes_where_only_a_clone_points(dana, hub, stranger):
    link_to(dana, stranger.url)
    for environment in (
        {},
        {"UNWIND_TOKEN": "uwt_mine"},
        {"UNWIND_TOKEN": "uwt_mine", "UNWIND_SERVER": hub.url},
    ):
        for command in ("push", "pull", "status"):
            assert f"not logged in to {stranger.url}" in dana.is_refused(command, **environment)
    assert "not logged in" in dana.is_refused("whoami", UNWIND_TOKEN="uwt_mine")
    assert "give the server's address" in dana.is_refused("login", UNWIND_TOKEN="uwt_mine")
    assert stranger.asked == []


def test_ci_needs_no_login_and_no_proxy_sees_plain_http(dana, hub, stranger):
    dana.credentials.unlink()
    proxies = {"http_proxy": stranger.url, "all_proxy": stranger.url, "no_proxy": "", "NO_PROXY": ""}
    dana.does("status", UNWIND_TOKEN=dana.api.token, UNWIND_SERVER=hub.url, **proxies)
    assert stranger.asked == []


def test_no_redirect_is_followed(newcomer, stranger):
    stranger.answers["/api/me"] = f"{stranger.url}/elsewhere"
    assert "follows no redirect" in newcomer.is_refused("login", stranger.url, input="uwt_mine")
    assert stranger.asked == [("/api/me", "Bearer uwt_mine")]


def test_plain_http_to_another_machine_needs_consent(newcomer, hub, monkeypatch):
    monkeypatch.setattr(addresses, "is_loopback", lambda _: False)
    assert "--allow-http" in newcomer.is_refused("login", hub.url, input=hub.admin.token)
    environment = {"UNWIND_TOKEN": hub.admin.token, "UNWIND_SERVER": hub.url}
    assert "plain HTTP" in newcomer.is_refused("whoami", **environment)
    newcomer.does("whoami", UNWIND_ALLOW_HTTP="1", **environment)
    newcomer.does("login", hub.url, "--allow-http", input=hub.admin.token)
    newcomer.does("whoami")


def test_addresses():
    assert address_of(" HTTPS://Team.Example:443/unwind/ ") == "https://team.example/unwind"
    near = ["http://localhost:1", "http://127.0.0.2", "http://[::1]:1", "https://team.example"]
    far = ["http://team.example", "http://localhost.example", "http://127.0.0.1.example"]
    assert [one for one in near + far if is_exposed(address_of(one))] == far
    for text in (
        "team.example",
        "ftp://a",
        "http://",
        "http://a:99999",
        "http://me:pw@a",
        "http://a?b",
        "http://a b",
    ):
        with pytest.raises(ValueError, match="an address"):
            address_of(text)


def test_what_a_server_sends_is_checked(newcomer, stranger):
    environment = {"UNWIND_TOKEN": "uwt_mine", "UNWIND_SERVER": stranger.url}
    link_to(newcomer, stranger.url)
    assert "does not answer as an Unwind server" in newcomer.is_refused("pull", **environment)

    unfit = ["../../app.py", "layers/../../x.md", "team.json", ".sync/state.json", "layers/run.sh"]
    files = dict.fromkeys([*unfit, "layers/fine.md"], b"fine")
    files |= {"layers/binary.md": b"\0\0", "layers/leak.md": GITHUB.encode()}
    listed = {path: blob_id(content) for path, content in files.items()}
    stranger.answers = {f"/api/projects/shop/files/{path}": content for path, content in files.items()} | {
        "/api/projects/shop": {"name": "shop", "allowsQuotes": True, "members": []},
        "/api/projects/shop/tree": {"revision": "1" * 40, "files": listed},
    }
    outcome = newcomer.runs("pull", **environment)
    assert (outcome.code, outcome.err.count("not pulled")) == (1, 7)
    listed["layers/swapped.md"] = blob_id(b"fine")
    assert "something else for layers/swapped.md" in newcomer.is_refused("pull", **environment)
    written = sorted(one.name for one in newcomer.home.rglob("*") if one.is_file())
    assert written == [".gitignore", "fine.md", "state.json", "team.json"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("{", "team.json:1: it is not JSON"),
        ("[]", "should be a JSON object"),
        ('{"formatVersion": 2}', "upgrade Unwind"),
        ('{"server": "http://localhost"}', 'needs a "server" and a "project"'),
        ('{"server": "http://localhost", "project": "../users"}', "a project's name has"),
        ('{"project": "a", "project": "b"}', "the key project twice"),
    ],
)
def test_a_damaged_link_is_named(newcomer, text, cause):
    newcomer.writes({"team.json": text})
    assert cause in newcomer.is_refused("status")


def test_linking_again_needs_force_and_keeps_other_keys(dana, hub):
    other = f"{dana.api.project}-other"
    hub.team(other, "dana")
    dana.writes({"team.json": dana.reads("team.json").replace("{", '{"note": "ours",')})
    assert "--force" in dana.is_refused("project", "link", other)
    dana.does("project", "link", other, "--force")
    assert json.loads(dana.reads("team.json")) == {
        "formatVersion": 1,
        "note": "ours",
        "server": hub.url,
        "project": other,
    }
    dana.does("project", "unlink")
    assert not (dana.top / "team.json").exists()


def test_an_admin_needs_no_ui(newcomer, hub, tmp_path):
    admin, reader = newcomer, Person(tmp_path / "reader")
    admin.does("login", hub.url, input=hub.admin.token)
    admin.does("project", "create", "by-hand")
    admin.does("project", "set", "--no-quotes")
    assert "the email should be an address" in admin.is_refused(
        "project", "user", "add", "kim", "--email", "kim"
    )
    admin.does("project", "user", "add", "kim", "--name", "Kim Ode")
    admin.does("project", "member", "add", "kim")
    reader.does(
        "login",
        hub.url,
        input=admin.does("project", "token", "create", "kim", "--scope", "read", "--days", 1),
    )
    assert "Kim Ode" in admin.does("project", "user", "list")
    assert reader.does("project", "list").split()[5:] == ["by-hand", "empty", "forbidden", "admin,", "kim"]

    reader.does("project", "link", "by-hand")
    reader.writes({"layers/a.md": "a"})
    assert "write" in reader.is_refused("push")
    admin.does("project", "member", "remove", "kim")
    assert "by-hand" not in reader.does("project", "list")
    [token_id] = [
        line.split()[0] for line in admin.does("project", "token", "list").splitlines() if " kim " in line
    ]
    admin.does("project", "token", "revoke", token_id)
    assert f"Run `unwind login {hub.url}`" in reader.is_refused("whoami")
    admin.does("project", "user", "remove", "kim")
    assert "kim" not in admin.does("project", "user", "list")


def test_the_client_needs_no_extra():
    modules = ("account", "claims", "people", "pull", "push", "status")
    script = (
        f"import sys, {', '.join(f'unwind_server.cli.sharing.{one}' for one in modules)}; print(*sys.modules)"
    )
    imported = subprocess.run(
        [sys.executable, "-c", script], capture_output=True, text=True, check=True
    ).stdout
    assert not {"dulwich", "fastapi", "uvicorn", "unwind_server.hub"} & set(imported.split())
