"""Starting `unwind serve`, and what it says when it cannot."""

import socket
from unittest import mock

import pytest

from tests.hub.server import running_server
from tests.support import in_process
from unwind_server.hub import serving


@pytest.fixture(autouse=True)
def never_serves(monkeypatch):
    monkeypatch.delenv("UNWIND_ADMIN_TOKEN", raising=False)
    monkeypatch.setattr("uvicorn.Server.run", mock.Mock(side_effect=AssertionError("it started")))


def start(data, *arguments):
    return in_process("serve", "--data", data, "--port", 0, *arguments)


def test_it_says_why_it_cannot_start(tmp_path, server, monkeypatch):
    data = tmp_path / "data"
    monkeypatch.setenv("UNWIND_ADMIN_TOKEN", "hunter2")
    assert "UNWIND_ADMIN_TOKEN is too weak" in start(data)
    assert not data.exists()
    assert "no admin token: set UNWIND_ADMIN_TOKEN" in start(data)
    assert f"another server is using {server.data}" in start(server.data)
    assert "is not a folder" in start(server.log)
    assert "--allow-host takes a name" in start(data, "--allow-host", "https://a.test")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"port {port} of 127.0.0.1 is in use" in start(data, "--port", port)
    with mock.patch.dict("sys.modules", dulwich=None):
        assert "needs dulwich: install Unwind with its extra `server`" in start(data)


def test_a_proxys_name_can_be_allowed_and_a_signal_ends_it_cleanly(tmp_path):
    with running_server(tmp_path / "data", "--allow-host", "Unwind.example.test") as server:
        hosts = ("unwind.example.test:443", "localhost", "other.example.test")
        assert [server.admin.get("/api/me", headers={"host": one}).status_code for one in hosts] == [
            200,
            200,
            421,
        ]
    assert server.process.returncode == 0
    assert sorted(one.name for one in server.data.iterdir()) == ["repos", "server.lock", "unwind.db"]


def test_beyond_loopback_it_warns_and_takes_any_name_unless_some_are_given(tmp_path, server, monkeypatch):
    monkeypatch.setenv("UNWIND_ADMIN_TOKEN", server.admin.token)
    doubles = dict.fromkeys(
        ("_listen", "create_app", "uvicorn", "logging", "signal", "gc", "sys"), mock.DEFAULT
    )
    with mock.patch.multiple(serving, **doubles) as made, mock.patch.dict("os.environ"):
        made["_listen"].return_value.__enter__.return_value.getsockname.return_value = ("0.0.0.0", 1)
        assert "put a proxy with TLS in front" in start(tmp_path, "--host", "0.0.0.0")
        start(tmp_path, "--host", "0.0.0.0", "--allow-host", "a.test")
    assert [one.args[1] for one in made["create_app"].call_args_list] == [None, {"a.test", "0.0.0.0"}]
