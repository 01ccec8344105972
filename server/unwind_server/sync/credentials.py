"""Each server's token: from the user's own file, or from the environment."""

import os
import re
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from unwind_play.kits.homes import config_home
from unwind_server.sync.addresses import address_of
from unwind_server.sync.errors import SyncError
from unwind_server.sync.stored import encoded, read_object

TOKEN_VARIABLE = "UNWIND_TOKEN"
SERVER_VARIABLE = "UNWIND_SERVER"
HTTP_VARIABLE = "UNWIND_ALLOW_HTTP"

_TOKEN = re.compile(r"[!-~]{1,1000}")
_ADVICE = "Delete it, and log in again"


@dataclass(frozen=True)
class Login:
    server: str
    token: str = field(repr=False)
    allows_http: bool = False

    def __post_init__(self) -> None:
        if not _TOKEN.fullmatch(self.token):
            raise SyncError(f"the token for {self.server} is not one word in ASCII, as a token is")


def credentials_file() -> Path:
    return config_home() / "credentials.json"


def login_for(server: str, *, is_named: bool = False) -> Login:
    """`is_named` says that the user gave the address, and not a file that may be a stranger's."""
    stored = _servers(_read()).get(server)
    allows_http = is_http_allowed() or bool(stored and stored.get("allowHttp") is True)
    if token := environment_token(server, is_named=is_named):
        return Login(server, token, allows_http)
    if stored:
        return Login(server, stored["token"], allows_http)
    message = f"you are not logged in to {server}. If it is your team's server, run `unwind login {server}`"
    if os.environ.get(TOKEN_VARIABLE):
        message += f". {TOKEN_VARIABLE} goes only to the server that {SERVER_VARIABLE} names"
    raise SyncError(message)


def environment_server() -> str | None:
    try:
        return address_of(text) if (text := os.environ.get(SERVER_VARIABLE)) else None
    except ValueError as error:
        raise SyncError(f"{SERVER_VARIABLE}: {error}") from error


def environment_token(server: str, *, is_named: bool) -> str | None:
    owner = environment_server()
    is_its_own = owner == server if owner else is_named
    return os.environ.get(TOKEN_VARIABLE, "").strip() or None if is_its_own else None


def is_http_allowed() -> bool:
    return os.environ.get(HTTP_VARIABLE) == "1"


def logged_in_servers() -> list[str]:
    return sorted(_servers(_read()))


def stored_login(server: str) -> Login | None:
    stored = _servers(_read()).get(server)
    return Login(server, stored["token"], stored.get("allowHttp") is True) if stored else None


def stored_user(server: str) -> str | None:
    user = _servers(_read()).get(server, {}).get("user")
    return user if isinstance(user, str) else None


def store(login: Login, user: str) -> None:
    data = _read()
    entry = {"user": user, "token": login.token} | ({"allowHttp": True} if login.allows_http else {})
    _write(data | {"servers": _servers(data) | {login.server: entry}})


def forget(server: str) -> None:
    data = _read()
    _write(data | {"servers": {key: one for key, one in _servers(data).items() if key != server}})


def is_readable_by_others() -> bool:
    file = credentials_file()
    return sys.platform != "win32" and file.is_file() and bool(file.stat().st_mode & 0o077)


def _read() -> dict[str, Any]:
    return read_object(credentials_file(), _ADVICE) or {}


def _servers(data: dict[str, Any]) -> dict[str, dict[str, Any]]:
    servers = data.get("servers", {})
    if not isinstance(servers, dict) or not all(
        isinstance(one, dict) and isinstance(one.get("token"), str) for one in servers.values()
    ):
        raise SyncError(f"{credentials_file()}: each of its servers should have a token. {_ADVICE}")
    return servers


def _write(data: dict[str, Any]) -> None:
    """Unlike other files, it does not keep its mode: the draft is 0600 from its first byte."""
    file = Path(os.path.realpath(credentials_file()))
    file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    descriptor, draft = tempfile.mkstemp(prefix=".credentials-", dir=file.parent)
    try:
        with os.fdopen(descriptor, "wb") as stream:
            stream.write(encoded(data))
            stream.flush()
            os.fsync(stream.fileno())
        os.replace(draft, file)
    except OSError as error:
        raise SyncError(f"{file} cannot be written: {error.strerror}") from error
    finally:
        Path(draft).unlink(missing_ok=True)
