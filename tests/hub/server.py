"""The real team server on a loopback port, for any test.

with running_server(tmp_path / "data") as server:
    team = server.team("shop", "dana", "sam")  # A new project, with a read and write token for each member.
    team["dana"].push({"layers/api.md": "# API"})
    team["sam"].get("/api/projects/shop/tree")

`server.url` and `team["dana"].token` are for the command line or a browser. A start takes a second, so
share a server between tests, and give each a project.
"""

import os
import re
import secrets
import subprocess
import time
from contextlib import contextmanager

import httpx

from tests.support import UNWIND
from unwind_model.hub import Change, Push


class Client(httpx.Client):
    def __init__(self, url, token=None, project=None):
        headers = {"authorization": f"Bearer {token}"} if token else {}
        # Loading the certificates, which plain HTTP does not need, takes longer than most tests.
        super().__init__(base_url=url, headers=headers, timeout=60, trust_env=False, verify=False)
        self.token, self.project, self.home = token, project, f"/api/projects/{project}"

    def json(self, method, path, body=None, /, **parameters):
        """Make a request that must succeed."""
        answer = self.request(method, path, json=body, params=parameters or None)
        assert answer.is_success, answer.text
        return answer.json() if answer.content else None

    def tree(self):
        return self.json("GET", f"{self.home}/tree")["files"]

    def try_push(self, files, bases=None, message=""):
        """`files` has texts or bytes, and None to delete. Without `bases`, it builds on the latest."""
        bases = self.tree() if bases is None else bases
        changes = [
            Change.of(path, bases.get(path), content.encode() if isinstance(content, str) else content)
            for path, content in files.items()
        ]
        return self.post(f"{self.home}/pushes", json=Push(message=message, changes=changes).model_dump())

    def push(self, files, bases=None, message=""):
        answer = self.try_push(files, bases, message)
        assert answer.status_code == 201, answer.text
        return answer.json()


class Server:
    def __init__(self, data, process, log, url, admin_token):
        self.data, self.process, self.log, self.url = data, process, log, url
        self.clients = []
        self.admin = self.client(admin_token)

    def client(self, token=None, project=None):
        self.clients.append(Client(self.url, token, project))
        return self.clients[-1]

    def issue(self, user, *scopes, **more):
        """Return a new token's answer, with its `token` and its `id`."""
        asked = {"name": "test", "user": user, "scopes": scopes or ["write"], **more}
        return self.admin.json("POST", "/api/tokens", asked)

    def team(self, project, *users, allows_quotes=True):
        """Users who do not exist yet are made, with their name in title case to display."""
        self.admin.json("POST", "/api/projects", {"name": project, "allowsQuotes": allows_quotes})
        for user in users:
            self.admin.post("/api/users", json={"name": user, "displayName": user.title()})
            self.admin.json("PUT", f"/api/projects/{project}/members/{user}")
        return {user: self.client(self.issue(user)["token"], project) for user in users}


def git(server, client, *arguments):
    folder = server.data / "repos" / f"{client.project}.git"
    done = subprocess.run(["git", "--git-dir", folder, *arguments], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    return done.stdout


@contextmanager
def running_server(data, *arguments, admin_token=None):
    """An `admin_token` of "" leaves the variable empty."""
    admin_token = secrets.token_hex(32) if admin_token is None else admin_token
    log = data.with_name(f"{data.name}.log")
    with log.open("wb") as output:
        process = subprocess.Popen(
            [UNWIND, "serve", "--data", data, "--port", "0", *arguments],
            stdout=output,
            stderr=output,
            env={**os.environ, "UNWIND_ADMIN_TOKEN": admin_token},
        )
    server = None
    try:
        deadline = time.monotonic() + 120
        while not (started := re.search(r"serving .* at (http://\S+)\n", log.read_text())):
            assert process.poll() is None and time.monotonic() < deadline, log.read_text()
            time.sleep(0.02)
        server = Server(data, process, log, started[1], admin_token)
        yield server
    finally:
        for client in server.clients if server else ():
            client.close()
        process.terminate()
        process.wait(30)
    assert "Traceback" not in log.read_text(), log.read_text()[-4000:]
