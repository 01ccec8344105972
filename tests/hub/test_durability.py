"""What the data folder holds after a kill, an upgrade, a restore and a reindex."""

import itertools
import os
import shutil
import signal
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from unittest import mock

import httpx
import pytest

from tests.hub.sample import PROJECT
from tests.hub.server import git, running_server
from unwind_model.hub import Change, NewProject, Push, blob_id
from unwind_server.hub import projects, pushes
from unwind_server.hub.accounts.access import authenticate
from unwind_server.hub.errors import HubError, StartError
from unwind_server.hub.files import read_file
from unwind_server.hub.history import history_of
from unwind_server.hub.reindexing import INDEX_TABLES, reindex
from unwind_server.hub.storage import migrations
from unwind_server.hub.storage.folder import open_hub

# The admin token in version_1.sql.
OLD_TOKEN = "a token that version 1 issued"


def index_in(data):
    with closing(sqlite3.connect(data / "unwind.db")) as database:
        return {
            one: database.execute(f"SELECT * FROM {one} ORDER BY 1, 2, 3").fetchall() for one in INDEX_TABLES
        }


def state_of(client):
    names = ("tree", "history?limit=500", "slices", "spec", "docs", "gaps", "convergence")
    return [client.json("GET", f"{client.home}/{one}") for one in names]


def push_until_killed(name, client, acknowledged):
    """Return whether a push was under way at the end."""
    for number in range(20):
        files = {f"layers/{name}/{number}-{part}.md": f"{name} {number} {part}\n" * 500 for part in "ab"}
        try:
            acknowledged[client.push(files, {})["revision"]] = name, files
            if number == 1:
                client.get(f"{client.home}/history")
        except httpx.TransportError as error:
            return not isinstance(error, httpx.ConnectError)
    return False


def kill_while_writing(server, is_due):
    """The server is paused to look, so the file that is seen half-written is so at the kill."""
    repository, deadline = server.data / "repos" / "shop.git", time.monotonic() + 100
    try:
        while time.monotonic() < deadline:
            time.sleep(0.002)
            if is_due():
                os.kill(server.process.pid, signal.SIGSTOP)
                os.waitpid(server.process.pid, os.WUNTRACED)
                if any(repository.rglob("*.lock")):
                    return
                os.kill(server.process.pid, signal.SIGCONT)
        pytest.fail("the server was never seen writing")
    finally:
        os.kill(server.process.pid, signal.SIGKILL)


def test_a_kill_among_20_pushers_loses_no_acknowledged_push(tmp_path):
    data, acknowledged = tmp_path / "data", {}
    with running_server(data) as server, ThreadPoolExecutor(20) as pool:
        team = server.team("shop", *(f"user-{number}" for number in range(20)))
        first, token = team["user-0"], team["user-0"].token
        first.push(PROJECT)
        first.json("POST", f"{first.home}/slices/orders/claim")
        state_of(first)
        pushers = [pool.submit(push_until_killed, *one, acknowledged) for one in team.items()]
        kill_while_writing(server, lambda: len(acknowledged) >= 60 or any(one.done() for one in pushers))
        assert server.process.wait() == -signal.SIGKILL
        assert sum(one.result() for one in pushers) > 1 and len(acknowledged) >= 60

    with running_server(data, admin_token="") as server:
        client = server.client(token, "shop")
        assert git(server, client, "fsck", "--strict", "--no-dangling") == ""
        tree, history, *_ = state_of(client)
        commits = {one["revision"]: one for one in history["commits"]}
        assert list(commits) == git(server, client, "rev-list", "HEAD").split()
        for revision, (name, files) in acknowledged.items():
            blobs = {path: blob_id(text.encode()) for path, text in files.items()}
            assert (commits[revision]["user"], commits[revision]["changes"]) == (name, blobs)
            assert blobs.items() <= tree["files"].items()
        # A push that was not acknowledged is there whole, or not at all.
        assert {len(one["changes"]) for one in history["commits"][:-2]} == {2}
        client.push({"layers/after.md": "It goes on."})
        before = state_of(client)
    index = index_in(data)
    assert all(index.values())

    with closing(sqlite3.connect(data / "unwind.db")) as database, database:
        database.execute("UPDATE commits SET user = 'nobody'")
        database.execute("DELETE FROM nodes")
    with running_server(data, "--reindex", admin_token="") as server:
        assert index_in(data) == index
        assert state_of(server.client(token, "shop")) == before
        assert f"indexed shop: {len(commits) + 1} commits" in server.log.read_text()


@pytest.fixture
def data(tmp_path):
    """A folder with the database as version 1 left it."""
    with closing(sqlite3.connect(tmp_path / "unwind.db")) as database:
        database.executescript(Path(__file__).with_name("version_1.sql").read_text())
    return tmp_path


def push(hub, text, project="shop"):
    caller = authenticate(hub, OLD_TOKEN)
    if not hub.stored_projects():
        projects.create_project(hub, caller, NewProject(name=project))
    change = Change.of(f"layers/{text}.md", None, text.encode())
    pushes.push(hub, caller, project, Push(message=text, changes=[change]))


def messages(hub):
    return [one.message for one in history_of(hub, authenticate(hub, OLD_TOKEN), "shop").commits]


def test_version_1_is_migrated_and_a_failed_step_leaves_nothing(data):
    failing = (migrations.STEPS[0], f"{migrations.STEPS[1]} SELECT no_such_function();")
    with mock.patch.object(migrations, "STEPS", failing), pytest.raises(StartError), open_hub(data):
        pass
    with open_hub(data) as hub:
        old = projects.get_project(hub, authenticate(hub, OLD_TOKEN), "old")
        assert (old.members, old.allows_quotes) == (["dana"], False)
        push(hub, "one")
        assert messages(hub) == ["one"]
        assert hub.database.row("PRAGMA user_version")[0] == len(migrations.STEPS)


def test_a_later_or_a_foreign_database_is_refused_untouched(data):
    file = data / "unwind.db"
    for version, told in (
        (99, "version 99.*upgrade Unwind"),
        (0, "another program's"),
        (None, "not a database"),
    ):
        with closing(sqlite3.connect(file)) as database:
            database.execute(f"PRAGMA user_version = {version or 0}")
        if version is None:
            file.write_text("Not SQLite. " * 100)
        before = file.read_bytes()
        with pytest.raises(StartError, match=told), open_hub(data):
            pass
        assert file.read_bytes() == before


def test_all_is_synced_before_the_branch_moves_and_the_branch_before_the_answer(data):
    repository, synced = data / "repos" / "shop.git", []
    with open_hub(data) as hub:
        push(hub, "one")
        old = set(repository.glob("objects/??/*"))
        with mock.patch("os.fsync", lambda descriptor: synced.append(os.fstat(descriptor).st_ino)):
            push(hub, "two")
    new = set(repository.glob("objects/??/*")) - old
    assert len(new) == 4
    assert {one.stat().st_ino for file in new for one in (file, *file.parents[:2])} <= set(synced[:-2])
    assert synced[-2:] == [(repository / one).stat().st_ino for one in ("refs/heads/main", "refs/heads")]


def test_the_index_follows_a_packed_a_restored_and_an_adopted_repository(data):
    repository = data / "repos" / "shop.git"
    with open_hub(data) as hub:
        push(hub, "one")
        shutil.copytree(repository, data / "backup")
        git(mock.Mock(data=data), mock.Mock(project="shop"), "gc", "--quiet")
        push(hub, "two")
        assert messages(hub) == ["two", "one"]
    repository.rename(data / "repos" / "found.git")
    (data / "backup").rename(repository)
    (repository / "refs/heads/main.lock").touch()
    with open_hub(data) as hub:
        push(hub, "three")
        assert messages(hub) == ["three", "one"]
        assert list(reindex(hub)) == [
            "indexed found: 2 commits",
            "old is not indexed: the repository old.git is missing: restore it",
            "indexed shop: 2 commits",
        ]
        caller, blob = authenticate(hub, OLD_TOKEN), blob_id(b"one")
        assert read_file(hub, caller, "found", "layers/one.md") == b"one"
        (repository / "objects" / blob[:2] / blob[2:]).unlink()
        with pytest.raises(HubError, match="an object is missing or damaged"):
            read_file(hub, caller, "shop", "layers/one.md")


def test_a_full_disk_refuses_the_push_and_the_next_one_works(data):
    with open_hub(data) as hub:
        push(hub, "one")
        for failing in itertools.count():
            outcomes = [*[None] * failing, OSError(28, "No space left on device"), *[None] * 20]
            try:
                with mock.patch("os.fsync", side_effect=outcomes):
                    push(hub, f"file-{failing}")
                break
            except HubError as error:
                assert (error.status, "No space left" in str(error)) == (503, True)
        assert failing > 4 and messages(hub)[0] == f"file-{failing}"
