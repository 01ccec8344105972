"""Choose the server that a command speaks to. There is no default one."""

from pathlib import Path

from unwind_server.cli.errors import UsageError
from unwind_server.sync.addresses import address_of
from unwind_server.sync.credentials import environment_server, logged_in_servers, login_for
from unwind_server.sync.folder import Folder
from unwind_server.sync.link import read_link
from unwind_server.sync.remote import Remote


def connect(given: str | None, root: Path = Path(), *, reads_link: bool = True) -> Remote:
    return Remote(login_for(chosen_server(given, root, reads_link=reads_link), is_named=given is not None))


def chosen_server(given: str | None, root: Path = Path(), *, reads_link: bool = True) -> str:
    if named := named_server(given):
        return named
    if reads_link and (link := read_link(Folder(root))):
        return link.server
    servers = logged_in_servers()
    if len(servers) == 1:
        return servers[0]
    if servers:
        raise UsageError(f"you are logged in to {' and '.join(servers)}: choose one with --server")
    raise UsageError("you are not logged in to any server. Run `unwind login URL`")


def named_server(given: str | None) -> str | None:
    try:
        return environment_server() if given is None else address_of(given)
    except ValueError as error:
        raise UsageError(str(error)) from error
