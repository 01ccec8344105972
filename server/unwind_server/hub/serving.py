"""Listen, and serve until a signal comes."""

import errno
import gc
import logging
import signal
import socket
import sys
from collections.abc import Callable, Collection
from pathlib import Path

import uvicorn

from unwind_model.hosts import is_loopback
from unwind_server.hub.accounts.bootstrap import bootstrap, check_strength
from unwind_server.hub.app import create_app
from unwind_server.hub.errors import StartError
from unwind_server.hub.gate import host_in
from unwind_server.hub.reindexing import reindex
from unwind_server.hub.storage.folder import open_hub

_SECONDS_TO_FINISH = 8


def serve(
    folder: Path,
    host: str,
    port: int,
    *,
    allowed_hosts: Collection[str],
    admin_token: str | None,
    reindexes: bool,
    tell: Callable[[str], None],
) -> None:
    """It raises StartError."""
    names = {_host_name(one) for one in allowed_hosts}
    if admin_token:
        check_strength(admin_token)
    with open_hub(folder) as hub, _listen(host, port) as listener:
        bootstrap(hub, admin_token)
        for line in reindex(hub) if reindexes else ():
            tell(line)
        address, port = listener.getsockname()[:2]
        is_local = is_loopback(address)
        config = uvicorn.Config(
            create_app(hub, {*names, host.lower()} if is_local or names else None),
            log_config=None,
            ws="none",
            server_header=False,
            timeout_graceful_shutdown=_SECONDS_TO_FINISH,
        )
        logging.basicConfig(format="%(asctime)s %(message)s")
        logging.getLogger("uvicorn.access").setLevel(logging.INFO)
        # uvicorn raises the signal again once it has stopped, which would skip closing the database.
        signal.signal(signal.SIGTERM, _exit)
        _keep_pushes_moving()
        if not is_local:
            tell("other machines can connect, and tokens travel in the clear: put a proxy with TLS in front")
        tell(f"serving {folder} at http://{f'[{address}]' if ':' in address else address}:{port}")
        uvicorn.Server(config).run([listener])


def _keep_pushes_moving() -> None:
    """A thread that reads a large Spec holds the interpreter, which a push needs back after each write."""
    sys.setswitchinterval(0.0005)
    # A collection stops every thread, and a Spec is millions of objects.
    gc.freeze()
    gc.set_threshold(100_000, 20, 20)


def _exit(*_: object) -> None:
    raise SystemExit(0)


def _host_name(given: str) -> str:
    if name := host_in(given):
        return name
    raise StartError(f"--allow-host takes a name such as unwind.example.com, and {given} is none")


def _listen(host: str, port: int) -> socket.socket:
    try:
        family, *_, address = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)[0]
        listener = socket.create_server(address, family=family, backlog=2048)
    except (OSError, UnicodeError) as error:
        if getattr(error, "errno", None) == errno.EADDRINUSE:
            raise StartError(f"port {port} of {host} is in use: give another --port") from error
        cause = getattr(error, "strerror", None) or "it is not an address"
        raise StartError(f"cannot listen on {host}, port {port}: {cause.partition(' (')[0]}") from error
    # Connections inherit it. Without it, each answer's body waits for its head to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener
