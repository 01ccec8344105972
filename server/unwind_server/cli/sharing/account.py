"""`unwind login`, `logout` and `whoami`."""

import getpass
import json
import sys

from unwind_model.hub import Me
from unwind_server.cli.errors import UsageError
from unwind_server.cli.output import note, print_lines, print_text
from unwind_server.cli.sharing.servers import chosen_server, connect, named_server
from unwind_server.sync import credentials
from unwind_server.sync.credentials import TOKEN_VARIABLE, Login
from unwind_server.sync.errors import RefusedError
from unwind_server.sync.remote import Remote, refuse_exposure


def log_in(url: str | None, *, allows_http: bool) -> None:
    # team.json may be a stranger's, so it is no source for the address.
    server = named_server(url)
    if server is None:
        raise UsageError("give the server's address, as in `unwind login https://unwind.example.com`")
    refuse_exposure(server, allows_http=allows_http or credentials.is_http_allowed())
    token = _token(server)
    with Remote(Login(server, token, allows_http or credentials.is_http_allowed())) as remote:
        try:
            me = remote.ask(Me, "me")
        except RefusedError as error:
            if error.status == 401:
                raise UsageError(
                    f"{server} does not accept this token: it is wrong, expired or revoked"
                ) from error
            raise
    credentials.store(Login(server, token, allows_http), me.user)
    print_lines([f"Logged in to {server} as {me.user}. The token is in {credentials.credentials_file()}."])


def log_out(given: str | None, *, revokes: bool) -> None:
    server = chosen_server(given)
    login = credentials.stored_login(server)
    if login is None:
        raise UsageError(f"you are not logged in to {server}")
    if revokes:
        _revoke(login)
    credentials.forget(server)
    fate = "is revoked" if revokes else "is forgotten here, and works until it expires or is revoked"
    print_lines([f"Logged out of {server}. The token {fate}."])


def print_identity(given: str | None, *, as_json: bool) -> None:
    with connect(given) as remote:
        me = remote.ask(Me, "me")
    if credentials.is_readable_by_others():
        note(f"others can read {credentials.credentials_file()}; give it the mode 600")
    if as_json:
        print_text(json.dumps({"server": remote.server} | me.model_dump(mode="json"), indent=2) + "\n")
        return
    print_lines(
        [
            f"{me.user}{f' ({me.display_name})' * (me.display_name != me.user)} on {remote.server}",
            f"  scopes    {', '.join(me.scopes)}",
            f"  projects  {', '.join(me.projects) or 'none'}",
            f"  expires   {f'{me.expires_at:%Y-%m-%d %H:%M %Z}' if me.expires_at else 'never'}",
        ]
    )


def _token(server: str) -> str:
    if token := credentials.environment_token(server, is_named=True):
        note(f"the token is taken from {TOKEN_VARIABLE}")
        return token
    try:
        if sys.stdin and sys.stdin.isatty():
            token = getpass.getpass(f"Token for {server}: ")
        else:
            token = sys.stdin.buffer.readline(2000).decode("utf-8-sig", errors="replace") if sys.stdin else ""
    except EOFError:
        token = ""
    if not token.strip():
        raise UsageError(f"no token was given: type it at the prompt, pipe it in, or set {TOKEN_VARIABLE}")
    return token.strip()


def _revoke(login: Login) -> None:
    with Remote(
        Login(login.server, login.token, login.allows_http or credentials.is_http_allowed())
    ) as remote:
        try:
            remote.send(f"tokens/{remote.ask(Me, 'me').token_id}", "DELETE")
        except RefusedError as error:
            # It no longer works anyway.
            if error.status != 401:
                raise
